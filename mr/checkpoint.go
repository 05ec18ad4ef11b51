package mr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/resume"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/tokens"
	"example.com/wordcount/spill"
)

// The dictionary may fill up in the middle of a batch, and nothing can then say
// which input a spill covers. So its run is provisional until the next checkpoint:
// every worker finishes its batch, every combiner is drained, and the dictionary
// is committed together with the provisional runs and with the ledger, which says
// how far each file has been read.

// A storePhase is the map phase of a job with a store.
type storePhase struct {
	*mapPhase
	ledger  *resume.Ledger
	commits int
}

// countIntoStore is the whole run of a job with a store.
func (r *run) countIntoStore(ctx context.Context) error {
	// An empty store that is not finished accepts new settings.
	if isEmpty, err := resume.IsEmpty(r.runs); err != nil {
		return err
	} else if !isEmpty || r.runs.Len() > 0 || r.runs.Finished() {
		if err := checkSettings(r.job.Store, r.runs.Settings(), r.job.settings()); err != nil {
			return err
		}
	}
	phase, err := r.newMapPhase(ctx)
	if err != nil {
		return err
	}
	spilled, err := (&storePhase{mapPhase: phase}).count(ctx)
	if err = cmp.Or(err, phase.close()); err != nil {
		return err
	}
	r.result.finished = r.runs.Finished()
	if err := r.result.endMapPhase(spilled); err != nil {
		return err
	}
	return r.result.compact(ctx, r.runs)
}

// count adds the files, with checkpoints, and then each stream, which cannot be
// resumed, whole or not at all. It reports whether the store holds more than the dictionary does.
func (p *storePhase) count(ctx context.Context) (spilled bool, err error) {
	keys := &p.job.Tokens
	p.ledger, err = resume.Open(resume.Config{
		Store: p.runs, Set: p.set, Budget: p.result.budget, Units: p.units,
		SpansFiles: keys.Record == tokens.File || keys.HoldsLineEnds(),
	})
	if err != nil {
		return false, fmt.Errorf("%q: %w", p.job.Store, err)
	}
	defer func() {
		if failure := p.ledger.Close(); failure != nil {
			err = errors.Join(err, failure)
		}
	}()

	hasFiles := len(p.set.Paths) > 0 || p.job.Input.FilesFrom != ""
	if hasFiles {
		// From here on the store is unfinished, even if the process is killed. Only a
		// run that is refused before it has added anything leaves it as it was.
		before := spill.Checkpoint{Settings: p.job.settings(), Finished: p.runs.Finished()}
		wasIdle := p.ledger.Unfinished() == ""
		if err := p.commit(nil, false); err != nil {
			return false, err
		}
		defer func() {
			// After a change a shard stays unfinished, since another shard may have counted the changed file as new.
			isRefused := err != nil && !source.IsBad(err) && ctx.Err() == nil && (p.job.Input.Shards <= 1 || !errors.Is(err, input.ErrChanged))
			if isRefused && wasIdle && p.commits == 1 && p.runs.Rollback() == nil {
				_ = p.runs.Commit(ctx, nil, before, p.plan.spill) // if that fails, the store only seems unfinished
			}
		}()
		if err := p.addFiles(ctx); err != nil {
			return false, err
		}
	}
	for i, stream := range p.set.Streams {
		if i > 0 || hasFiles { // so that dropping this stream's counts loses no others
			if err := p.checkpoint(); err != nil {
				return false, err
			}
		}
		if err := p.addStream(ctx, stream); err != nil {
			return false, err
		}
	}
	if err := p.check(); err != nil {
		return false, err
	}
	if err := p.addZeros(); err != nil {
		return false, err
	}

	dictionary := p.result.dictionary
	if err := dictionary.Seal(); err != nil {
		return false, err
	}
	if spilled = !p.fits(); spilled {
		err = dictionary.Empty(func(pairs spill.Parts) error { return p.commit(pairs, true) })
	} else {
		err = p.commit(dictionary.Sorted(nil), true)
	}
	if err == nil {
		p.note()
	}
	return spilled, err
}

func (p *storePhase) addFiles(ctx context.Context) error {
	err := p.mapAndCombine(p.set.List(p.ledger.Read), p.checkpointUntil(ctx))
	if deferred, needsCheckpoint := p.ledger.Deferred(); err == nil && len(deferred) > 0 {
		if needsCheckpoint {
			err = p.checkpoint()
		}
		if err == nil {
			err = p.mapAndCombine(deferred, p.checkpointUntil(ctx))
		}
	}
	if err != nil {
		return err
	}
	if err := p.confirmEnd(ctx); err != nil { // the counts are good, but a list of files may have been cut short
		return cmp.Or(p.checkpoint(), err)
	}
	return nil
}

func (p *storePhase) addStream(ctx context.Context, f *source.File) error {
	stream := p.ledger.Watch(f)
	if err := p.mapAndCombine([]schedule.Job{f.Job(p.readFile)}, until(ctx)); err != nil {
		return err
	}
	if err := p.confirmEnd(ctx); err != nil {
		return err
	}
	if keep, err := stream.End(); keep || err != nil {
		return err
	}
	return errors.Join(p.result.dictionary.Empty(nil), p.runs.Rollback())
}

func (p *storePhase) confirmEnd(ctx context.Context) error {
	if p.job.BeforeCommit == nil {
		return nil
	}
	return p.job.BeforeCommit(ctx)
}

// checkpointUntil returns the supervisor that checkpoints after each spill, at each interval and when ctx ends.
func (p *storePhase) checkpointUntil(ctx context.Context) supervisor {
	return func(scheduler *schedule.Scheduler, done <-chan struct{}) error {
		for {
			select {
			case <-done:
				return nil
			case <-ctx.Done():
			case <-time.After(cmp.Or(p.job.Checkpoint, time.Minute)):
			case <-p.spilled:
			case <-p.ledger.Backlog():
			}
			scheduler.Pause()
			interrupted := context.Cause(ctx)
			if err := cmp.Or(p.checkpoint(), interrupted); err != nil {
				return err
			}
			scheduler.Resume()
		}
	}
}

// checkpoint commits all that has been handed to the workers. None of them may be running.
func (p *storePhase) checkpoint() error {
	if err := p.drain(); err != nil {
		return err
	}
	return p.result.dictionary.Empty(func(pairs spill.Parts) error { return p.commit(pairs, false) })
}

// commit is not interrupted, because what it saves is already counted.
func (p *storePhase) commit(pairs spill.Parts, last bool) error {
	defer p.result.monitor.during(PhaseSpill)()
	select {
	case <-p.spilled:
	default:
	}
	p.commits++
	checkpoint := p.ledger.Checkpoint(last)
	checkpoint.Settings = p.job.settings()
	return p.runs.Commit(context.WithoutCancel(p.ctx), pairs, checkpoint, p.plan.spill)
}

func (p *storePhase) note() {
	p.mapPhase.note()
	switch inputs, size := p.ledger.Passed.Load(), p.ledger.PassedBytes.Load(); {
	case inputs == 1:
		p.say(fmt.Sprintf("passed over %d bytes of 1 input, which the store had counted", size))
	case inputs > 1:
		p.say(fmt.Sprintf("passed over %d bytes of %d inputs, which the store had counted", size, inputs))
	}
	p.result.waitsFor = p.ledger.Unfinished()
}
