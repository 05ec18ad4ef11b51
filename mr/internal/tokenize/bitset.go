package tokenize

import (
	"iter"
	"math/bits"
)

// A bitset has a bit for each byte of a text, and then at least one mask of zeros.
type bitset []uint64

func (b bitset) has(at int) bool { return at >= 0 && b[at/maskLen]>>(at%maskLen)&1 != 0 }
func (b bitset) set(at int)      { b[at/maskLen] |= 1 << (at % maskLen) }
func (b bitset) unset(at int)    { b[at/maskLen] &^= 1 << (at % maskLen) }

// behind is mask i of the bytes whose previous byte is in the set.
func (b bitset) behind(i int) uint64 {
	if i == 0 {
		return b[0] << 1
	}
	return b[i]<<1 | b[i-1]>>(maskLen-1)
}

// ahead is mask i of the bytes whose next byte is in the set.
func (b bitset) ahead(i int) uint64 { return b[i]>>1 | b[i+1]<<(maskLen-1) }

// runStarts is mask i of the bytes that start a run of the set.
func (b bitset) runStarts(i int) uint64 { return b[i] &^ b.behind(i) }

// runEnd returns the first place, from at on, that is not in the set.
func (b bitset) runEnd(at int) int {
	i := at / maskLen
	gaps := ^b[i] >> (at % maskLen) << (at % maskLen)
	for gaps == 0 {
		i++
		gaps = ^b[i]
	}
	return i*maskLen + bits.TrailingZeros64(gaps)
}

// places yields where in the text the bits of mask i are.
func places(i int, mask uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; mask != 0 && yield(i*maskLen+bits.TrailingZeros64(mask)); mask &= mask - 1 {
		}
	}
}
