package spill

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"sort"
)

// ranked is the Parts of segments in count order: part i is the buckets from cuts[i] up to cuts[i+1].
type ranked struct {
	segments []segment // in the order of the input
	cuts     []place
	longest  int
}

// place is where the bucket of a value in a segment stands, or would stand, in count order.
type place struct {
	group   int
	value   int64
	segment int
}

func (a place) compare(b place) int {
	if a.group != b.group {
		return cmp.Compare(a.group, b.group)
	}
	if a.value != b.value {
		return cmp.Compare(b.value, a.value)
	}
	return cmp.Compare(a.segment, b.segment)
}

func (r *ranked) placeOf(segment, bucket int) place {
	s := &r.segments[segment]
	return place{s.firstGroup + int(s.buckets[bucket].group), s.buckets[bucket].value, segment}
}

// newRanked cuts the buckets into parts by an even sample of their bytes.
func newRanked(segments []segment, ranking Ranking) *ranked {
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Or(a.part-b.part, a.serial-b.serial) })
	r := &ranked{segments: segments, cuts: []place{{0, math.MaxInt64, 0}}}
	// A part of several values searches every segment, so parts grow with their number.
	const samplesOfPart = 8
	step := max(128<<10, 64*len(segments)) / samplesOfPart
	var samples []place
	at := step
	for i := range segments {
		s := &segments[i]
		if i > 0 {
			before := &segments[i-1]
			if s.firstGroup = before.lastGroup(); !bytes.HasPrefix(s.firstKey(0), ranking.groupOf(before.firstKey(len(before.buckets)-1))) {
				s.firstGroup++
			}
		}
		for ; at < len(s.records); at += step {
			g := sort.Search(len(s.buckets), func(g int) bool { return int(s.buckets[g].end) > at })
			samples = append(samples, r.placeOf(i, g))
		}
		at -= len(s.records)
		r.longest = max(r.longest, s.longest)
	}
	slices.SortFunc(samples, place.compare)
	for i := samplesOfPart; i < len(samples); i += samplesOfPart {
		r.cuts = append(r.cuts, samples[i])
	}
	r.cuts = append(slices.Compact(r.cuts), place{math.MaxInt, math.MinInt64, len(segments)})
	return r
}

func (r *ranked) Len() int { return len(r.cuts) - 1 }

func (r *ranked) Open() PartReader { return &rankedReader{parts: r} }

type rankedReader struct {
	parts  *ranked
	pieces []piece
	out    batch
}

// piece is the records of one bucket.
type piece struct {
	place
	start, end int32
}

func (r *rankedReader) Read(ctx context.Context, part int, yield func([]Pair) error) error {
	segments, from, to := r.parts.segments, r.parts.cuts[part], r.parts.cuts[part+1]
	first := sort.Search(len(segments), func(i int) bool { return segments[i].lastGroup() >= from.group })
	last := sort.Search(len(segments), func(i int) bool { return segments[i].firstGroup > to.group })
	if from.group == to.group && from.value == to.value {
		first, last = from.segment, to.segment
	}
	r.pieces = r.pieces[:0]
	for i := first; i < last; i++ {
		s := &segments[i]
		b := sort.Search(len(s.buckets), func(b int) bool { return from.compare(r.parts.placeOf(i, b)) <= 0 })
		for ; b < len(s.buckets) && to.compare(r.parts.placeOf(i, b)) > 0; b++ {
			r.pieces = append(r.pieces, piece{r.parts.placeOf(i, b), s.start(b), s.buckets[b].end})
		}
	}
	slices.SortFunc(r.pieces, func(a, b piece) int { return a.compare(b.place) })
	r.out.reset(ctx, nil, yield)
	for _, p := range r.pieces {
		if err := r.out.addAll(segments[p.segment].records[p.start:p.end]); err != nil {
			return err
		}
	}
	return r.out.flush()
}

func (r *rankedReader) Close() error { return nil }
