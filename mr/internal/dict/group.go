package dict

import (
	"bytes"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
)

// An insertion misses the cache, once for its line of the index and, if the key
// is known, again for the record. Whether it is known is a coin toss too. So items
// go in groups: a loop without branches reads each one's line and puts it on a
// list, each list has a loop of its own, and every load is prefetched a step ahead.
const groupLen = 64

// group is the scratch memory of one group. The lists hold indexes of items.
type group struct {
	addresses [2 * groupLen]uint64 // to prefetch
	places    [groupLen]place
	known     [groupLen]uint8 // the line has the item's tag
	fresh     [groupLen]uint8 // it has not
	hard      []item          // those that their list could not deal with
	scratch   segmentSlots
}

type place struct {
	record uint64 // where the item's tag points
	free   uint64 // the line's first empty slot, or else its last
}

func (w *inserter) prefetchLines(p *partition, items []item) {
	items = items[:min(len(items), groupLen)]
	layout, g := w.dict.layout, &w.group
	for i := range items {
		tag := layout.tag(items[i].hash)
		g.addresses[i] = w.records.offset(p.segment(tag).slots.at(layout.home(tag)))
	}
	kernel.Prefetch(w.records.base, g.addresses[:len(items)])
}

// insertGroup returns the items for which there was no room.
func (w *inserter) insertGroup(p *partition, items, next []item, keys []byte) (blocked []item, err error) {
	g := &w.group
	g.hard = g.hard[:0]
	w.prefetchLines(p, next)
	known, fresh := w.readLines(p, items)
	for n, i := range known {
		at := g.places[i].record
		g.addresses[2*n], g.addresses[2*n+1] = at, at+headerLen+uint64(items[i].size)
	}
	kernel.Prefetch(w.records.base, g.addresses[:2*len(known)])
	w.insertFresh(p, items, fresh, keys)
	if err := w.combineKnown(items, known, keys); err != nil {
		return nil, err
	}
	for i := range g.hard {
		if ok, err := w.insertOne(p, &g.hard[i], keys); !ok {
			return g.hard[i:], err
		}
	}
	return nil, nil
}

func (w *inserter) readLines(p *partition, items []item) (known, fresh []uint8) {
	layout, g := w.dict.layout, &w.group
	var knowns, freshes uint64
	for i := range items {
		tag := layout.tag(items[i].hash)
		line := (*[lineLen]uint64)(unsafe.Pointer(p.segment(tag).slots.at(layout.home(tag))))
		// With its tag taken away, a matching slot is the smallest.
		ref := min(line[0]^tag, line[1]^tag, line[2]^tag, line[3]^tag, line[4]^tag, line[5]^tag, line[6]^tag, line[7]^tag)
		isKnown := nonZero(ref&^layout.refMask) ^ 1
		filled := 4 * nonZero(line[3])
		filled += 2 * nonZero(line[(filled+1)%lineLen])
		filled += nonZero(line[filled%lineLen])
		g.places[i] = place{record: ref * refUnit, free: w.records.offset(&line[0]) + 8*filled}
		g.known[knowns%groupLen], g.fresh[freshes%groupLen] = uint8(i), uint8(i)
		knowns, freshes = knowns+isKnown, freshes+1-isKnown
	}
	return g.known[:knowns], g.fresh[:freshes]
}

func (w *inserter) insertFresh(p *partition, items []item, fresh []uint8, keys []byte) {
	layout, g := w.dict.layout, &w.group
	for _, i := range fresh {
		it := &items[i]
		tag := layout.tag(it.hash)
		// The slot is taken if the line was full, or an earlier item, perhaps with the same key, came to it.
		slot, s := (*uint64)(unsafe.Add(w.records.base, g.places[i].free)), p.segment(tag)
		if *slot == 0 && s.used < maxLoad {
			if at := w.newRecord(it, keys); at != 0 {
				*slot = tag | at/refUnit
				s.used++
				continue
			}
		}
		g.addresses[len(g.hard)] = g.places[i].free + 8
		g.hard = append(g.hard, *it)
	}
	kernel.Prefetch(w.records.base, g.addresses[:len(g.hard)])
}

func (w *inserter) combineKnown(items []item, known []uint8, keys []byte) error {
	r, reduce, g := w.records, w.dict.config.Reduce, &w.group
	for _, i := range known {
		it, at := &items[i], g.places[i].record
		var same bool
		if it.size > kernel.MaxInline {
			same = bytes.Equal(r.key(at), it.key(keys))
		} else {
			a, b, keep := (*kernel.Key)(r.keyStart(at)), (*kernel.Key)(unsafe.Pointer(&keys[it.at])), &kernel.KeyMasks[it.size]
			same = uint64(*r.keyLen(at)^it.size)|(a.A^b.A)&keep.A|(a.B^b.B)&keep.B|(a.C^b.C)&keep.C == 0
		}
		if !same {
			g.hard = append(g.hard, *it)
		} else if !reduce.Fold(r.value(at), it.value) {
			return overflow(it.key(keys))
		}
	}
	return nil
}

// insertOne is the textbook insertion, which handles every case.
func (w *inserter) insertOne(p *partition, it *item, keys []byte) (ok bool, err error) {
	layout := w.dict.layout
	tag := layout.tag(it.hash)
	s, i := p.segment(tag), layout.home(tag)
	for ; *s.slots.at(i) != 0; i++ {
		slot := *s.slots.at(i)
		if at := layout.record(slot); slot&^layout.refMask == tag && bytes.Equal(w.records.key(at), it.key(keys)) {
			if !w.dict.config.Reduce.Fold(w.records.value(at), it.value) {
				return false, overflow(it.key(keys))
			}
			return true, nil
		}
	}
	if s.used == maxLoad {
		if !p.split(tag, layout, w.dict.arena, &w.group.scratch) {
			return false, nil
		}
		return w.insertOne(p, it, keys)
	}
	at := w.newRecord(it, keys)
	if at != 0 {
		*s.slots.at(i) = tag | at/refUnit
		s.used++
	}
	return at != 0, nil
}
