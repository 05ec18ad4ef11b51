package sieve

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	parallel "example.com/wordcount/spill/group"
)

const (
	cellSize = 2
	// A cell that is saturated is no longer written, so that the workers stop
	// competing for the line of a frequent key. The rest goes to their own excess.
	saturated = math.MaxUint16
)

// A sketch is an array of counters that all workers add to. Two cells share a
// word, since there are no atomic operations on less.
type sketch struct {
	region *memory.Region
	words  []uint32
	cells  uint64
}

func newSketch(cells int64) (*sketch, error) {
	words := int(max(cells/2, 1))
	region, err := newRegion(int64(4 * words))
	if err != nil {
		return nil, err
	}
	if err := region.Commit(0, len(region.Bytes)); err != nil {
		_ = region.Free() // the first error says more
		return nil, err
	}
	// The cells end with the region, so that its huge pages are all used whole.
	start := len(region.Bytes) - 4*words
	if start < len(region.Bytes)-memory.HugePage {
		region.PreferHugePages(memory.HugePage)
	}
	return &sketch{region, unsafe.Slice((*uint32)(unsafe.Pointer(&region.Bytes[start])), words), 2 * uint64(words)}, nil
}

func newRegion(size int64) (*memory.Region, error) {
	return memory.NewRegion(memory.WholePages(int(size)))
}

func (s *sketch) close() { _ = s.region.Free() } // it fails only for an address that is not mapped

func (s *sketch) offset(hash uint64) uint64 {
	cell, _ := bits.Mul64(hash, s.cells)
	return cell * cellSize
}

// locate replaces hashes by the offsets of their cells, and starts to load those.
func (s *sketch) locate(hashes []uint64) (offsets []uint64) {
	for i, hash := range hashes {
		hashes[i] = s.offset(hash)
	}
	kernel.Prefetch(unsafe.Pointer(&s.words[0]), hashes)
	return hashes
}

// add adds each value, or 1 if there are none, and overwrites hashes. Negative
// values are left out, which keeps a cell an upper bound.
func (s *sketch) add(hashes []uint64, values []int64, rest *excess) {
	words := s.words
	for i, at := range s.locate(hashes) {
		value := int64(1)
		if values != nil {
			value = max(values[i], 0)
		}
		word, shift := &words[at/4], at%4*8
		for {
			old := atomic.LoadUint32(word)
			more := min(value, int64(saturated-old>>shift&saturated))
			if more == 0 || atomic.CompareAndSwapUint32(word, old, old+uint32(more)<<shift) {
				if more < value {
					rest.add(at/cellSize, value-more)
				}
				break
			}
		}
	}
}

func (s *sketch) at(offset uint64) int64 {
	return int64(s.words[offset/4] >> (offset % 4 * 8) & saturated)
}

func (s *sketch) reaches(hash uint64, threshold int64) bool {
	return s.at(s.offset(hash)) >= min(threshold, saturated)
}

// selectReaching lists the hashes whose cells reach the threshold, in the memory of dst, and overwrites hashes.
func (s *sketch) selectReaching(dst *[batchLen]uint16, hashes []uint64, threshold int64) []uint16 {
	n, below := 0, min(threshold, saturated)-1
	for i, at := range s.locate(hashes) {
		dst[uint(n)%batchLen] = uint16(i)
		n += int(uint64(below-s.at(at)) >> 63)
	}
	return dst[:n]
}

// A histogram says, for each value, how many cells reach it.
type histogram []int64

func (s *sketch) histogram(workers int) histogram {
	total := make(histogram, saturated+1)
	var mu sync.Mutex
	parallel.Divide(len(s.words), workers, func(from, to int) {
		var own [saturated + 1]int64
		for _, word := range s.words[from:to] {
			own[uint16(word)]++
			own[word>>16]++
		}
		mu.Lock()
		defer mu.Unlock()
		for value, n := range own[:] {
			total[value] += n
		}
	})
	for value := saturated - 1; value >= 0; value-- {
		total[value] += total[value+1]
	}
	return total
}

func (h histogram) reaching(value int64) int64 { return h[min(value, saturated)] }

// lowestReachedBy is the lowest value that at most so many cells reach, or the highest of all numbers.
func (h histogram) lowestReachedBy(cells int64) int64 {
	for value, n := range h {
		if n <= cells {
			return int64(value)
		}
	}
	return math.MaxInt64
}
