package spill

import (
	"cmp"
	"context"
	"sync/atomic"

	"example.com/wordcount/spill/group"
)

// Scan passes every batch of p to a visitor, in parallel and in no particular order.
// newVisitor is called once on each goroutine, concurrently. A panic there becomes the error.
func Scan(ctx context.Context, p Parts, workers int, newVisitor func() func([]Pair) error) error {
	var next atomic.Int64
	return parallel(ctx, readersOf(p, workers), func(ctx context.Context, _ int) error {
		visit := newVisitor()
		return eachPart(ctx, p, &next, func(r PartReader, part int) error {
			return r.Read(ctx, part, visit)
		})
	})
}

// eachPart opens a reader, and calls read for each part that it can claim by advancing next.
func eachPart(ctx context.Context, p Parts, next *atomic.Int64, read func(PartReader, int) error) (err error) {
	r := p.Open()
	defer func() { err = cmp.Or(err, r.Close()) }()
	for {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		part := int(next.Add(1) - 1)
		if part >= p.Len() {
			return nil
		}
		if err := read(r, part); err != nil {
			return err
		}
	}
}

// parallel runs work on n goroutines, and returns the first error once all have ended.
func parallel(ctx context.Context, n int, work func(ctx context.Context, worker int) error) error {
	g, ctx := group.New(ctx)
	for worker := range n {
		g.Go(func() error { return work(ctx, worker) })
	}
	return g.Wait()
}
