package kernel

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/wordcount/mr/internal/kernel/guard"
)

// eachRandomText calls check with texts of every length up to five blocks, on every kernel.
func eachRandomText(t *testing.T, check func(k Kernel, text []byte)) {
	random := rand.New(rand.NewPCG(3, 4))
	for size := range 5 * blockLen {
		text := make([]byte, size)
		for i := range text {
			text[i] = byte(random.IntN(128 << (size % 2)))
		}
		text = guard.Copy(t, text)
		for _, k := range Available() {
			check(k, text)
		}
	}
}

func TestPositionsOfBytesAtLeastAFloor(t *testing.T) {
	const base = 1000
	eachRandomText(t, func(k Kernel, text []byte) {
		for _, floor := range []byte{0x80, 0x81, 0xc0, 0xfa, 0xff} {
			var want []uint32
			for i, b := range text {
				if b >= floor {
					want = append(want, base+uint32(i))
				}
			}
			masks := slices.Repeat([]uint64{0xdead}, (len(text)+blockLen-1)/blockLen)
			k.AtLeast(masks, text, floor)
			got := k.Positions(make([]uint32, len(masks)*blockLen+PositionsSlack), masks, base)
			if !slices.Equal(got, want) {
				t.Fatalf("%v: floor %#x in %q: got %v, want %v", k, floor, text, got, want)
			}
		}
	})
}

func TestLowerASCIIChangesOnlyCapitals(t *testing.T) {
	eachRandomText(t, func(k Kernel, text []byte) {
		want, wantNonASCII := bytes.Clone(text), false
		for i, b := range text {
			if 'A' <= b && b <= 'Z' {
				want[i] += 'a' - 'A'
			}
			wantNonASCII = wantNonASCII || b >= 0x80
		}
		got := make([]byte, len(text)+1)
		if k.LowerASCII(got, text) != wantNonASCII || !bytes.Equal(got, append(want, 0)) {
			t.Fatalf("%v: %q became %q", k, text, got)
		}
	})
}
