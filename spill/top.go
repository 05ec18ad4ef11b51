package spill

// For a small n, Top keeps candidates, and whenever it has 2n cuts them back to the best n. The worst of those is a
// bar that workers read without a lock, and nearly every later pair fails it on its value alone.
// For a large n, it sorts by count what is above a rising floor, and takes the head of that.

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// MaxUnsortedTop is the largest n for which Top takes pairs in any order.
const MaxUnsortedTop = 1 << 14

// Top gives the n pairs of p with the highest values, where ties go to the lower key; in that order if byCount, else
// in key order. For an n above MaxUnsortedTop, p must be in key order, and without byCount the result reads it again.
func Top(ctx context.Context, p Parts, n int, byCount bool, scratch *Runs, l Limits) (Parts, error) {
	if n <= 0 {
		return listed(nil), nil
	}
	if n <= MaxUnsortedTop {
		c := &candidates{ctx: ctx, n: n, scratch: scratch, limits: l.share(1, 4)}
		if err := Scan(ctx, p, l.Workers, func() func([]Pair) error { return c.add }); err != nil {
			return nil, err
		}
		if c.cut(); len(c.runs) == 0 {
			if !byCount {
				slices.SortFunc(c.pairs, keyOrder)
			}
			return listed(c.pairs), nil
		}
		// The keys were too long for memory, but now all that matter are on disk in key order.
		err := c.spill()
		if l = l.share(1, 2); err == nil {
			p, err = mergeAll(ctx, c.runs, keyRange{}, nil, scratch, l)
		}
		if err != nil {
			return nil, err
		}
	}
	sorted, err := rank(ctx, p, int64(n), scratch, l)
	if err != nil {
		return nil, err
	}
	best, err := headOf(ctx, sorted, n, l.Workers)
	if err != nil || byCount {
		return best, err
	}
	return best.inOrderOf(ctx, p)
}

func countOrder(a, b Pair) int {
	if a.Value != b.Value {
		return cmp.Compare(b.Value, a.Value)
	}
	return keyOrder(a, b)
}

// candidates holds every pair seen so far that may be among the best n.
type candidates struct {
	ctx     context.Context
	n       int
	scratch *Runs
	limits  Limits
	bar     atomic.Pointer[Pair] // n pairs are at least as good; its key is only a label

	mu    sync.Mutex
	pairs []Pair
	held  int64
	runs  []run
}

func (c *candidates) add(pairs []Pair) error {
	if bar := c.bar.Load(); bar != nil {
		passed := pairs[:0]
		for i := range pairs {
			if p := &pairs[i]; p.Value > bar.Value || p.Value == bar.Value && bytes.Compare(label(p.Key), bar.Key) <= 0 {
				passed = append(passed, *p)
			}
		}
		if pairs = passed; len(pairs) == 0 {
			return nil
		}
	}
	if len(pairs) > 2*c.n { // rising values pass every bar, and this work is not under the lock
		slices.SortFunc(pairs, countOrder)
		pairs = pairs[:c.n]
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range pairs {
		c.pairs = append(c.pairs, Pair{bytes.Clone(p.Key), p.Value})
		c.held += int64(len(p.Key)) + pairMemory
		if len(c.pairs) < 2*c.n && c.held <= c.limits.Memory {
			continue
		}
		if c.cut(); c.held > c.limits.Memory/4*3 {
			if err := c.spill(); err != nil {
				return err
			}
		}
	}
	if len(c.pairs) >= c.n && c.bar.Load() == nil {
		c.cut()
	}
	return nil
}

// cut sorts the candidates by count and keeps the best n.
func (c *candidates) cut() {
	slices.SortFunc(c.pairs, countOrder)
	if len(c.pairs) < c.n {
		return
	}
	for _, p := range c.pairs[c.n:] {
		c.held -= int64(len(p.Key)) + pairMemory
	}
	c.pairs = slices.Delete(c.pairs, c.n, len(c.pairs))
	worst := c.pairs[c.n-1]
	c.bar.Store(&Pair{bytes.Clone(label(worst.Key)), worst.Value})
}

func (c *candidates) spill() error {
	slices.SortFunc(c.pairs, keyOrder)
	written, err := c.scratch.writeRun(c.ctx, listed(c.pairs), c.limits)
	c.runs, c.pairs, c.held = append(c.runs, written...), nil, 0
	return err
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
