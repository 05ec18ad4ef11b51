package dict

import (
	"math/bits"
	"sync"
	"unsafe"
)

// The index is an extendible hash table. A partition's directory points to
// segments of one size, and a segment that fills up splits in two. Unlike a
// table that doubles, it never holds two copies, frees nothing, and grows in
// steps small enough to fill any budget.

const (
	maxPartitions = 256
	segmentBits   = 12
	segmentLen    = 1 << segmentBits
	// A line is the slots of one cache line, which fill from the left.
	lineLen  = 8
	lineBits = segmentBits - 3
	// maxLoad leaves few lines full, and leaves the sort half a slot for each key.
	maxLoad = segmentLen * 5 / 8
)

// A slot holds a tag above the offset of a record, in refUnits. Zero is empty.
// The hash's top bits choose the partition and the next ones are the tag, whose
// top bits choose the segment and whose bottom bits choose the line to start in.
// Its last bit is always set, so that no tag matches an empty slot.
type segmentSlots [segmentLen]uint64

// at wraps around. Plain indexing would check for nil by loading the first
// slot, which is one more cache miss.
func (s *segmentSlots) at(i uint64) *uint64 {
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
func (l layout) home(tag uint64) uint64    { return tag >> ((l.refBits + 1) & 63) * lineLen % segmentLen }
func (l layout) record(slot uint64) uint64 { return slot & l.refMask * refUnit }

type segment struct {
	slots *segmentSlots
	used  int32
	depth uint8 // how many top bits its tags share
}

type partition struct {
	mu        sync.Mutex
	directory []*segment // nil until the first key
	shift     uint8      // from a tag to its place in the directory
	_         [88]byte   // neighbours' locks stay on other cache lines
}

func (p *partition) segment(tag uint64) *segment { return p.directory[tag>>(p.shift&63)] }

func (p *partition) start(a *arena) bool {
	slots := a.newSegment()
	if slots == nil {
		return false
	}
	s := &segment{slots: slots}
	p.directory, p.shift = []*segment{s, s}, 63
	return true
}

// split divides the segment of tag by its next bit, if there is room.
func (p *partition) split(tag uint64, l layout, a *arena, scratch *segmentSlots) bool {
	low := p.segment(tag)
	if low.depth+lineBits+1+l.refBits >= 64 {
		return false
	}
	slots := a.newSegment()
	if slots == nil {
		return false
	}
	if low.depth == 64-p.shift {
		doubled := make([]*segment, 2*len(p.directory))
		for i := range doubled {
			doubled[i] = p.directory[i/2]
		}
		p.directory, p.shift = doubled, p.shift-1
	}
	low.depth++
	high := &segment{slots: slots, depth: low.depth}
	entries := uint64(1) << (64 - p.shift - low.depth)
	first := tag>>p.shift&^(entries-1) | entries
	for i := range entries {
		p.directory[first+i] = high
	}

	n := uint64(0)
	for _, slot := range low.slots {
		*scratch.at(n) = slot
		n += nonZero(slot)
	}
	clear(low.slots[:])
	halves := [2]*segmentSlots{low.slots, high.slots}
	var filled [2][1 << lineBits]uint8
	moved := uint64(0)
	for _, slot := range scratch[:n] {
		side, line := slot>>((64-low.depth)&63)&1, l.home(slot)/lineLen
		for filled[side][line] == lineLen {
			line = (line + 1) % (1 << lineBits)
		}
		*halves[side].at(line*lineLen + uint64(filled[side][line])) = slot
		filled[side][line]++
		moved += side
	}
	high.used, low.used = int32(moved), int32(n-moved)
	return true
}

func nonZero(x uint64) uint64 { return (x | -x) >> 63 }
