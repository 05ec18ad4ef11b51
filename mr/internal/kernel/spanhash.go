package kernel

import (
	"hash/maphash"
	"math/rand/v2"
)

//go:generate go -C gen run ./spanhash -out ../spanhash_amd64.s -stubs ../spanhash_stubs_amd64.go -pkg kernel

// A Hasher hashes keys of any length. Each has its own random seeds, so that no
// input can be made to collide, and only hashes of one Hasher can be compared.
type Hasher struct {
	kernel   Kernel
	seeds    [16]uint64
	portable maphash.Seed
}

// NewHasher returns a Hasher, which is safe for concurrent use.
func (k Kernel) NewHasher() *Hasher {
	h := &Hasher{kernel: k, portable: maphash.MakeSeed()}
	for i := range h.seeds {
		h.seeds[i] = rand.Uint64()
	}
	return h
}

// Spans returns the hash of each span, in the memory of dst, which must have room.
func (h *Hasher) Spans(dst []uint64, text []byte, spans []Span) []uint64 {
	if dst = dst[:len(spans)]; len(dst) > 0 {
		h.spans(dst, text, spans)
	}
	return dst
}

// Key returns the hash of one key.
func (h *Hasher) Key(key []byte) uint64 {
	var hash [1]uint64
	h.spans(hash[:], key, []Span{{End: uint32(len(key))}})
	return hash[0]
}

func (h *Hasher) spansPortable(dst []uint64, text []byte, spans []Span) {
	for i, s := range spans {
		dst[i] = maphash.Bytes(h.portable, text[s.Start:s.End])
	}
}
