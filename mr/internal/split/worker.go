package split

import (
	"context"
	"errors"
	"io"

	"example.com/wordcount/mr/internal/memory"
)

// stepsPerClaim bounds the work between two chances to pause.
const stepsPerClaim = 8

// A Worker takes batches from a Reader, on one goroutine.
type Worker struct {
	reader *Reader
	batch  Batch
	source string
	file   *file // of the last span that it took from
	buffer buffer
	fields *fieldReader // nil without a Field

	task  *task // claimed
	last  *task
	found []item // by the task's steps, for the schedule
	out   bool   // guarded by the schedule's lock
	// pinned says that the worker keeps its task until the end of a file, or of a long line.
	pinned     bool
	insideLine bool // under PinLines, the batch ends inside a line

	// What must follow a step once the claim is over, and what the batch keeps alive.
	part    *part
	extent  extent
	extract bool

	watched context.Context
	unwatch func() bool
}

// NewWorker returns a worker that charges oversize records to account.
func (r *Reader) NewWorker(account *memory.Account) *Worker {
	w := &Worker{reader: r, buffer: buffer{reader: r, account: account}}
	if r.config.Options.Field != "" {
		w.fields = newFieldReader(r, account)
	}
	return w
}

// Explain names the file that the worker was at when it panicked. Touching a
// mapped file that has shrunk is such a panic, and is reported as what it is.
func (w *Worker) Explain(cause error) error {
	if f := w.file; f != nil && f.mapping != nil && f.mapping.shrank(f.handle) {
		return located(f.item.Path, nowhere, errShrank)
	}
	return located(w.source, nowhere, cause)
}

// Next finishes the previous batch and returns another, or io.EOF when all are
// handed out. An error, or the end of ctx, stops every worker of the Reader.
func (w *Worker) Next(ctx context.Context) (*Batch, error) {
	r := w.reader
	w.watch(ctx)
	for {
		ready, err := w.try()
		if ready && err == nil {
			return &w.batch, nil
		}
		if err == io.EOF {
			if err = r.checkChoices(); err == nil {
				return nil, io.EOF
			}
		}
		if err != nil {
			// A step that is cancelled has handed out nothing, so the ledger still holds.
			if r.ctx.Err() == nil || ready {
				_ = r.fail(err)
			}
			w.stop()
			return nil, context.Cause(r.ctx)
		}
	}
}

// Close finishes the last batch.
func (w *Worker) Close() {
	w.stop()
	if w.unwatch != nil {
		w.unwatch()
	}
}

func (w *Worker) stop() {
	r := w.reader
	if w.task != nil { // pinned, or a panic has cut a step short
		_ = r.fail(located(w.source, nowhere, errors.New("reading stopped inside the file")))
		w.release()
	}
	if err := w.finish(); err != nil {
		_ = r.fail(err)
	}
	r.schedule.checkIn(w)
}

func (w *Worker) watch(ctx context.Context) {
	cancel := w.reader.cancel
	if ctx.Err() != nil {
		cancel(context.Cause(ctx))
	} else if w.watched == nil || ctx.Done() != w.watched.Done() {
		if w.unwatch != nil {
			w.unwatch()
		}
		w.watched, w.unwatch = ctx, context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })
	}
}

// try makes one claim. An error that comes with ready has lost input that the ledger names.
func (w *Worker) try() (ready bool, err error) {
	r := w.reader
	if err := w.finish(); err != nil {
		return true, err
	}
	if w.task == nil {
		if w.task, err = r.schedule.claim(w); err != nil {
			return false, err
		}
	} else if r.ctx.Err() != nil {
		return true, context.Cause(r.ctx)
	}
	ready, err = w.advance()
	if ready {
		w.pinned = !w.batch.Last && (r.config.WholeFiles || w.insideLine)
	}
	if !w.pinned {
		if err != nil && r.ctx.Err() == nil {
			_ = r.fail(err) // before another worker can step past it
		}
		w.release()
	}
	if !ready || err != nil {
		return ready, err
	}
	return w.complete()
}

// advance steps the claimed task until it has a batch, or others should have a turn.
func (w *Worker) advance() (ready bool, err error) {
	w.task.hungry = false
	for range stepsPerClaim {
		ready, err = w.task.top().step(w)
		t := w.task // a step may have swapped it for a child
		switch {
		case errors.Is(err, errHungry):
			t.hungry = true
			return false, nil
		case err == io.EOF:
			err = t.pop()
		case err != nil:
			ready, err = w.abandon(err)
		}
		if ready || err != nil || len(t.stack) == 0 || t.role() == listing {
			break
		}
	}
	return ready, err
}

// abandon gives up the current cursor after an error, if SkipBad allows.
func (w *Worker) abandon(cause error) (ready bool, err error) {
	r, t := w.reader, w.task
	if r.ctx.Err() != nil {
		return false, context.Cause(r.ctx) // not the input's fault
	}
	if err := r.tolerate(cause); err != nil {
		return false, err
	}
	t.file.damaged.Store(true)
	if w.pinned {
		w.batch = Batch{Source: w.source, Last: true}
	}
	return w.pinned, t.pop()
}

// spawn starts a task for a member or row group, and goes on with that one.
func (w *Worker) spawn(o origin, c cursor) {
	child := &task{file: o.file, hold: o.within.acquire(), stack: []cursor{c}, child: true}
	w.reader.schedule.swap(w.task, child)
	w.task = child
}

func (w *Worker) release() {
	w.reader.schedule.release(w.task, w.found)
	clear(w.found)
	w.task, w.last, w.found, w.pinned = nil, w.task, w.found[:0], false
}

// complete does what needs no claim, so that it runs in parallel for one file.
func (w *Worker) complete() (ready bool, err error) {
	if w.extent.span != nil {
		if err := w.extent.fetch(w); err != nil {
			return true, err
		}
	}
	if w.extract {
		if err := w.fields.extract(&w.batch, w.part); err != nil {
			return true, err
		}
	}
	for i := range w.batch.Ends {
		w.batch.Rows = append(w.batch.Rows, uint32(i))
	}
	config := &w.reader.config
	return len(w.batch.Text) > 0 || config.WholeFiles || config.PinLines, nil
}

// finish gives back what the previous batch held.
func (w *Worker) finish() error {
	w.batch, w.extract = Batch{}, false
	if w.extent.span != nil {
		w.extent.drop()
		w.extent = extent{}
	}
	w.buffer.reset()
	if w.fields != nil {
		w.fields.reset()
	}
	p := w.part
	if p == nil {
		return nil
	}
	w.part = nil
	return p.release()
}
