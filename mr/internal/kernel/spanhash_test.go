package kernel

import (
	"bytes"
	"testing"

	"example.com/wordcount/mr/internal/kernel/guard"
)

func TestHashDependsOnTheKeyAndNothingElse(t *testing.T) {
	for _, k := range Available() {
		h, seen := k.NewHasher(), map[uint64]bool{}
		for length := range 300 {
			key := guard.Copy(t, make([]byte, length))
			amid := append(append([]byte("left"), key...), bytes.Repeat([]byte("right"), 30)...)
			if got := h.Spans(make([]uint64, 2), amid, []Span{{0, 4}, {4, uint32(4 + length)}}); got[1] != h.Key(key) {
				t.Fatalf("%v: the hash of %d bytes depends on their place", k, length)
			}
			// The key of zeros, and those with one other byte.
			for i := range length + 1 {
				if clear(key); i < length {
					key[i] = 1
				}
				if seen[h.Key(key)] {
					t.Fatalf("%v: byte %d of %d leaves the hash as another's", k, i, length)
				}
				seen[h.Key(key)] = true
			}
		}
	}
}
