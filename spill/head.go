package spill

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

// head is the first pairs of some Parts: all of the parts before the last, and some of that.
type head struct {
	all          Parts
	parts, final int
}

// headOf finds the first n pairs of p, by counting its parts in parallel until there are enough.
func headOf(ctx context.Context, p Parts, n, workers int) (head, error) {
	sizes := make([]int, p.Len())
	var next, total atomic.Int64
	err := parallel(ctx, readersOf(p, workers), func(ctx context.Context, _ int) error {
		return eachPart(ctx, p, &next, func(r PartReader, part int) error {
			err := r.Read(ctx, part, func(pairs []Pair) error {
				sizes[part] += len(pairs)
				return nil
			})
			if total.Add(int64(sizes[part])) >= int64(n) {
				next.Store(int64(p.Len()))
			}
			return err
		})
	})
	h := head{all: p}
	for part, size := range sizes {
		if size > 0 && n > 0 {
			h.parts, h.final = part+1, min(size, n)
			n -= size
		}
	}
	return h, err
}

func (h head) Len() int         { return h.parts }
func (h head) readers() int     { return readersOf(h.all, h.parts) }
func (h head) Open() PartReader { return headReader{h.all.Open(), h} }

type headReader struct {
	PartReader
	head head
}

func (r headReader) Read(ctx context.Context, part int, yield func([]Pair) error) error {
	if part < r.head.parts-1 {
		return r.PartReader.Read(ctx, part, yield)
	}
	left := r.head.final
	err := r.PartReader.Read(ctx, part, func(pairs []Pair) error {
		n := min(left, len(pairs))
		if err := yield(pairs[:n]); err != nil {
			return err
		}
		if left -= n; left == 0 {
			return errEnough
		}
		return nil
	})
	if left == 0 && errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// inOrderOf gives the pairs of h, which is the head of p by count, in the order that they have in p.
func (h head) inOrderOf(ctx context.Context, p Parts) (Parts, error) {
	if h.parts == 0 {
		return h, nil
	}
	var worst Pair
	r := h.Open()
	err := r.Read(ctx, h.parts-1, func(pairs []Pair) error {
		last := pairs[len(pairs)-1]
		worst = Pair{append(worst.Key[:0], last.Key...), last.Value}
		return nil
	})
	best := func(pairs []Pair) []Pair {
		return slices.DeleteFunc(pairs, func(p Pair) bool { return countOrder(p, worst) > 0 })
	}
	return Transform(p, func() func([]Pair) []Pair { return best }), cmp.Or(err, r.Close())
}
