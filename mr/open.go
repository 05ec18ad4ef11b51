package mr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"example.com/wordcount/mr/internal/dict"
	"example.com/wordcount/spill"
)

// Open returns the sum of saved stores, which must have been counted with the
// same keys. It refuses stores that overlap, and without Partial a set of shards that
// is not complete. It uses the job's machine settings, and needs its Name and Reduce
// if the stores were made with a reducer. If the job has a Store, which must be
// new, the sum of finished stores is also saved there. The caller must close the result.
func (j Job) Open(ctx context.Context, stores ...string) (*Result, error) {
	r, terms, err := j.open(ctx, stores)
	if err != nil {
		return nil, err
	}
	err = checkTerms(terms)
	if j.Partial && errors.As(err, &r.missing) {
		err = nil
	}
	if err != nil || j.Store == "" {
		return r.orClose(err)
	}
	r.settings[settingSum], r.settings[settingTerms] = strconv.Itoa(len(stores)), encodeTerms(terms, r.missing == nil)
	return r.orClose(j.saveSum(ctx, r))
}

// OpenJoin pairs two finished stores instead of summing them. The result has a pair for each key of
// either, which [SplitJoined] takes apart and [Query.Score] gives a value. The caller must close it.
func (j Job) OpenJoin(ctx context.Context, a, b string) (*Result, error) {
	r, _, err := j.open(ctx, []string{a, b})
	if err != nil {
		return nil, err
	}
	r.joined = true
	for i, store := range []string{a, b} {
		if !r.runs[i].Finished() {
			return r.orClose(fmt.Errorf("%q: %w; run its count again first", store, ErrUnfinished))
		}
	}
	return r, nil
}

// Join visits, in order, every key of two finished stores, with its value in
// each, or zero. The key is valid during the call.
func (j Job) Join(ctx context.Context, a, b string, visit func(key []byte, a, b int64) error) (err error) {
	r, err := j.OpenJoin(ctx, a, b)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	for pair, err := range r.All(ctx, Query{}) {
		if err == nil {
			err = visit(SplitJoined(pair.Key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// open also returns what the stores are made of.
func (j Job) open(ctx context.Context, stores []string) (_ *Result, terms []term, err error) {
	if len(stores) == 0 {
		return nil, nil, errors.New("no store to open")
	}
	if err := j.Validate(); err != nil {
		return nil, nil, err
	}
	res := j.resources()
	r, err := newResult(j, res, res.affordable(dict.Footprint(1)))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _, err = r.orClose(err) }()
	r.budget.Plan(r.Spare())
	// An open store holds memory and descriptors, so very many are summed a group at a time.
	atOnce := spill.OpenAtOnce(res.pool.Limit() / 4)
	if len(stores) > atOnce {
		r.addRuns(r.newScratch())
	}
	var settings []map[string]string
	for group := range slices.Chunk(stores, atOnce) {
		for _, store := range group {
			runs, err := j.addStore(r, store)
			if err != nil {
				return nil, nil, err
			}
			settings = append(settings, runs.Settings())
			terms = append(terms, termsOf(store, runs.ID(), runs.Settings())...)
		}
		if len(stores) > atOnce {
			if err := r.sumIntoFirst(ctx); err != nil {
				return nil, nil, err
			}
		}
	}
	r.settings, err = sharedSettings(stores, settings)
	return r, terms, err
}

// addStore adds a store to a result.
func (j Job) addStore(r *Result, store string) (*spill.Runs, error) {
	runs, err := spill.Open(store, j.spillConfig())
	if err != nil {
		return nil, err
	}
	r.addRuns(runs)
	r.finished = r.finished && runs.Finished()
	settings := runs.Settings()
	if settings == nil {
		return nil, fmt.Errorf("%q: %w, and holds no counts yet", store, ErrUnfinished)
	}
	return runs, j.checkReducer(store, settings)
}

// sumIntoFirst writes the sum of the other sets of runs to the first, and closes them.
func (r *Result) sumIntoFirst(ctx context.Context) error {
	defer r.monitor.during(PhaseMerge)()
	err := r.work(func(scratch *spill.Runs, limits spill.Limits) error {
		limits.Memory /= 3 // the open stores have their share too
		pairs, err := spill.Merge(ctx, r.runs[1:], nil, scratch, limits)
		if err != nil {
			return err
		}
		return r.runs[0].Write(ctx, pairs, limits)
	})
	for _, runs := range r.runs[1:] {
		err = cmp.Or(err, runs.Close())
		r.monitor.retire(runs)
	}
	r.runs = slices.Delete(r.runs, 1, len(r.runs))
	return err
}

// checkReducer makes sure that a store's runs are merged as they were combined.
func (j Job) checkReducer(store string, saved map[string]string) error {
	switch custom := saved[settingReducer] != ""; {
	case !custom && j.Reduce != nil:
		return fmt.Errorf("%q: the store holds sums, so it cannot be read with another reducer", store)
	case custom && j.Reduce == nil:
		return fmt.Errorf("%q: only the job %q can read this store, with its own reducer", store, saved[settingName])
	case (custom || j.Name != "") && saved[settingName] != j.Name:
		return fmt.Errorf("%q: the store belongs to the job %q, not %q", store, saved[settingName], j.Name)
	}
	return nil
}

func (j Job) saveSum(ctx context.Context, r *Result) (err error) {
	if !r.finished {
		return fmt.Errorf("%q: cannot save the sum, because a store is not finished; run its count again first", j.Store)
	}
	sum, err := spill.Create(j.Store, j.spillConfig())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sum.Close()) }()
	if sum.Settings() != nil {
		return fmt.Errorf("%q: the store already holds counts; save the sum in a new one", j.Store)
	}
	return r.query(ctx, Query{SpareCapacity: true}, true, func(pairs spill.Parts, limits spill.Limits) error {
		return sum.Commit(ctx, pairs, spill.Checkpoint{Settings: r.settings, Finished: true}, limits)
	})
}
