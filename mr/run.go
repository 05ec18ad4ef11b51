package mr

import (
	"cmp"
	"context"
	"sync"

	"example.com/wordcount/mr/internal/dict"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/tokenize"
	"example.com/wordcount/spill"
)

// Run counts the job's input. The caller must close the result.
//
// Cancelling ctx ends the job promptly, after a checkpoint if it has a Store.
// A job that fails leaves nothing behind but its Store, as last committed.
func (j Job) Run(ctx context.Context) (*Result, error) {
	return j.runWithin(ctx, j.resources(), 0)
}

// runWithin lets tests make the dictionary spill at a size of their choice.
func (j Job) runWithin(ctx context.Context, res resources, dictionaryLimit int64) (*Result, error) {
	if err := j.Validate(); err != nil {
		return nil, err
	}
	r := &run{job: j, dictionaryLimit: cmp.Or(dictionaryLimit, res.pool.Limit()), spilled: make(chan struct{}, 1)}
	defer func() {
		if r.only != nil {
			r.only.Close()
		}
	}()
	err := r.prepare(ctx, res)
	if err != nil {
		return nil, err
	}
	if j.Store == "" {
		err = r.countOnce(ctx)
	} else {
		err = r.countIntoStore(ctx)
	}
	return r.result.orClose(err)
}

// run is a job in its map phase.
type run struct {
	job    Job
	plan   mapPlan
	kernel kernel.Kernel
	keys   *tokenize.Plan
	result *Result
	runs   *spill.Runs
	only   *phraseList // nil without Job.Only
	pruner *pruner     // nil if every key is kept

	dictionaryLimit int64
	// madeKeys says that there were keys, even if none reached the dictionary.
	madeKeys source.Flag
	// hasNoted and skips keep a later pass from reporting what an earlier one has.
	hasNoted bool
	skips    int64 // in this pass
	// spilled tells the checkpointer that a run is waiting to be committed.
	spilled chan struct{}
	// callbacks serializes the calls of NewMapper, OnSkip and OnNote.
	callbacks sync.Mutex
}

// countOnce is the whole run of a job without a store.
func (r *run) countOnce(ctx context.Context) (err error) {
	if r.pruner = r.newPruner(); r.pruner != nil {
		err = r.pruner.mapWanted(ctx)
	} else {
		err = r.mapAll(ctx, (*mapPhase).addZeros)
	}
	if err != nil {
		return err
	}
	spilled := !r.fits()
	if spilled {
		if err := r.result.dictionary.Empty(func(p spill.Parts) error { return r.spill(ctx, p) }); err != nil {
			return err
		}
	}
	return r.result.endMapPhase(spilled)
}

// mapAll is one pass. It moves all of the input into the dictionary, which spills as it must,
// then calls end, and seals the dictionary.
func (r *run) mapAll(ctx context.Context, end func(*mapPhase) error) (err error) {
	defer func() { err = cmp.Or(err, r.result.dictionary.Seal()) }()
	r.skips = 0
	p, err := r.newMapPhase(ctx)
	if err != nil {
		return err
	}
	if r.pruner != nil {
		r.pruner.begin(p.set)
	}
	if err = p.mapAndCombine(p.set.ListAll(p.readFile), until(ctx)); err == nil {
		err = p.check()
	}
	if err == nil && end != nil {
		err = end(p)
	}
	if err == nil && !r.hasNoted {
		p.note()
		r.hasNoted = true
	}
	return cmp.Or(err, p.close())
}

// fits reports whether the sealed dictionary holds the whole result, with room to read it.
func (r *run) fits() bool {
	room := r.result.resources.pool.Free() + r.plan.fixed
	return r.runs.Len() == 0 && room >= minQuery+r.result.Spare()+keyCopies*int64(r.result.dictionary.Longest())
}

// prepare plans the run, and gives it an empty result.
func (r *run) prepare(ctx context.Context, res resources) (err error) {
	j := &r.job
	if r.kernel, err = kernel.Default(); err != nil {
		return err
	}
	keys := tokenize.Config{
		Tokens: j.Tokens, MaxKey: res.maxKey, Kernel: r.kernel, Skip: r.skip, WholeLines: j.NewMapper != nil,
		HasFields: j.Input.Counts || len(j.Input.AllFields()) > 0, Grouped: j.Input.By != "", SkipBad: j.Input.SkipBad,
	}
	if j.hasOnly() {
		if err := r.loadOnly(ctx, &keys, res); err != nil {
			return err
		}
	}
	if r.keys, err = tokenize.NewPlan(keys); err != nil {
		return err
	}
	if r.plan = res.planMap(*j, r.keys.Footprint()); r.only != nil {
		r.plan.fixed += r.only.Size()
	}
	if r.result, err = newResult(*j, res, r.plan.workers); err != nil {
		return err
	}
	defer func() { _, err = r.result.orClose(err) }()
	r.result.monitor.enter(PhaseCount)
	r.result.budget.Plan(r.plan.fixed)

	if j.Store == "" {
		r.runs = spill.Temp(j.TempDir, j.spillConfig())
	} else if r.runs, err = spill.Create(j.Store, j.spillConfig()); err != nil {
		return err
	} else {
		ctx = context.WithoutCancel(ctx) // an interrupt must not lose a spill that it can commit
	}
	r.result.addRuns(r.runs)
	return r.newDictionary(ctx)
}

func (r *run) newDictionary(ctx context.Context) (err error) {
	r.result.dictionary, err = dict.New(dict.Config{
		Kernel: r.kernel, Workers: r.plan.workers, TablePages: r.plan.tablePages,
		Budget: r.result.budget, Limit: r.dictionaryLimit, MaxKey: r.result.resources.maxKey, Reduce: r.job.Reduce,
		Spill: func(p spill.Parts) error { return r.spill(ctx, p) },
	})
	return err
}

func (j Job) spillConfig() spill.Config { return spill.Config{Codec: j.SpillCodec, Reduce: j.Reduce} }

// spill writes the dictionary as a sorted run, unless the pruner takes it.
func (r *run) spill(ctx context.Context, pairs spill.Parts) error {
	if r.pruner != nil {
		if taken, err := r.pruner.takeFull(ctx, pairs); taken {
			return err
		}
	}
	defer r.result.monitor.during(PhaseSpill)()
	select {
	case r.spilled <- struct{}{}:
	default:
	}
	return r.runs.Write(ctx, pairs, r.plan.spill)
}

func (r *run) skip(cause error) {
	r.callbacks.Lock()
	defer r.callbacks.Unlock()
	reported := &r.result.monitor.skipped
	if r.skips++; r.skips <= reported.Load() {
		return
	}
	if reported.Add(1); r.job.OnSkip != nil {
		r.job.OnSkip(cause)
	}
}

func (r *run) say(note string) {
	if r.job.OnNote != nil {
		r.callbacks.Lock()
		defer r.callbacks.Unlock()
		r.job.OnNote(note)
	}
}
