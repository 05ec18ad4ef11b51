package spill

// A small top is kept in memory as the pairs go by, in any order: see Leaders. A large one, or one for each of many
// groups, is a sort by count that leaves out what it can, of which only the first pairs of each group are read.

import (
	"context"
	"math"
)

// maxLeaders is the largest top that is kept in memory.
const maxLeaders = 1 << 14

// A Ranking selects or orders pairs by value, highest first. Ties go to the lower key.
type Ranking struct {
	// Top, if positive, keeps that many pairs of each group.
	Top int
	// ByCount orders each group by value. Otherwise it is in key order.
	ByCount bool
	// GroupLen gives the length of the prefix that names the group of a key. No such prefix may start with
	// another. If it is nil, all keys are one group.
	GroupLen func(key []byte) int
}

// NeedsOrder reports whether Rank must be given the pairs in key order.
func (r Ranking) NeedsOrder() bool { return r.Top <= 0 || r.Top > maxLeaders || r.GroupLen != nil }

func (r Ranking) top() int {
	if r.Top <= 0 {
		return math.MaxInt
	}
	return r.Top
}

func (r Ranking) groupOf(key []byte) []byte {
	if r.GroupLen == nil {
		return nil
	}
	return key[:r.GroupLen(key)]
}

// Rank ranks the pairs of p, and uses scratch for what does not fit in memory. The result may read p again.
func Rank(ctx context.Context, p Parts, r Ranking, scratch *Runs, l Limits) (_ Parts, err error) {
	if !r.NeedsOrder() {
		long := &keySorter{ctx: ctx, scratch: scratch, limits: l.share(1, 4)}
		best := &Leaders{n: r.Top, maxKey: math.MaxInt, memory: long.limits.Memory, spill: long.writeRun}
		if err := Scan(ctx, p, l.Workers, func() func([]Pair) error { return best.add }); err != nil {
			return nil, err
		}
		if len(long.runs) == 0 && r.ByCount {
			return listed(best.Pairs()), nil
		}
		l = l.share(1, 2)
		if p, err = long.finish(best.Pairs(), l); err != nil || len(long.runs) == 0 {
			return p, err
		}
		// The keys were too long for memory, but now all that matter are on disk in key order.
	}
	sortAgain := r.GroupLen != nil && !r.ByCount
	if sortAgain {
		l = l.share(1, 2)
	}
	sorted, err := sortByCount(ctx, p, r, scratch, l)
	if err != nil || r.Top <= 0 && r.ByCount {
		return sorted, err
	}
	best, err := headsOf(ctx, sorted, r, l.Workers)
	switch {
	case err != nil || r.ByCount:
		return best, err
	case sortAgain:
		return sortByKey(ctx, best, scratch, l)
	}
	return best.inOrderOf(ctx, p)
}

// listed is the Parts of a slice.
type listed []Pair

func (l listed) Len() int         { return (len(l) + batchPairs - 1) / batchPairs }
func (l listed) Open() PartReader { return &listedReader{all: l} }

type listedReader struct{ all, batch []Pair }

func (r *listedReader) Read(_ context.Context, part int, yield func([]Pair) error) error {
	r.batch = append(r.batch[:0], r.all[part*batchPairs:min((part+1)*batchPairs, len(r.all))]...)
	return yield(r.batch)
}

func (r *listedReader) Close() error { return nil }
