package spill

import (
	"cmp"
	"context"
	"errors"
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
	g := newCrew(ctx)
	for worker := range n {
		g.run(func() error { return work(g.ctx, worker) })
	}
	return g.wait()
}

// crew is a set of goroutines that stop at the first error or panic of any.
type crew struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
	failed  atomic.Bool
}

func newCrew(ctx context.Context) *crew {
	g := new(crew)
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	return g
}

func (g *crew) run(work func() error) {
	g.running.Go(func() {
		err := errGoexit
		defer func() {
			if err != nil {
				g.fail(err)
			}
		}()
		err = guarded(work)
	})
}

func (g *crew) fail(err error) {
	g.failed.Store(true)
	g.cancel(err)
}

func (g *crew) wait() error {
	g.running.Wait()
	g.cancel(nil)
	if g.failed.Load() {
		return context.Cause(g.ctx)
	}
	return nil
}

var errGoexit = errors.New("a function of the job ended its goroutine")

// guarded calls work, and turns a panic into its error.
func guarded(work func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w", value)
		default:
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	return work()
}
