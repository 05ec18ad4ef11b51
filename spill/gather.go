package spill

import (
	"cmp"
	"math"
	"slices"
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
}

type entry struct {
	value      int64
	start, end uint32 // in text
}

const entrySize = 16

func (g *gatherer) begin(part int) { g.part, g.serial = part, 0 }
func (g *gatherer) close()         {}

func (g *gatherer) add(pairs []Pair) error {
	floor := g.sorter.floor.Load()
	for i := range pairs {
		key, value := pairs[i].Key, pairs[i].Value
		if value < floor {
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
	return g.submit(segment{records: records, buckets: []bucket{{p.Value, len(records)}}, longest: len(p.Key)}, new(histogram))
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
	g.sort(&counts)
	longest := g.code()
	g.text, g.entries = g.text[:0], g.entries[:0]
	return g.submit(segment{records: slices.Clone(g.records), buckets: slices.Clone(g.buckets), longest: longest}, &counts)
}

// sort fills sorted with the entries, highest value first and otherwise in their order, and counts them.
func (g *gatherer) sort(counts *histogram) {
	// Large values go to the first slot and negative ones to the last, which are then sorted by comparison.
	slot := func(value int64) int64 { return smallValues - max(min(value, smallValues), -1) }
	var next [smallValues + 2]int32
	for _, e := range g.entries {
		next[slot(e.value)]++
	}
	for value := range counts {
		counts[value] = int64(next[smallValues-value])
	}
	var total int32
	for i, n := range next {
		next[i], total = total, total+n
	}
	g.sorted = slices.Grow(g.sorted[:0], len(g.entries))[:len(g.entries)]
	for _, e := range g.entries {
		b := slot(e.value)
		g.sorted[next[b]] = e
		next[b]++
	}
	for _, others := range [][]entry{g.sorted[:next[0]], g.sorted[next[smallValues]:]} {
		slices.SortFunc(others, func(a, b entry) int {
			if a.value != b.value {
				return cmp.Compare(b.value, a.value)
			}
			return cmp.Compare(a.end, b.end)
		})
	}
}

// code fills records and buckets from sorted, and returns the length of the longest long key.
func (g *gatherer) code() (longest int) {
	g.records, g.buckets = g.records[:0], g.buckets[:0]
	var prev []byte
	for left := g.sorted; len(left) > 0; {
		value := left[0].value
		g.pairs = g.pairs[:0]
		for _, e := range left[:min(len(left), batchPairs/8)] {
			if e.value != value {
				break
			}
			g.pairs = append(g.pairs, Pair{g.text[e.start:e.end], value})
		}
		var n int
		if g.records, n = appendRecords(g.records, prev, g.pairs, math.MaxInt); n > 0 {
			prev = g.pairs[n-1].Key
		} else {
			key := g.pairs[0].Key
			g.records = append(appendHeader(g.records, 0, len(key), value), key...)
			n, prev, longest = 1, nil, max(longest, len(key))
		}
		if left = left[n:]; len(left) == 0 || left[0].value != value {
			g.buckets, prev = append(g.buckets, bucket{value, len(g.records)}), nil
		}
	}
	return longest
}
