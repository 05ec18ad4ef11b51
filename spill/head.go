package spill

// A group may go on over many parts, and parts are read in any order. So a first pass counts the pairs of the
// last group of each part, which tells each reader how many of its first group came before it.

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"sort"
	"sync/atomic"
)

// heads is the first pairs of each group of some Parts.
type heads struct {
	all     Parts
	ranking Ranking
	parts   []headPart // those of all that have any
}

type headPart struct {
	index int
	start groupCount // of the first group, before this part
}

// groupCount is how many pairs of a group have gone by. A digest stands for the name, which may be megabytes long.
type groupCount struct {
	group [sha256.Size]byte
	pairs int
}

// advance passes over pairs, which are not empty. It returns how many of their first group had gone by.
func (c *groupCount) advance(pairs []Pair, r Ranking) (before int) {
	if sha256.Sum256(r.groupOf(pairs[0].Key)) == c.group {
		before = c.pairs
	}
	last := r.groupOf(pairs[len(pairs)-1].Key)
	from := sort.Search(len(pairs), func(i int) bool { return bytes.HasPrefix(pairs[i].Key, last) })
	if *c = (groupCount{sha256.Sum256(last), len(pairs) - from}); from == 0 {
		c.pairs += before
	}
	return before
}

// headsOf finds the first r.Top pairs of each group of p. Without groups, it stops counting when it has enough.
func headsOf(ctx context.Context, p Parts, r Ranking, workers int) (heads, error) {
	edges := make([]struct{ first, last groupCount }, p.Len())
	var next, total atomic.Int64
	err := parallel(ctx, readersOf(p, workers), func(ctx context.Context, _ int) error {
		return eachPart(ctx, p, &next, func(reader PartReader, part int) error {
			e := &edges[part]
			err := reader.Read(ctx, part, func(pairs []Pair) error {
				if len(pairs) > 0 {
					if e.last.pairs == 0 {
						e.first.group = sha256.Sum256(r.groupOf(pairs[0].Key))
					}
					e.last.advance(pairs, r)
				}
				return nil
			})
			if r.GroupLen == nil && total.Add(int64(e.last.pairs)) >= int64(r.top()) {
				next.Store(int64(p.Len()))
			}
			return err
		})
	})
	h := heads{all: p, ranking: r}
	var carried groupCount
	for part, e := range edges {
		if e.last.pairs == 0 {
			continue
		}
		if e.first.group == carried.group {
			e.first = carried
		}
		oneGroup := e.first.group == e.last.group
		if carried = e.last; oneGroup {
			carried.pairs += e.first.pairs
		}
		if !oneGroup || e.first.pairs < r.top() {
			h.parts = append(h.parts, headPart{part, e.first})
		}
	}
	return h, err
}

func (h heads) Len() int         { return len(h.parts) }
func (h heads) readers() int     { return readersOf(h.all, h.Len()) }
func (h heads) Open() PartReader { return headsReader{h.all.Open(), h} }

type headsReader struct {
	PartReader
	heads heads
}

func (r headsReader) Read(ctx context.Context, part int, yield func([]Pair) error) error {
	ranking, count := r.heads.ranking, r.heads.parts[part].start
	return r.PartReader.Read(ctx, r.heads.parts[part].index, func(pairs []Pair) error {
		if len(pairs) == 0 {
			return nil
		}
		kept, group, seen := pairs[:0], ranking.groupOf(pairs[0].Key), count.advance(pairs, ranking)
		for _, p := range pairs {
			if !bytes.HasPrefix(p.Key, group) {
				group, seen = ranking.groupOf(p.Key), 0
			}
			if seen++; seen <= ranking.top() {
				kept = append(kept, p)
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return yield(kept)
	})
}

// inOrderOf gives the pairs of h, which is the head of p by count and has no groups, in the order that they have in p.
func (h heads) inOrderOf(ctx context.Context, p Parts) (Parts, error) {
	if h.Len() == 0 {
		return h, nil
	}
	var worst Pair
	r := h.Open()
	err := r.Read(ctx, h.Len()-1, func(pairs []Pair) error {
		last := pairs[len(pairs)-1]
		worst = Pair{append(worst.Key[:0], last.Key...), last.Value}
		return nil
	})
	best := func(pairs []Pair) []Pair {
		return slices.DeleteFunc(pairs, func(p Pair) bool { return countOrder(p, worst) > 0 })
	}
	return Transform(p, func() func([]Pair) []Pair { return best }), cmp.Or(err, r.Close())
}
