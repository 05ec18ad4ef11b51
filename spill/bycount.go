package spill

// Pairs arrive in key order, so a stable sort by value alone puts them in count order, and no two keys need be
// compared. Each worker gathers a segment of consecutive pairs that fits its cache, sorts it by counting (nearly
// all values are small), and front codes each bucket of equal values. The result is every bucket of every segment,
// by value and then by the segment's place in the input; ranked.go reads that in parallel.
//
// When the segments fill the memory, that result is written as a run whose keys start with their value's rank,
// and an ordinary merge of those runs finishes the sort.
//
// Groups are consecutive in key order, so they change little: each group of a segment is sorted by itself, and the
// group comes before the value in the order of the buckets and in the keys of the runs.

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

// sortByCount gives the pairs of each group of p, which is in key order, highest value first and ties in key order.
// It reads p once, and may leave out pairs that cannot be among the top of their group.
func sortByCount(ctx context.Context, p Parts, r Ranking, scratch *Runs, l Limits) (Parts, error) {
	gathering := l.share(1, 4)
	workers := gathering.workersFor(gathererSegments * minSegment)
	size := min(max(gathering.Memory/int64(workers*gathererSegments), minSegment), maxSegment)
	sorting := &sorter{ctx: ctx, scratch: scratch, writing: l.share(1, 4), ranking: r}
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
		return newRanked(sorting.segments, r), nil
	}
	if err := sorting.spill(); err != nil {
		return nil, err
	}
	all, err := mergeAll(ctx, sorting.runs, keyRange{}, nil, scratch, l)
	if err != nil {
		return nil, err
	}
	return Transform(all, func() func([]Pair) []Pair { return r.stripRanks }), nil
}

// segment is some consecutive pairs of the input, as buckets of equal value, highest first.
type segment struct {
	part, serial int // its place in the input
	firstGroup   int // counted over all segments, once they are in order
	records      []byte
	buckets      []bucket
	longest      int // key, if it is longer than longKey
}

type bucket struct {
	value int64
	group int32 // counted from the first of the segment
	end   int32 // in records
}

// start is where a bucket begins in records.
func (s *segment) start(bucket int) int32 {
	if bucket == 0 {
		return 0
	}
	return s.buckets[bucket-1].end
}

// firstKey is that of a bucket, which is stored whole.
func (s *segment) firstKey(bucket int) []byte {
	var r record
	r.parse(s.records, int(s.start(bucket)))
	return s.records[r.start:r.end]
}

func (s *segment) lastGroup() int { return s.firstGroup + int(s.buckets[len(s.buckets)-1].group) }

func (s *segment) memory() int64 { return int64(cap(s.records) + 16*cap(s.buckets) + 128) }

// sorter holds the segments of all workers.
type sorter struct {
	ctx     context.Context
	scratch *Runs
	writing Limits
	limit   int64
	ranking Ranking
	floor   atomic.Int64 // without groups, at least Top pairs have this value or more

	mu       sync.Mutex
	segments []segment
	held     int64
	runs     []run
	counts   histogram
}

// histogram counts pairs by value. Its last bucket is for all larger values, and negative ones have none.
type histogram [smallValues + 1]int64

// add takes a segment, first spilling the others if it would not fit. Other workers then wait; the spill uses their cores.
func (s *sorter) add(next segment, counts *histogram) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held+next.memory() > s.limit {
		if err := s.spill(); err != nil {
			return err
		}
	}
	s.segments, s.held = append(s.segments, next), s.held+next.memory()
	var atLeast int64
	for value := smallValues; value >= 0 && s.ranking.GroupLen == nil; value-- {
		s.counts[value] += counts[value]
		if atLeast += s.counts[value]; atLeast >= int64(s.ranking.top()) {
			s.floor.Store(int64(value))
			break
		}
	}
	return nil
}

func (s *sorter) spill() error {
	if len(s.segments) == 0 {
		return nil
	}
	sorted := newRanked(s.segments, s.ranking)
	l := s.writing
	l.Workers = l.workersFor(s.scratch.config.Codec.writerMemory() + 2*batchMemory + int64(sorted.longest))
	written, err := s.scratch.writeRun(s.ctx, Transform(sorted, s.ranking.newRankPrefixer), l)
	s.runs, s.segments, s.held = append(s.runs, written...), nil, 0
	if collect := s.scratch.config.OnGarbage; collect != nil {
		collect()
	}
	return err
}

// newRankPrefixer returns a stage that puts before each key its group, and bytes that order its value, highest first.
func (r Ranking) newRankPrefixer() func([]Pair) []Pair {
	var text []byte
	return func(pairs []Pair) []Pair {
		size := wide
		for i := range pairs {
			size += len(r.groupOf(pairs[i].Key)) + rankLen + len(pairs[i].Key)
		}
		text = slices.Grow(text[:0], size)
		for i, p := range pairs {
			start := len(text)
			if r.GroupLen != nil {
				text = appendKey(text, r.groupOf(p.Key))
			}
			text = appendKey(binary.BigEndian.AppendUint64(text, uint64(p.Value^math.MaxInt64)), p.Key)
			pairs[i].Key = text[start:]
		}
		return pairs
	}
}

func (r Ranking) stripRanks(pairs []Pair) []Pair {
	for i := range pairs {
		pairs[i].Key = pairs[i].Key[len(r.groupOf(pairs[i].Key))+rankLen:]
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
