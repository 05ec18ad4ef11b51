package mr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"

	"example.com/wordcount/mr/internal/dict"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/split"
)

// batchMapper turns a batch into keys for a combiner.
type batchMapper interface {
	Map(ctx context.Context, b *split.Batch) error
	Close()
}

// crew is the workers of one reader.
type crew struct {
	workers []worker
	// ctx ends with the first failure. A worker reports one before it lets go
	// of its batch, so that no checkpoint can take a half-counted batch for whole.
	ctx  context.Context
	fail context.CancelCauseFunc
	done chan struct{}
}

type worker struct {
	mu       sync.Mutex     // a checkpoint may drain the combiner while the worker does
	combiner *dict.Combiner // nil until the first batch
}

// mapAndCombine moves all that the reader has into the dictionary. Meanwhile it
// runs supervise, if there is one, whose error ends the work.
func (r *run) mapAndCombine(ctx context.Context, reader *split.Reader, supervise func(*crew) error) (err error) {
	c := &crew{workers: make([]worker, r.plan.workers), done: make(chan struct{})}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	defer c.fail(nil)
	var group sync.WaitGroup
	for i := range c.workers {
		group.Go(func() { r.work(c, &c.workers[i], reader) })
	}
	go func() {
		group.Wait()
		close(c.done)
	}()
	if supervise != nil {
		if err := supervise(c); err != nil {
			c.fail(err)
		}
	}
	<-c.done
	for i := range c.workers {
		if combiner := c.workers[i].combiner; combiner != nil {
			err = errors.Join(err, combiner.Close())
		}
	}
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	return err
}

func (r *run) work(c *crew, w *worker, reader *split.Reader) {
	account := r.result.budget.NewAccount(c.ctx)
	batches := reader.NewWorker(account)
	defer batches.Close()
	debug.SetPanicOnFault(true) // a mapped file can shrink
	c.guard(batches.Explain, func() error { return r.mapBatches(c.ctx, w, batches, account) })
	c.drain(w)
}

func (r *run) mapBatches(ctx context.Context, w *worker, batches *split.Worker, account *memory.Account) error {
	var mapper batchMapper
	for {
		batch, err := batches.Next(ctx)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if mapper == nil {
			w.combiner = r.result.dictionary.NewCombiner()
			mapper = r.newMapper(w.combiner, account)
			defer mapper.Close()
		}
		if err := mapper.Map(ctx, batch); err != nil {
			return err
		}
	}
}

func (r *run) newMapper(combiner *dict.Combiner, account *memory.Account) batchMapper {
	if r.job.NewMapper == nil {
		return r.keys.NewMapper(combiner, account)
	}
	r.callbacks.Lock()
	defer r.callbacks.Unlock()
	return &recordMapper{mapper: r.job.NewMapper(), out: Emitter{sink: combiner, maxKey: r.result.resources.maxKey}}
}

// drain empties a worker's combiner into the dictionary.
func (c *crew) drain(w *worker) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.combiner != nil && c.ctx.Err() == nil {
		c.guard(func(err error) error { return err }, w.combiner.Drain)
	}
}

// guard runs a step that may call the user's code or touch a mapped file, and
// fails the crew unless the step returns nil.
func (c *crew) guard(explain func(error) error, step func() error) {
	err := errors.New("a mapper or reducer ended its goroutine")
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = explain(errors.New("a mapped page could not be read from its disk, or a mapper wrote to it"))
		case error:
			err = explain(fmt.Errorf("panic: %w", cause))
		default:
			err = explain(fmt.Errorf("panic: %v", cause))
		}
		if err != nil {
			c.fail(err)
		}
	}()
	err = step()
}
