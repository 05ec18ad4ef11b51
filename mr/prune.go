package mr

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/sieve"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/spill"
)

// A job with a Want starts as any other, but sets some memory aside. When the
// dictionary is full, or is plainly going to be, a sieve moves into that memory
// and takes the place of spilling. Package sieve has the method.

// sieveShare of the dictionary's memory is set aside from the start.
const sieveShare = 8

// ErrChangedBetweenPasses says that a job with a Want read its input again, and found other keys.
var ErrChangedBetweenPasses = errors.New("the input has changed between two passes; count a copy that stays as it is, or pipe it in")

// errAbandoned ends a pass that cannot give the answer.
var errAbandoned = errors.New("the pass was abandoned")

// A fullPolicy says what becomes of a full dictionary.
type fullPolicy int

const (
	startSieve fullPolicy = iota
	absorbPairs
	abandonPass
	spillPairs
)

// A pruner runs the passes of a job with a Want.
type pruner struct {
	*run
	want  Want
	began time.Time
	room  int64 // for the dictionary and the sieve
	set   *source.Set
	sieve atomic.Pointer[sieve.Sieve]

	// The mappers have made so many keys. The lengths of some were sampled.
	keys, samples, sampledBytes atomic.Int64

	judging sync.Mutex // held by the worker that judges the pass; it guards the next two
	aside   int64      // charged for the sieve
	drained float64    // the size of the dictionary when a combiner was last drained

	mu        sync.Mutex // is never held while the budget changes, since that may empty the dictionary
	whenFull  fullPolicy
	memory    int64  // for a sieve that starts now
	hasStream bool   // some input can be read only once
	suspect   string // a file that was written after the job began
}

// newPruner returns nil if the job must keep every key.
func (r *run) newPruner() *pruner {
	j, room := &r.job, min(r.result.resources.pool.Free(), r.dictionaryLimit)
	want := Want{max(j.Want.Top, 0), max(j.Want.Min, 0)}
	// A command's output may differ from run to run, and fetching it again may cost money.
	if want.Top == 0 && want.Min < 2 || j.Store != "" || j.Reduce != nil || j.Input.Pre != "" || r.only != nil ||
		int64(want.Top) > room/256 || room < 512<<10 {
		return nil
	}
	return &pruner{run: r, want: want, began: time.Now(), room: room}
}

// mapWanted leaves at least the wanted keys in the dictionary and its runs.
func (p *pruner) mapWanted(ctx context.Context) error {
	err := p.mapAll(ctx, p.endFirstPass)
	if s := p.sieve.Load(); s != nil {
		if err == nil {
			err = p.prove(ctx, s)
		}
		s.Close()
	}
	// What was set aside must never be the reason why a decoder or a record does not fit.
	_, isTooLarge := errors.AsType[*MemoryError](err)
	mustRecount := errors.Is(err, errAbandoned) || isTooLarge && p.aside > 0 && !p.hasStream && p.runs.Len() == 0
	p.setAside(0)
	if p.pruner = nil; mustRecount {
		return p.mapAgain(ctx, nil)
	}
	return err
}

// prove reads the input as often as the proof takes, at most twice more.
func (p *pruner) prove(ctx context.Context, s *sieve.Sieve) error {
	endPass := func(phase *mapPhase) error {
		if !s.EndPass() {
			return p.changed()
		}
		return phase.add(s.Candidates())
	}
	p.setAside(s.Size())
	isProven, err := s.Proves(ctx, p.result.dictionary.Unsorted())
	if err == nil && !isProven && s.Guess(p.room-s.Size()) {
		if err = p.mapAgain(ctx, endPass); err == nil {
			isProven, err = s.Proves(ctx, p.result.dictionary.Unsorted())
		} else if errors.Is(err, errAbandoned) {
			err = nil
		}
	}
	if err == nil && !isProven {
		s.Settle()
		p.setAside(s.Size())
		p.whenFull = spillPairs
		err = p.mapAgain(ctx, endPass)
	}
	if err == nil && !s.KeepsAll() {
		p.result.proven = p.want
		p.result.monitor.total.Store(s.Total())
	}
	return err
}

// endFirstPass leaves only the candidates in the dictionary, if a sieve has started. From now on none does.
func (p *pruner) endFirstPass(phase *mapPhase) error {
	p.mu.Lock()
	s := p.sieve.Load()
	if s == nil {
		p.whenFull = spillPairs
	}
	p.mu.Unlock()
	if s == nil {
		return nil
	}
	err := p.result.dictionary.Empty(func(pairs spill.Parts) error { return s.Absorb(phase.ctx, pairs) })
	if err != nil {
		return err
	}
	s.EndPass()
	p.mu.Lock()
	p.whenFull = abandonPass
	p.mu.Unlock()
	return phase.add(s.Candidates())
}

// mapAgain reads the input into a new dictionary.
func (r *run) mapAgain(ctx context.Context, end func(*mapPhase) error) error {
	for _, named := range r.job.Sources {
		if file, ok := named.Reader.(*os.File); ok { // a regular one, which the first pass found at its start
			if _, err := file.Seek(0, io.SeekStart); err != nil {
				return err
			}
		}
	}
	old := r.result.dictionary
	r.result.dictionary = nil
	if err := old.Close(); err != nil {
		return err
	}
	r.result.budget.Trim()
	if err := r.newDictionary(ctx); err != nil {
		return err
	}
	return r.mapAll(ctx, end)
}

func (p *pruner) changed() error {
	if p.suspect == "" {
		return ErrChangedBetweenPasses
	}
	return source.Fatal(p.suspect, input.NoOffset, ErrChangedBetweenPasses)
}

func (p *pruner) setAside(n int64) {
	p.aside = n
	p.result.budget.Plan(p.plan.fixed + n)
}

func (p *pruner) policy() fullPolicy {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.whenFull
}

// begin prepares a pass over set.
func (p *pruner) begin(set *source.Set) {
	if p.set != nil {
		return
	}
	if p.set, p.hasStream = set, !set.Repeatable(); p.hasStream {
		p.whenFull = spillPairs
		return
	}
	p.memory = p.room / sieveShare
	p.setAside(p.memory)
}

// admit is asked before a file is read. Only then does it show that a list has named a pipe.
func (p *pruner) admit(f *source.File) error {
	err := f.Open()
	p.mu.Lock()
	defer p.mu.Unlock()
	if f.Stamp.Changed > p.began.UnixNano() {
		p.suspect = f.Name
	}
	if f.IsStream() {
		if p.whenFull == absorbPairs || p.whenFull == abandonPass {
			return errAbandoned // while the pipe is still unread
		}
		p.hasStream, p.whenFull = true, spillPairs
	}
	return err
}

// takeFull deals with a full dictionary, unless that is to be spilled.
func (p *pruner) takeFull(ctx context.Context, pairs spill.Parts) (taken bool, err error) {
	p.mu.Lock()
	if p.whenFull == startSieve {
		p.whenFull = spillPairs
		err = p.start(ctx, pairs)
	}
	policy := p.whenFull
	p.mu.Unlock()
	switch {
	case err != nil:
		return true, err
	case policy == spillPairs:
		return false, nil
	case policy == abandonPass:
		return true, errAbandoned
	}
	return true, p.sieve.Load().Absorb(ctx, pairs)
}

func (p *pruner) start(ctx context.Context, pairs spill.Parts) error {
	s, err := sieve.New(ctx, sieve.Config{
		Top: p.want.Top, Min: p.want.Min, Grouped: p.job.Input.By != "", Memory: p.memory,
		Keys: p.keys.Load(), Distinct: p.result.dictionary.Len(), Scale: p.scale(), Workers: p.plan.workers, Kernel: p.kernel,
	}, pairs)
	if s != nil {
		p.whenFull = absorbPairs
		p.sieve.Store(s)
		p.madeKeys.Set()
	}
	return err
}
