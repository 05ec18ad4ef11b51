package sieve

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
)

const (
	// An entry is a key after its length. The top bit of that marks a key that is listed again.
	lengthSize = 4
	repeated   = 1 << 31
	// A slot of the index holds some bits of a key's hash above the offset of its entry, or zero.
	offsetBits = 40
	// filterBits for each key, or up to twice as many, let one absent key in 16 to 32 reach the index.
	filterBits = 16
)

// A Set is a fixed list of keys, made for asking about keys that it mostly lacks:
// a bit for each hash turns those away without a branch.
type Set struct {
	hasher  *kernel.Hasher
	limit   int64
	region  *memory.Region
	entries []byte
	err     error

	added, size int64 // all that was given to Add, even past the limit
	distinct    int
	filter      []uint64
	index       []uint64
}

// NewSet returns an empty set that may take limit bytes. It must be closed.
func NewSet(hasher *kernel.Hasher, limit int64) (*Set, error) {
	region, err := newRegion(max(limit, 1))
	if err != nil {
		return nil, err
	}
	return &Set{hasher: hasher, limit: limit, region: region, entries: region.Bytes[:0:0]}, nil
}

func (s *Set) filterLen() int64 { return 1 << bits.Len64(uint64(s.added*filterBits/64+1<<8)) }

func (s *Set) indexLen() int64 { return s.added + s.added/2 + 1 }

// Size is the memory that the keys given to Add take.
func (s *Set) Size() int64 { return s.size + 8*(s.filterLen()+s.indexLen()) }

// Add lists a key. Past the limit it only notes the size, so that Seal can tell what is needed.
func (s *Set) Add(key []byte) {
	s.added, s.size = s.added+1, s.size+lengthSize+int64(len(key))
	if s.err != nil || s.Size() > s.limit {
		return
	}
	if committed := cap(s.entries); s.size > int64(committed) {
		end := memory.WholePages(int(s.size))
		if s.err = s.region.Commit(committed, end); s.err != nil {
			return
		}
		s.entries = s.region.Bytes[:len(s.entries):end]
	}
	s.entries = append(binary.LittleEndian.AppendUint32(s.entries, uint32(len(key))), key...)
}

// Seal ends the list. From then on the set is safe for concurrent use.
func (s *Set) Seal() error {
	if s.err != nil || s.Size() > s.limit {
		return cmp.Or[error](s.err, &memory.TooLargeError{What: "the list", Need: s.Size(), Room: s.limit})
	}
	s.filter, s.index = make([]uint64, s.filterLen()), make([]uint64, s.indexLen())
	for at := 0; at < len(s.entries); {
		key, _ := s.entry(at)
		hash := s.hasher.Key(key)
		if slot, found := s.probe(hash, key); found {
			binary.LittleEndian.PutUint32(s.entries[at:], uint32(len(key))|repeated)
		} else {
			s.index[slot] = tag(hash) | uint64(at)
			s.filter[s.filterWord(hash)] |= 1 << (hash % 64)
			s.distinct++
		}
		at += lengthSize + len(key)
	}
	return nil
}

// Len is the number of distinct keys.
func (s *Set) Len() int { return s.distinct }

func (s *Set) entry(at int) (key []byte, isRepeated bool) {
	length := binary.LittleEndian.Uint32(s.entries[at:])
	return s.entries[at+lengthSize:][:length&^repeated], length&repeated != 0
}

// All yields each key once.
func (s *Set) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for at := 0; at < len(s.entries); {
			key, isRepeated := s.entry(at)
			if !isRepeated && !yield(key) {
				return
			}
			at += lengthSize + len(key)
		}
	}
}

// tag is never zero, and takes other bits of the hash than the place in the index does.
func tag(hash uint64) uint64 { return (hash>>8 | 1) << offsetBits }

func (s *Set) filterWord(hash uint64) uint64 { return hash / 64 & uint64(len(s.filter)-1) }

func (s *Set) mayHold(hash uint64) uint64 { return s.filter[s.filterWord(hash)] >> (hash % 64) & 1 }

// probe returns the slot of a key, or the empty one that it would take.
func (s *Set) probe(hash uint64, key []byte) (slot int, found bool) {
	home, _ := bits.Mul64(hash, uint64(len(s.index)))
	for slot = int(home); s.index[slot] != 0; {
		if at := s.index[slot] ^ tag(hash); at < 1<<offsetBits {
			if listed, _ := s.entry(int(at)); bytes.Equal(listed, key) {
				return slot, true
			}
		}
		if slot++; slot == len(s.index) {
			slot = 0
		}
	}
	return slot, false
}

// find returns the slot of a key, or -1.
func (s *Set) find(hash uint64, key []byte) int {
	if s.mayHold(hash) != 0 {
		if slot, found := s.probe(hash, key); found {
			return slot
		}
	}
	return -1
}

// selectListed lists, in the memory of dst, the spans that are keys of the set.
func (s *Set) selectListed(dst *[batchLen]uint16, hashes []uint64, text []byte, spans []kernel.Span) []uint16 {
	n := 0
	for i, hash := range hashes {
		dst[uint(n)%batchLen] = uint16(i)
		n += int(s.mayHold(hash))
	}
	return slices.DeleteFunc(dst[:n], func(i uint16) bool {
		_, found := s.probe(hashes[i], text[spans[i].Start:spans[i].End])
		return !found
	})
}

// Select appends to dst the indexes of the spans that are keys of the set. There are at most 65,536 spans.
func (s *Set) Select(dst []uint16, text []byte, spans []kernel.Span) []uint16 {
	var hashes [batchLen]uint64
	var listed [batchLen]uint16
	for first := 0; first < len(spans); first += batchLen {
		batch := spans[first:min(first+batchLen, len(spans))]
		for _, i := range s.selectListed(&listed, s.hasher.Spans(hashes[:], text, batch), text, batch) {
			dst = append(dst, uint16(first)+i)
		}
	}
	return dst
}

// Close gives the memory back. It may be called again.
func (s *Set) Close() {
	if s.region != nil {
		_ = s.region.Free() // it fails only for an address that is not mapped
	}
	s.region, s.entries, s.filter, s.index = nil, nil, nil, nil
}
