package rows

import (
	"math"
	"math/bits"
	"slices"

	"example.com/wordcount/mr/internal/kernel"
)

// marks has a bit for each byte of a text, set if the byte is in a set.
type marks struct {
	set   *kernel.ByteSet
	masks []uint64 // with two empty ones after the text
}

func (m *marks) find(text []byte) (nonASCII bool) {
	if cap(m.masks) > blockSize { // grown for a huge key
		m.masks = nil
	}
	n := (len(text) + 63) / 64
	m.masks = append(slices.Grow(m.masks[:0], n+2)[:n], 0, 0)
	return kernel.Chosen().Classify(m.masks[:n], text, m.set)
}

// next returns the first mark at or after from, or a number past any text.
func (m *marks) next(from int) int {
	i := int(uint(from) / 64)
	if mask := m.masks[i] >> (from & 63); mask != 0 {
		return from + bits.TrailingZeros64(mask)
	}
	for i++; i < len(m.masks); i++ {
		if m.masks[i] != 0 {
			return i*64 + bits.TrailingZeros64(m.masks[i])
		}
	}
	return math.MaxInt
}

// within reports whether there is a mark from from up to end. For a short key it does not branch on them.
func (m *marks) within(from, end int) bool {
	if end-from > 64 {
		return m.next(from) < end
	}
	pair, shift := m.masks[uint(from)/64:][:2], uint(from)&63
	return bits.TrailingZeros64(pair[0]>>shift|pair[1]<<1<<(63-shift)) < end-from
}

func (m *marks) count() (n int) {
	for _, mask := range m.masks {
		n += bits.OnesCount64(mask)
	}
	return n
}
