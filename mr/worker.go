package mr

import (
	"context"
	"iter"
	"runtime/debug"

	"example.com/wordcount/mr/internal/dict"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/tokenize"
	"example.com/wordcount/spill/group"
)

// A batchMapper turns a batch into keys for a combiner.
type batchMapper interface {
	Map(ctx context.Context, b *record.Batch) error
	Close()
}

// A worker maps and combines. It gets its mapper and combiner with its first batch.
type worker struct {
	account  *memory.Account
	mapper   batchMapper
	combiner *dict.Combiner
}

func (w *worker) close() error {
	if w.mapper != nil {
		w.mapper.Close()
	}
	if w.combiner == nil {
		return nil
	}
	return w.combiner.Close()
}

func (p *mapPhase) mapBatch(i int, b *record.Batch) error {
	w := &p.workers[i]
	if w.mapper == nil {
		var sink tokenize.Sink = p.combinerOf(w)
		if p.pruner != nil {
			sink = &gauge{pruner: p.pruner, ctx: p.ctx, combiner: w.combiner, next: sink}
		}
		w.mapper = p.newMapper(sink, w.account)
	}
	return w.mapper.Map(p.ctx, b)
}

func (p *mapPhase) combinerOf(w *worker) *dict.Combiner {
	if w.combiner == nil {
		w.combiner = p.result.dictionary.NewCombiner()
	}
	return w.combiner
}

// add moves pairs into the dictionary, while no worker has a batch.
func (p *mapPhase) add(pairs iter.Seq2[[]byte, int64]) error {
	out := &Emitter{sink: p.combinerOf(&p.workers[0]), maxKey: p.result.resources.maxKey}
	for key, value := range pairs {
		out.Emit(key, value)
	}
	if out.flush(); out.err != nil {
		return out.err
	}
	return p.drain()
}

func (r *run) newMapper(sink tokenize.Sink, account *memory.Account) batchMapper {
	if r.job.NewMapper == nil {
		return r.keys.NewMapper(sink, account)
	}
	r.callbacks.Lock()
	defer r.callbacks.Unlock()
	return newRecordMapper(r.job, sink, r.result.resources.maxKey)
}

// A supervisor watches over the workers until done is closed. Its error ends their work.
type supervisor func(s *schedule.Scheduler, done <-chan struct{}) error

// until returns the supervisor that only stops the work when ctx ends.
func until(ctx context.Context) supervisor {
	return func(_ *schedule.Scheduler, done <-chan struct{}) error {
		select {
		case <-done:
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}
}

// mapAndCombine runs jobs on all workers, and moves all that they count into the dictionary.
func (p *mapPhase) mapAndCombine(jobs []schedule.Job, supervise supervisor) error {
	scheduler := schedule.New(p.ctx, p.fail, p.result.budget, len(p.workers), p.set.MaxOpen())
	defer scheduler.Close()
	scheduler.Add(jobs...)
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.eachWorker(func(i int) error {
			debug.SetPanicOnFault(true) // a mapped file can shrink
			scheduler.Work(i)
			return nil
		})
	}()
	if err := supervise(scheduler, done); err != nil {
		p.fail(err)
	}
	<-done
	return p.drain()
}

// drain empties the combiners into the dictionary, while no worker has a batch.
func (p *mapPhase) drain() error {
	p.eachWorker(func(i int) error {
		if combiner := p.workers[i].combiner; combiner != nil && p.ctx.Err() == nil {
			return combiner.Drain()
		}
		return nil
	})
	return context.Cause(p.ctx)
}

func (p *mapPhase) eachWorker(work func(i int) error) {
	workers, _ := group.New(context.Background())
	for i := range p.workers {
		workers.Go(func() error { return work(i) })
	}
	if err := workers.Wait(); err != nil {
		p.fail(err)
	}
}
