package kernel

import (
	"math/bits"
	"sync/atomic"
	"unsafe"
)

const (
	// LineLen is the number of words in a cache line.
	LineLen = 8
	// SearchAhead is how many searches further on [Kernel.Search] fetches lines for.
	SearchAhead = 16
)

// Search is a place in a hash table of words, each a tag above a reference or else zero.
type Search struct {
	Slot uint64 // an offset in bytes
	Tag  uint64
}

// Search moves each of n searches, which are at the start of a cache line, to the
// first word there that is zero or has its tag, or else to the last. It prefetches
// what that word refers to, in units of four bytes, or else the next line. Other
// goroutines may be filling the lines. n is a positive multiple of eight.
func (k Kernel) Search(base unsafe.Pointer, searches []Search, n int, refMask uint64) {
	k.search(base, searches[:n+SearchAhead], refMask)
}

func searchPortable(base unsafe.Pointer, searches []Search, refMask uint64) {
	for ; len(searches) > SearchAhead; searches = searches[lanes:] {
		var wanted [3 * lanes]uint64
		for i := range lanes {
			s := &searches[i]
			line, next := (*[LineLen]uint64)(unsafe.Add(base, s.Slot)), s.Slot+8*LineLen
			var stops uint
			for j := range line {
				word := atomic.LoadUint64(&line[j])
				stops |= (isZero(word) | isZero((word^s.Tag)&^refMask)) << j
			}
			first := bits.TrailingZeros(stops|1<<(LineLen-1)) % LineLen
			if stops != 0 {
				next = atomic.LoadUint64(&line[first]) & refMask * 4
			}
			s.Slot += 8 * uint64(first)
			wanted[3*i], wanted[3*i+1], wanted[3*i+2] = next, next+32, searches[i+SearchAhead].Slot
		}
		Prefetch(base, wanted[:])
	}
}

func isZero(x uint64) uint {
	if x == 0 {
		return 1
	}
	return 0
}
