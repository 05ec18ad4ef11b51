package digest

import (
	"math/rand/v2"
	"testing"
)

// The value is zlib's CRC-32 and the standard CRC-32C of these bytes, less those of nine zeros.
func TestSumIsFrozen(t *testing.T) {
	if got, want := Of([]byte("123456789")), (Digest{9, 0x2dfd2d88_58e3fa20}); got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestPiecesInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 200_000)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	for range 50 {
		var pieces [][2]int
		for at := 0; at < len(data); at = pieces[len(pieces)-1][1] {
			pieces = append(pieces, [2]int{at, min(at+random.IntN(1<<random.IntN(18)), len(data))})
		}
		random.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
		var got Digest
		for _, p := range pieces {
			got = got.Insert(int64(p[0]), Of(data[p[0]:p[1]]))
		}
		if want := Of(data); got != want {
			t.Fatalf("got %x, want %x", got, want)
		}
	}
}

func TestFoldingKeepsTheSum(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	data := make([]byte, 100_000)
	_, _ = random.Read(data) // it never fails
	for cut := 0; cut < len(data); cut += 1999 {
		if got, want := Of(data[:cut]).Append(data[cut:]), (Digest{}).update(data); got != want {
			t.Fatalf("cut at %d: got %x, want %x", cut, got, want)
		}
	}
}

func BenchmarkDigest(b *testing.B) {
	data := make([]byte, 256<<10)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		Of(data)
	}
}
