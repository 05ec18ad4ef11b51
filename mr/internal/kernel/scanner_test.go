package kernel

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"example.com/wordcount/mr/internal/kernel/guard"
)

func checkFields(t *testing.T, text []byte) {
	t.Helper()
	text = guard.Copy(t, text)
	want := bytes.Fields(text)
	for _, k := range Available() {
		var got [][]byte
		err := NewScanner(k, k.Spaces).Scan(text, func(spans []Span) error {
			for _, s := range spans {
				got = append(got, text[s.Start:s.End])
			}
			clear(spans)
			return nil
		})
		if err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("%v: %d tokens, want %d, in %.200q: %v", k, len(got), len(want), text, err)
		}
	}
}

func TestScanSplitsAtExactlyUnicodeWhiteSpace(t *testing.T) {
	var text []byte
	for r := range rune(unicode.MaxRune + 1) {
		text = append(append(text, 'x'), string(r)...)
	}
	checkFields(t, text)
}

func TestScanMatchesFields(t *testing.T) {
	pieces := []string{
		" ", " ", "\n", "a", "b", "\x00", "word", "\u00a0", "\u0085", "\u3000", "\u2003", "\u205f", "。", "—", "я", "😀",
		"\xe2", "\xe2\x80", "\x80", "\xc2", strings.Repeat("x", 70), strings.Repeat(" ", 70),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 600 {
		size := []int{round, windowLen - 300 + round, 3 * windowLen}[round%3]
		kinds := 1 + random.IntN(len(pieces))
		first := random.IntN(len(pieces) - kinds + 1)
		var text []byte
		for len(text) < size {
			text = append(text, pieces[first+random.IntN(kinds)]...)
		}
		checkFields(t, text[:size])
	}
}

func TestClassifyFindsEveryMember(t *testing.T) {
	text := make([]byte, 300)
	for i := range text {
		text[i] = byte(i)
	}
	for _, k := range Available() {
		for member := range byte(128) {
			masks := []uint64{1, 2, 3, 4, 5}
			if !k.Classify(masks, guard.Copy(t, text), NewByteSet(string(member))) {
				t.Fatalf("%v missed the bytes outside ASCII", k)
			}
			for i := range 64 * len(masks) {
				if got, want := masks[i/64]>>(i%64)&1 == 1, i < len(text) && text[i] == member; got != want {
					t.Fatalf("%v: member %d, bit %d is %v", k, member, i, got)
				}
			}
		}
	}
}

func TestVariableForcesKernel(t *testing.T) {
	for _, want := range Available() {
		t.Setenv(Variable, want.String())
		if got, err := Default(); got != want || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
	t.Setenv(Variable, "abacus")
	if _, err := Default(); err == nil {
		t.Error("an unknown kernel was accepted")
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte("a\u00a0b \xe2\x80 c\u3000"), uint16(windowLen-2))
	f.Fuzz(func(t *testing.T, text []byte, indent uint16) {
		checkFields(t, append(bytes.Repeat([]byte("x"), int(indent)%(2*windowLen)), text...))
	})
}
