package mr

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/split"
	"example.com/wordcount/spill"
)

// A dictionary may fill up in the middle of a batch, so what a spill covers has
// no name, and its run is provisional. A checkpoint is the barrier that gives it
// one: every worker finishes its batch, every combiner is drained, and the
// dictionary is committed together with the provisional runs and with ledger
// entries that say how far each file has been read.

// countIntoStore is the whole run of a job with a store. Files come first, with
// checkpoints. A stream cannot be resumed, so each is then added whole or not at all.
func (r *run) countIntoStore(ctx context.Context) error {
	if err := checkSettings(r.job.Store, r.runs.Settings(), r.job.settings()); err != nil {
		return err
	}
	files, streams := split.Partition(r.job.Sources)
	var spilled bool
	var err error
	if len(files) > 0 || r.job.Input.FilesFrom != "" || len(streams) == 0 {
		spilled, err = r.addToStore(ctx, files, false, len(streams) == 0)
	}
	for i := 0; i < len(streams) && err == nil; i++ {
		spilled, err = r.addToStore(ctx, streams[i:i+1], true, i == len(streams)-1)
	}
	if err != nil {
		return err
	}
	r.result.finished = r.runs.Finished()
	if err := r.result.endMapPhase(spilled); err != nil {
		return err
	}
	return r.result.compact(ctx, r.runs)
}

// addToStore counts and commits sources. After the last ones, it reports whether
// the store holds more than the dictionary does.
func (r *run) addToStore(ctx context.Context, sources []input.Source, stream, last bool) (spilled bool, err error) {
	options := r.job.Input
	var supervise func(*crew) error
	work := ctx
	if stream {
		options.FilesFrom = ""
	} else {
		work = context.WithoutCancel(ctx) // the supervisor stops the work, after a checkpoint
	}
	reader, err := r.split(work, sources, options)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	if !stream {
		supervise = func(c *crew) error { return r.checkpointUntilDone(ctx, c, reader) }
	}
	if err := r.mapAndCombine(work, reader, supervise); err != nil {
		return false, err
	}

	if r.job.BeforeCommit != nil {
		if err := r.job.BeforeCommit(ctx); err != nil && stream {
			return false, err
		} else if err != nil { // counts of files stay good, but their list may have been cut short
			return false, cmp.Or(r.result.dictionary.Empty(func(p spill.Parts) error { return r.commit(ctx, p, reader, false) }), err)
		}
	}
	dictionary := r.result.dictionary
	if last {
		if err := dictionary.Seal(); err != nil {
			return false, err
		}
	}
	if stream && reader.Duplicate() {
		if err := errors.Join(dictionary.Empty(nil), r.runs.Rollback()); err != nil {
			return false, err
		}
	}
	if last && r.fits() {
		return false, r.commit(ctx, dictionary.Sorted(nil), reader, true)
	}
	return true, dictionary.Empty(func(p spill.Parts) error { return r.commit(ctx, p, reader, last) })
}

// checkpointUntilDone checkpoints after each spill, at each interval and at an interrupt.
func (r *run) checkpointUntilDone(ctx context.Context, c *crew, reader *split.Reader) error {
	interval := cmp.Or(r.job.Checkpoint, time.Minute)
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for {
		select {
		case <-c.done:
			return nil
		case <-ctx.Done():
		case <-timer.C:
		case <-r.spilled:
		case <-reader.Backlog():
		}
		reader.Pause()
		interrupted := context.Cause(ctx)
		if err := cmp.Or(r.checkpoint(c, reader), interrupted); err != nil {
			return err
		}
		reader.Resume()
		timer.Reset(interval)
	}
}

// checkpoint commits all that a paused reader has handed out.
func (r *run) checkpoint(c *crew, reader *split.Reader) error {
	var group sync.WaitGroup
	for i := range c.workers {
		group.Go(func() { c.drain(&c.workers[i]) })
	}
	group.Wait()
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	return r.result.dictionary.Empty(func(p spill.Parts) error { return r.commit(c.ctx, p, reader, false) })
}

// commit is not interrupted, because what it saves is already counted.
func (r *run) commit(ctx context.Context, pairs spill.Parts, reader *split.Reader, last bool) error {
	defer r.result.monitor.during(PhaseSpill)()
	select {
	case <-r.spilled:
	default:
	}
	covered, err := reader.Covered()
	if err != nil {
		return err
	}
	_, partial := reader.Partial()
	checkpoint := spill.Checkpoint{Settings: r.job.settings(), Finished: last && !partial, Ledger: covered}
	return r.runs.Commit(context.WithoutCancel(ctx), pairs, checkpoint, r.plan.spill)
}
