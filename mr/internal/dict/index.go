package dict

import (
	"math/bits"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill/group"
)

// The index is one hash table, made of segments of one size. It grows by
// splitting each segment in two. Unlike a table that is rebuilt, it never holds
// two copies and frees nothing, so the arena has no holes.

const (
	segmentLen  = 1 << 12
	segmentSize = 8 * segmentLen
	lineBits    = 12 - 3
	// maxLoad is a mean over the segments. It leaves the sort nine bytes for each record.
	maxLoad = segmentLen * 13 / 16
)

// A slot holds a tag above the offset of a record, in refUnits. Zero is empty,
// and a slot is never emptied. The hash's top bits choose the segment. The tag is
// the hash without the bits that chose among the first segments, so its top bits
// say how to split. Its bottom bits choose the cache line to start in.
type segment [segmentLen]uint64

type index struct {
	segments  []uint64 // their offsets; none, or a power of two
	firstBits uint8    // the logarithm of how many there were at first
	refBits   uint8
	refMask   uint64
}

func newIndex(arenaLen int) index {
	refBits := bits.Len(uint(arenaLen/refUnit - 1))
	return index{refBits: uint8(refBits), refMask: 1<<refBits - 1}
}

// capacity is how many records there may be.
func (x *index) capacity() int64 { return int64(len(x.segments)) * maxLoad }

func (x *index) line(tag uint64) uint64 { return tag >> (x.refBits & 63) % (1 << lineBits) }

func (x *index) record(slot uint64) uint64 { return slot & x.refMask * refUnit }

// locate starts the search for each item.
func (x *index) locate(searches []kernel.Search, items []item) {
	searches = searches[:len(items)]
	for i := range items {
		segment, _ := bits.Mul64(items[i].hash, uint64(len(x.segments)))
		tag := items[i].hash << (x.firstBits & 63) &^ x.refMask
		searches[i] = kernel.Search{Tag: tag, Slot: x.segments[segment] + x.line(tag)*8*kernel.LineLen}
	}
}

// nextSlot wraps around in the segment, which is aligned to its size.
func nextSlot(at uint64) uint64 { return at&^(segmentSize-1) | (at+8)%segmentSize }

func (r records) segment(at uint64) *segment { return (*segment)(unsafe.Add(r.base, at)) }

// start gives an empty index n segments, or as many as there is room for, and reports whether it has any.
func (x *index) start(n, workers int, a *arena) bool {
	for ; n > 0; n /= 2 {
		if first, isZero := a.newSegments(n); first != 0 {
			x.firstBits = uint8(bits.Len(uint(n - 1)))
			for i := range uint64(n) {
				x.segments = append(x.segments, first+i*segmentSize)
			}
			if !isZero {
				group.Divide(n, workers, func(from, to int) { clear(a.bytes[first:][from*segmentSize : to*segmentSize]) })
			}
			return true
		}
	}
	return false
}

// double reports whether there was room.
func (x *index) double(workers int, a *arena) bool {
	old, r := x.segments, a.records()
	splits := uint8(bits.Len(uint(len(old)))) - x.firstBits
	if splits+lineBits+x.refBits > 64 {
		return false
	}
	first, isZero := a.newSegments(len(old))
	if first == 0 {
		return false
	}
	x.segments = make([]uint64, 2*len(old))
	group.Divide(len(old), workers, func(from, to int) {
		var scratch segment
		for i := from; i < to; i++ {
			low, high := old[i], first+uint64(i)*segmentSize
			if x.segments[2*i], x.segments[2*i+1] = low, high; !isZero {
				clear(r.segment(high)[:])
			}
			x.split(r, [2]uint64{low, high}, 64-splits, &scratch)
		}
	})
	return true
}

// split moves the slots that have a bit set from one half to the other, which is empty.
func (x index) split(r records, halves [2]uint64, bit uint8, scratch *segment) {
	n := uint64(0)
	for _, slot := range r.segment(halves[0]) {
		scratch[n%segmentLen] = slot
		n += nonZero(slot)
	}
	clear(r.segment(halves[0])[:])
	var filled [2][1 << lineBits]uint8
	for _, slot := range scratch[:n] {
		side, line := slot>>(bit&63)&1, x.line(slot)
		for filled[side][line] == kernel.LineLen {
			line = (line + 1) % (1 << lineBits)
		}
		*r.slot(halves[side] + 8*(line*kernel.LineLen+uint64(filled[side][line]))) = slot
		filled[side][line]++
	}
}

func nonZero(x uint64) uint64 { return (x | -x) >> 63 }
