package spill

// Pairs arrive in key order, so a stable sort by value alone puts them in count order, and no two keys need be
// compared. Each worker gathers a segment of consecutive pairs that fits its cache, sorts it by counting (nearly
// all values are small), and front codes each bucket of equal values. The result is every bucket of every segment,
// by value and then by the segment's place in the input; ranked.go reads that in parallel.
//
// When the segments fill the memory, that result is written as a run whose keys start with their value's rank,
// and an ordinary merge of those runs finishes the sort.

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	smallValues = 1024 // values from 0 up to this are sorted by counting
	rankLen     = 8

	minSegment, maxSegment = 64 << 10, 1 << 20
	// A gatherer holds the text, its pairs twice and their records.
	gathererSegments = 4
)

// ByCount gives the pairs of p, which is in key order, highest value first and ties in key order.
// It reads p once, and uses scratch if they do not fit in memory.
func ByCount(ctx context.Context, p Parts, scratch *Runs, l Limits) (Parts, error) {
	return rank(ctx, p, math.MaxInt64, scratch, l)
}

// rank is ByCount, but may leave out pairs that cannot be among the first n.
func rank(ctx context.Context, p Parts, n int64, scratch *Runs, l Limits) (Parts, error) {
	gathering := l.share(1, 4)
	workers := gathering.workersFor(gathererSegments * minSegment)
	size := min(max(gathering.Memory/int64(workers*gathererSegments), minSegment), maxSegment)
	sorting := &sorter{ctx: ctx, scratch: scratch, writing: l.share(1, 4), wanted: n}
	sorting.writing.Memory = min(sorting.writing.Memory, int64(max(l.Workers, 1))*(4<<20))
	sorting.limit = l.Memory - sorting.writing.Memory - int64(workers)*gathererSegments*size
	sorting.floor.Store(math.MinInt64)
	err := eachSpan(ctx, p, workers, func() (spanWriter, error) {
		return &gatherer{sorter: sorting, size: int(size), text: make([]byte, 0, size+wide)}, nil
	})
	if err != nil {
		return nil, err
	}
	if len(sorting.runs) == 0 {
		return newRanked(sorting.segments), nil
	}
	if err := sorting.spill(); err != nil {
		return nil, err
	}
	all, err := mergeAll(ctx, sorting.runs, keyRange{}, nil, scratch, l)
	if err != nil {
		return nil, err
	}
	return Transform(all, func() func([]Pair) []Pair { return stripRanks }), nil
}

// segment is some consecutive pairs of the input, as buckets of equal value, highest first.
type segment struct {
	part, serial int // its place in the input
	records      []byte
	buckets      []bucket
	longest      int // key, if it is longer than longKey
}

type bucket struct {
	value int64
	end   int // in records
}

func (s *segment) memory() int64 { return int64(cap(s.records) + 16*cap(s.buckets) + 128) }

// sorter holds the segments of all workers.
type sorter struct {
	ctx     context.Context
	scratch *Runs
	writing Limits
	limit   int64
	wanted  int64
	floor   atomic.Int64 // at least wanted pairs have this value or more

	mu       sync.Mutex
	segments []segment
	held     int64
	runs     []run
	counts   histogram
}

// histogram counts pairs by value. Its last bucket is for all larger values, and negative ones have none.
type histogram [smallValues + 1]int64

// add takes a segment, first spilling the others if it would not fit. Other workers then wait; the spill uses their cores.
func (p *sorter) add(s segment, counts *histogram) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held+s.memory() > p.limit {
		if err := p.spill(); err != nil {
			return err
		}
	}
	p.segments, p.held = append(p.segments, s), p.held+s.memory()
	var atLeast int64
	for value := smallValues; value >= 0; value-- {
		p.counts[value] += counts[value]
		if atLeast += p.counts[value]; atLeast >= p.wanted {
			p.floor.Store(int64(value))
			break
		}
	}
	return nil
}

func (p *sorter) spill() error {
	if len(p.segments) == 0 {
		return nil
	}
	sorted := newRanked(p.segments)
	l := p.writing
	l.Workers = l.workersFor(p.scratch.config.Codec.writerMemory() + 2*batchMemory + int64(sorted.longest))
	written, err := p.scratch.writeRun(p.ctx, Transform(sorted, newRankPrefixer), l)
	p.runs, p.segments, p.held = append(p.runs, written...), nil, 0
	if collect := p.scratch.config.OnGarbage; collect != nil {
		collect()
	}
	return err
}

// newRankPrefixer returns a stage that starts each key with bytes that order its value, highest first.
func newRankPrefixer() func([]Pair) []Pair {
	var text []byte
	return func(pairs []Pair) []Pair {
		size := wide
		for i := range pairs {
			size += rankLen + len(pairs[i].Key)
		}
		text = slices.Grow(text[:0], size)
		for i, p := range pairs {
			start := len(text)
			text = appendKey(binary.BigEndian.AppendUint64(text, uint64(p.Value^math.MaxInt64)), p.Key)
			pairs[i].Key = text[start:]
		}
		return pairs
	}
}

func stripRanks(pairs []Pair) []Pair {
	for i := range pairs {
		pairs[i].Key = pairs[i].Key[rankLen:]
	}
	return pairs
}

// appendKey appends to text, which has room for the key and its slack.
func appendKey(text, key []byte) []byte {
	if len(key) > wide || cap(key) < wide {
		return append(text, key...)
	}
	copyWide(text[len(text):], key)
	return text[:len(text)+len(key)]
}
