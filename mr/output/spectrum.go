package output

import (
	"maps"
	"math/bits"
	"slices"
)

const (
	maxFrequencies = 1 << 14
	fullPrecision  = 63
)

// A Frequency says how many keys have a count.
type Frequency struct{ Count, Keys int64 }

// A spectrum counts keys by their positive count. Text of n tokens has about √n different counts,
// but sums of arbitrary values may all differ. So when it is full it keeps one significant bit
// fewer of each. It ends at the highest precision that fits, whatever the order of the keys.
type spectrum struct {
	keys      int64
	byCount   map[int64]int64
	precision int
}

func newSpectrum() spectrum { return spectrum{byCount: map[int64]int64{}, precision: fullPrecision} }

func (s *spectrum) exact() bool { return s.precision == fullPrecision }

// dropped is how many low bits of count are not kept.
func (s *spectrum) dropped(count int64) int { return max(bits.Len64(uint64(count))-s.precision, 0) }

func (s *spectrum) floor(count int64) int64 { return count >> s.dropped(count) << s.dropped(count) }

func (s *spectrum) add(count int64) {
	s.keys++
	s.byCount[s.floor(count)]++
	for len(s.byCount) > maxFrequencies {
		s.precision--
		for count, keys := range s.byCount {
			if floor := s.floor(count); floor != count {
				delete(s.byCount, count)
				s.byCount[floor] += keys
			}
		}
	}
}

// descending gives each range of counts by its middle.
func (s *spectrum) descending() []Frequency {
	var frequencies []Frequency
	for _, count := range slices.Backward(slices.Sorted(maps.Keys(s.byCount))) {
		frequencies = append(frequencies, Frequency{count + 1<<s.dropped(count)>>1, s.byCount[count]})
	}
	return frequencies
}
