package mr

import (
	"cmp"
	"context"
	"sync"

	"example.com/wordcount/mr/internal/dict"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/schedule"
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
	r, err := newRun(ctx, j, res, dictionaryLimit)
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
	// spilled tells the checkpointer that a run is waiting to be committed.
	spilled chan struct{}
	// callbacks keeps the calls of NewMapper, OnSkip and OnNote apart.
	callbacks sync.Mutex
}

// countOnce is the whole run of a job without a store.
func (r *run) countOnce(ctx context.Context) error {
	if err := r.mapAll(ctx); err != nil {
		return err
	}
	dictionary := r.result.dictionary
	if err := dictionary.Seal(); err != nil {
		return err
	}
	spilled := !r.fits()
	if spilled {
		if err := dictionary.Empty(func(p spill.Parts) error { return r.spill(ctx, p) }); err != nil {
			return err
		}
	}
	return r.result.endMapPhase(spilled)
}

// mapAll moves all of the input into the dictionary, which spills as it must.
func (r *run) mapAll(ctx context.Context) error {
	p, err := r.newMapPhase(ctx)
	if err != nil {
		return err
	}
	var jobs []schedule.Job
	for _, stream := range p.set.Streams {
		jobs = append(jobs, stream.Job(p.readFile))
	}
	if err = p.mapAndCombine(append(jobs, p.set.List(p.readFile)...), until(ctx)); err == nil {
		if err = p.check(); err == nil {
			p.note()
		}
	}
	return cmp.Or(err, p.close())
}

// fits reports whether the sealed dictionary holds the whole result, with room to read it.
func (r *run) fits() bool {
	room := r.result.resources.pool.Free() + r.plan.fixed
	return r.runs.Len() == 0 && room >= minQuery+r.result.Spare()+keyCopies*int64(r.result.dictionary.Longest())
}

func newRun(ctx context.Context, j Job, res resources, dictionaryLimit int64) (_ *run, err error) {
	r := &run{job: j, spilled: make(chan struct{}, 1)}
	if r.kernel, err = kernel.Default(); err != nil {
		return nil, err
	}
	keys := tokenize.Config{
		Tokens: j.Tokens, MaxKey: res.maxKey, Kernel: r.kernel, Skip: r.skip, WholeLines: j.NewMapper != nil,
		HasFields: j.Input.Counts || len(j.Input.AllFields()) > 0, Grouped: j.Input.By != "", SkipBad: j.Input.SkipBad,
	}
	if r.keys, err = tokenize.NewPlan(keys); err != nil {
		return nil, err
	}
	r.plan = res.planMap(j, r.keys.Footprint())
	if r.result, err = newResult(j, res, r.plan.workers); err != nil {
		return nil, err
	}
	defer func() { _, err = r.result.orClose(err) }()
	r.result.monitor.enter(PhaseCount)
	r.result.budget.Plan(r.plan.fixed)

	if j.Store == "" {
		r.runs = spill.Temp(j.TempDir, j.spillConfig())
	} else if r.runs, err = spill.Create(j.Store, j.spillConfig()); err != nil {
		return nil, err
	} else {
		ctx = context.WithoutCancel(ctx) // an interrupt must not lose a spill that it can commit
	}
	r.result.addRuns(r.runs)
	if dictionaryLimit == 0 {
		dictionaryLimit = res.pool.Limit()
	}
	r.result.dictionary, err = dict.New(dict.Config{
		Kernel: r.kernel, Workers: r.plan.workers, TablePages: r.plan.tablePages,
		Budget: r.result.budget, Limit: dictionaryLimit, MaxKey: res.maxKey, Reduce: j.Reduce,
		Spill: func(p spill.Parts) error { return r.spill(ctx, p) },
	})
	return r, err
}

func (j Job) spillConfig() spill.Config { return spill.Config{Codec: j.SpillCodec, Reduce: j.Reduce} }

// spill writes the dictionary as a sorted run.
func (r *run) spill(ctx context.Context, pairs spill.Parts) error {
	defer r.result.monitor.during(PhaseSpill)()
	select {
	case r.spilled <- struct{}{}:
	default:
	}
	return r.runs.Write(ctx, pairs, r.plan.spill)
}

func (r *run) skip(cause error) {
	r.result.monitor.skipped.Add(1)
	if r.job.OnSkip != nil {
		r.callbacks.Lock()
		defer r.callbacks.Unlock()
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
