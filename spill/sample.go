package spill

import (
	"bytes"
	"slices"
)

// sample keeps about one key for each stride of the weight that it is shown, with the weight that the key
// stands for as its value. When it outgrows its memory it doubles the stride.
type sample struct {
	stride, pending int64
	size, limit     int64
	kept            []Pair
}

func newSample(stride int64, l Limits) sample {
	return sample{stride: stride, limit: min(max(l.Memory/16, 64<<10), 2<<20)}
}

// pairMemory is about what a pair in a slice costs besides the bytes of its key.
const pairMemory = 48

func (s *sample) add(key []byte, weight int64) {
	if s.pending += weight; s.pending < s.stride {
		return
	}
	s.kept = append(s.kept, Pair{bytes.Clone(key), s.pending})
	s.pending = 0
	if s.size += int64(len(key)) + pairMemory; s.size <= s.limit {
		return
	}
	all := s.sorted()
	s.stride, s.size, s.kept = 2*s.stride, 0, all[:0]
	for i := 1; i < len(all); i += 2 {
		s.kept = append(s.kept, Pair{all[i].Key, all[i-1].Value + all[i].Value})
		s.size += int64(len(all[i].Key)) + pairMemory
	}
	if len(all)%2 == 1 {
		s.pending = all[len(all)-1].Value
	}
	clear(all[len(s.kept):])
}

// sorted returns the keys in order, each once.
func (s *sample) sorted() []Pair {
	slices.SortFunc(s.kept, keyOrder)
	distinct := s.kept[:0]
	for _, p := range s.kept {
		if n := len(distinct); n > 0 && bytes.Equal(distinct[n-1].Key, p.Key) {
			distinct[n-1].Value += p.Value
		} else {
			distinct = append(distinct, p)
		}
	}
	s.kept = distinct
	return distinct
}

func keyOrder(a, b Pair) int { return bytes.Compare(a.Key, b.Key) }
