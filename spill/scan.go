package spill

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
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
	defer func() { err = firstError(err, r.Close()) }()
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
	g := newGroup(ctx)
	for worker := range n {
		g.run(func() error { return work(g.ctx, worker) })
	}
	return g.wait()
}

// group is a set of goroutines that stop at the first error or panic of any.
type group struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
	failed  atomic.Bool
}

func newGroup(ctx context.Context) *group {
	g := new(group)
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	return g
}

func (g *group) run(work func() error) {
	g.running.Go(func() {
		returned := false
		defer func() {
			if !returned {
				g.fail(panicError(recover()))
			}
		}()
		if err := work(); err != nil {
			g.fail(err)
		}
		returned = true
	})
}

func (g *group) fail(err error) {
	g.failed.Store(true)
	g.cancel(err)
}

func (g *group) wait() error {
	g.running.Wait()
	g.cancel(nil)
	if g.failed.Load() {
		return context.Cause(g.ctx)
	}
	return nil
}

func panicError(value any) error {
	if err, ok := value.(error); ok {
		return fmt.Errorf("panic: %w", err)
	}
	return fmt.Errorf("panic: %v", value)
}

// firstError keeps errors to one line, which errors.Join would not.
func firstError(first, second error) error {
	if first != nil {
		return first
	}
	return second
}
