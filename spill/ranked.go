package spill

import (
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
	value   int64
	segment int
}

func (a place) compare(b place) int {
	if a.value != b.value {
		return cmp.Compare(b.value, a.value)
	}
	return cmp.Compare(a.segment, b.segment)
}

// newRanked cuts the buckets into parts by an even sample of their bytes.
func newRanked(segments []segment) *ranked {
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Or(a.part-b.part, a.serial-b.serial) })
	r := &ranked{segments: segments, cuts: []place{{math.MaxInt64, 0}}}
	// A part of several values searches every segment, so parts grow with their number.
	const samplesOfPart = 8
	step := max(128<<10, 64*len(segments)) / samplesOfPart
	var samples []place
	at := step
	for i, s := range segments {
		for ; at < len(s.records); at += step {
			g := sort.Search(len(s.buckets), func(g int) bool { return s.buckets[g].end > at })
			samples = append(samples, place{s.buckets[g].value, i})
		}
		at -= len(s.records)
		r.longest = max(r.longest, s.longest)
	}
	slices.SortFunc(samples, place.compare)
	for i := samplesOfPart; i < len(samples); i += samplesOfPart {
		r.cuts = append(r.cuts, samples[i])
	}
	r.cuts = append(slices.Compact(r.cuts), place{math.MinInt64, len(segments)})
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
	start, end int
}

func (r *rankedReader) Read(ctx context.Context, part int, yield func([]Pair) error) error {
	segments, from, to := r.parts.segments, r.parts.cuts[part], r.parts.cuts[part+1]
	first, last := 0, len(segments)
	if from.value == to.value {
		first, last = from.segment, to.segment
	}
	r.pieces = r.pieces[:0]
	for i := first; i < last; i++ {
		buckets := segments[i].buckets
		g := sort.Search(len(buckets), func(g int) bool { return from.compare(place{buckets[g].value, i}) <= 0 })
		for ; g < len(buckets) && to.compare(place{buckets[g].value, i}) > 0; g++ {
			p := piece{place: place{buckets[g].value, i}, end: buckets[g].end}
			if g > 0 {
				p.start = buckets[g-1].end
			}
			r.pieces = append(r.pieces, p)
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
