package dict

import (
	"math/bits"
	"sync"
	"unsafe"
)

// The index is a hash table for each partition, made of segments of one size.
// A partition grows by splitting each of its segments in two. Unlike a table
// that is rebuilt, it never holds two copies and frees nothing, so the arena
// has no holes.

const (
	// There are enough partitions that each one's growth is a small step.
	minPartitions, maxPartitions = 16, 256

	segmentBits = 12
	segmentLen  = 1 << segmentBits
	// A line is the slots of one cache line, which fill from the left.
	lineLen  = 8
	lineBits = segmentBits - 3
	// maxLoad, a mean over a partition's segments, leaves few lines full, and
	// leaves the sort half a slot for each key.
	maxLoad = segmentLen * 5 / 8
)

// A slot holds a tag above the offset of a record, in refUnits. Zero is empty.
// The hash's top bits choose the partition and the next ones are the tag, whose
// top bits choose the segment and whose bottom bits choose the line to start in.
// Its last bit is always set, so that no tag matches an empty slot.
type segment [segmentLen]uint64

// at wraps around. Plain indexing would check for nil by loading the first
// slot, which is one more cache miss.
func (s *segment) at(i uint64) *uint64 {
	return (*uint64)(unsafe.Add(unsafe.Pointer(s), i%segmentLen*8))
}

type layout struct {
	partitionBits, refBits uint8
	refMask                uint64
}

func newLayout(partitionBits, arenaLen int) layout {
	refBits := bits.Len(uint(arenaLen/refUnit - 1))
	return layout{uint8(partitionBits), uint8(refBits), 1<<refBits - 1}
}

func (l layout) partition(hash uint64) uint64 { return hash >> ((64 - l.partitionBits) & 63) }

func (l layout) tag(hash uint64) uint64 {
	return (hash<<(l.partitionBits&63) | l.refMask<<1) &^ l.refMask
}

func (l layout) home(tag uint64) uint64 {
	return tag >> ((l.refBits + 1) & 63) * lineLen % segmentLen
}

func (l layout) record(slot uint64) uint64 { return slot & l.refMask * refUnit }

type partition struct {
	mu       sync.Mutex
	segments []*segment // none, or a power of two
	keys     int
	_        [88]byte // neighbours' locks stay on other cache lines
}

func (p *partition) segment(tag uint64) *segment {
	i, _ := bits.Mul64(tag, uint64(len(p.segments)))
	return p.segments[i]
}

// reserve grows the partition once if it cannot hold that many keys, and reports
// whether there was room.
func (p *partition) reserve(keys int, l layout, a *arena, scratch *segment) bool {
	old := p.segments
	if keys <= len(old)*maxLoad {
		return true
	}
	depth := uint8(bits.Len(uint(len(old))))
	if depth+lineBits+1+l.refBits > 64 {
		return false
	}
	added := a.newSegments(max(len(old), 1))
	if added == nil {
		return false
	}
	p.segments = make([]*segment, 0, len(old)+len(added))
	for i, high := range added {
		clear(high[:])
		if i < len(old) {
			split([2]*segment{old[i], high}, 64-depth, l, scratch)
			p.segments = append(p.segments, old[i])
		}
		p.segments = append(p.segments, high)
	}
	return true
}

// split moves the slots that have a bit set from one half to the other, which is empty.
func split(halves [2]*segment, bit uint8, l layout, scratch *segment) {
	n := uint64(0)
	for _, slot := range halves[0] {
		*scratch.at(n) = slot
		n += nonZero(slot)
	}
	clear(halves[0][:])
	var filled [2][1 << lineBits]uint8
	for _, slot := range scratch[:n] {
		side, line := slot>>(bit&63)&1, l.home(slot)/lineLen
		for filled[side][line] == lineLen {
			line = (line + 1) % (1 << lineBits)
		}
		*halves[side].at(line*lineLen + uint64(filled[side][line])) = slot
		filled[side][line]++
	}
}

func nonZero(x uint64) uint64 { return (x | -x) >> 63 }
