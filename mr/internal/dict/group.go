package dict

import (
	"bytes"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
)

// An insertion misses the cache, once for its line of the index and, if the key
// is known, again for the record. Whether it is known is a coin toss too. So a
// loop without branches reads each item's line and puts the item on a list, and
// each list has a loop of its own. The loops take turns, a step at a time, so that
// what one has prefetched arrives while the others work.
const (
	groupLen = 512
	stepLen  = 32
)

// group is the scratch memory for inserting up to groupLen items.
type group struct {
	lines [groupLen]uint64 // where each item's line is in the arena

	known   [groupLen]uint16    // items whose tag is in their line
	records [groupLen][2]uint64 // where the record of each of those starts and ends
	fresh   [stepLen]uint16     // the other items of this step
	hard    []item              // items that their list could not deal with

	scratch segment
}

// insertGroup returns the items for which there was no room.
func (w *inserter) insertGroup(p *partition, items []item, keys []byte) (blocked []item, err error) {
	layout, base, g := w.dict.layout, w.records.base, &w.group
	g.hard = g.hard[:0]
	for i := range items {
		tag := layout.tag(items[i].hash)
		g.lines[i%groupLen] = w.records.offset(p.segment(tag).at(layout.home(tag)))
	}
	step := func(from int) []uint64 { return g.lines[min(from, len(items)):min(from+stepLen, len(items))] }
	kernel.Prefetch(base, step(0))
	var combined, known int
	for from := 0; combined < known || from < len(items); from += stepLen {
		kernel.Prefetch(base, step(from+stepLen))
		fetched := known
		var fresh int
		known, fresh = w.readLines(items, from, from+len(step(from)), known)
		kernel.Prefetch(base, unsafe.Slice(&g.records[fetched%groupLen][0], 2*(known-fetched)))
		w.insertFresh(p, items, g.fresh[:fresh], keys)
		if err := w.combineKnown(items, combined, fetched, keys); err != nil {
			return nil, err
		}
		combined = fetched
	}
	for i := range g.hard {
		if ok, err := w.insertOne(p, &g.hard[i], keys); !ok {
			return g.hard[i:], err
		}
	}
	return nil, nil
}

func (w *inserter) line(i int) *[lineLen]uint64 {
	return (*[lineLen]uint64)(unsafe.Add(w.records.base, w.group.lines[i&(groupLen-1)]))
}

// readLines adds some items to the lists, and returns their new lengths.
func (w *inserter) readLines(items []item, from, to, known int) (_, fresh int) {
	layout, g := w.dict.layout, &w.group
	for i := from; i < to; i++ {
		tag, line := layout.tag(items[i].hash), w.line(i)
		// With its tag taken away, a matching slot is the smallest.
		ref := min(min(min(line[0]^tag, line[1]^tag), min(line[2]^tag, line[3]^tag)), min(min(line[4]^tag, line[5]^tag), min(line[6]^tag, line[7]^tag)))
		isFresh := int(nonZero(ref &^ layout.refMask))
		record := &g.records[known&(groupLen-1)]
		record[0], record[1] = ref*refUnit, ref*refUnit+headerLen-1+uint64(items[i].size)
		g.known[known&(groupLen-1)], g.fresh[fresh&(stepLen-1)] = uint16(i), uint16(i)
		known, fresh = known+1-isFresh, fresh+isFresh
	}
	return known, fresh
}

func (w *inserter) insertFresh(p *partition, items []item, fresh []uint16, keys []byte) {
	layout, g := w.dict.layout, &w.group
	var free [stepLen]uint8 // each line's first empty slot, or else its last
	for n, i := range fresh {
		line := w.line(int(i))
		filled := 4 * nonZero(line[3])
		filled += 2 * nonZero(line[(filled+1)%lineLen])
		free[n%stepLen] = uint8(filled + nonZero(line[filled%lineLen]))
	}
	for n, i := range fresh {
		// The slot is taken if the line was full, or an earlier item, perhaps with the same key, came to it.
		it, slot := &items[i], &w.line(int(i))[free[n%stepLen]%lineLen]
		if *slot == 0 {
			if at := w.newRecord(it, keys); at != 0 {
				*slot = layout.tag(it.hash) | at/refUnit
				p.keys++
				continue
			}
		}
		g.hard = append(g.hard, *it)
		kernel.Prefetch(unsafe.Add(w.records.base, 8*lineLen), g.lines[i:i+1])
	}
}

func (w *inserter) combineKnown(items []item, from, to int, keys []byte) error {
	r, reduce, g := w.records, w.dict.config.Reduce, &w.group
	for n := from; n < to; n++ {
		it, at := &items[g.known[n&(groupLen-1)]], g.records[n&(groupLen-1)][0]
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
	for end := i + segmentLen/2; *s.at(i) != 0; i++ {
		if i == end {
			return false, nil // only a broken hash crowds a segment so; a spill empties it
		}
		slot := *s.at(i)
		if at := layout.record(slot); slot&^layout.refMask == tag && bytes.Equal(w.records.key(at), it.key(keys)) {
			if !w.dict.config.Reduce.Fold(w.records.value(at), it.value) {
				return false, overflow(it.key(keys))
			}
			return true, nil
		}
	}
	at := w.newRecord(it, keys)
	if at != 0 {
		*s.at(i) = tag | at/refUnit
		p.keys++
	}
	return at != 0, nil
}
