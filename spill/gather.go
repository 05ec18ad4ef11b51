package spill

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sort"
)

// gatherer is one worker of a sort by count. It turns spans of the input into segments.
type gatherer struct {
	sorter       *sorter
	size         int // of text and entries together
	part, serial int
	text         []byte
	entries      []entry
	sorted       []entry
	pairs        []Pair
	records      []byte
	buckets      []bucket
	longest      int // key in records, if it is longer than longKey

	// A later key of this group needs the value least to be among its top.
	group []byte
	least int64
}

type entry struct {
	value      int64
	start, end uint32 // in text
}

const entrySize = 16

func (g *gatherer) begin(part int) { g.part, g.serial, g.least = part, 0, math.MinInt64 }
func (g *gatherer) close()         {}

func (g *gatherer) add(pairs []Pair) error {
	floor := g.sorter.floor.Load()
	for i := range pairs {
		key, value := pairs[i].Key, pairs[i].Value
		if value < floor || value < g.least && bytes.HasPrefix(key, g.group) {
			continue
		}
		if len(g.text)+len(key)+entrySize*len(g.entries) > g.size {
			if err := g.end(); err != nil {
				return err
			}
		}
		if len(key) > g.size {
			if err := g.addHuge(pairs[i]); err != nil {
				return err
			}
			continue
		}
		start := len(g.text)
		g.text = appendKey(g.text, key)
		g.entries = append(g.entries, entry{value, uint32(start), uint32(len(g.text))})
	}
	return nil
}

// addHuge makes a segment of one key that text cannot hold.
func (g *gatherer) addHuge(p Pair) error {
	records := append(appendHeader(make([]byte, 0, maxHeader+len(p.Key)), 0, len(p.Key), p.Value), p.Key...)
	return g.submit(segment{records: records, buckets: []bucket{{p.Value, 0, int32(len(records))}}, longest: len(p.Key)}, new(histogram))
}

func (g *gatherer) submit(s segment, counts *histogram) error {
	s.part, s.serial = g.part, g.serial
	g.serial++
	return g.sorter.add(s, counts)
}

// end makes a segment of the pairs so far.
func (g *gatherer) end() error {
	if len(g.entries) == 0 {
		return nil
	}
	var counts histogram
	ranking := g.sorter.ranking
	g.records, g.buckets, g.longest = g.records[:0], g.buckets[:0], 0
	for left, index := g.entries, int32(0); len(left) > 0; index++ {
		group := ranking.groupOf(g.key(left[0]))
		n := g.inGroup(left, group)
		g.sort(left[:n], &counts)
		if top := ranking.top(); n >= top {
			g.sorted = g.sorted[:top]
			g.group, g.least = append(g.group[:0], group...), min(g.sorted[top-1].value, math.MaxInt64-1)+1
		}
		g.code(index)
		left = left[n:]
	}
	g.text, g.entries = g.text[:0], g.entries[:0]
	return g.submit(segment{records: slices.Clone(g.records), buckets: slices.Clone(g.buckets), longest: g.longest}, &counts)
}

func (g *gatherer) key(e entry) []byte { return g.text[e.start:e.end] }

// inGroup is how many of the first entries are in a group. It gallops, since a group may have one key or all.
func (g *gatherer) inGroup(entries []entry, group []byte) int {
	outside := func(i int) bool { return !bytes.HasPrefix(g.key(entries[i]), group) }
	n := 1
	for n < len(entries) && !outside(n) {
		n *= 2
	}
	return sort.Search(min(n, len(entries)), outside)
}

func entryOrder(a, b entry) int {
	if a.value != b.value {
		return cmp.Compare(b.value, a.value)
	}
	return cmp.Compare(a.end, b.end)
}

// sort fills sorted with entries, highest value first and otherwise in their order. It counts them, unless they are few.
func (g *gatherer) sort(entries []entry, counts *histogram) {
	if len(entries) < smallValues/8 {
		g.sorted = append(g.sorted[:0], entries...)
		slices.SortFunc(g.sorted, entryOrder)
		return
	}
	// Large values go to the first slot and negative ones to the last, which are then sorted by comparison.
	slot := func(value int64) int64 { return smallValues - max(min(value, smallValues), -1) }
	var next [smallValues + 2]int32
	for _, e := range entries {
		next[slot(e.value)]++
	}
	for value := range counts {
		counts[value] = int64(next[smallValues-value])
	}
	var total int32
	for i, n := range next {
		next[i], total = total, total+n
	}
	g.sorted = slices.Grow(g.sorted[:0], len(entries))[:len(entries)]
	for _, e := range entries {
		b := slot(e.value)
		g.sorted[next[b]] = e
		next[b]++
	}
	for _, others := range [][]entry{g.sorted[:next[0]], g.sorted[next[smallValues]:]} {
		slices.SortFunc(others, entryOrder)
	}
}

// code appends the records and buckets of sorted, which is one group.
func (g *gatherer) code(group int32) {
	var prev []byte
	for left := g.sorted; len(left) > 0; {
		value := left[0].value
		g.pairs = g.pairs[:0]
		for _, e := range left[:min(len(left), batchPairs/8)] {
			if e.value != value {
				break
			}
			g.pairs = append(g.pairs, Pair{g.key(e), value})
		}
		var n int
		if g.records, n = appendRecords(g.records, prev, g.pairs, math.MaxInt); n > 0 {
			prev = g.pairs[n-1].Key
		} else {
			key := g.pairs[0].Key
			g.records = append(appendHeader(g.records, 0, len(key), value), key...)
			n, prev, g.longest = 1, nil, max(g.longest, len(key))
		}
		if left = left[n:]; len(left) == 0 || left[0].value != value {
			g.buckets, prev = append(g.buckets, bucket{value, group, int32(len(g.records))}), nil
		}
	}
}
