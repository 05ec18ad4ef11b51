package mr

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"example.com/wordcount/mr/internal/dict"
	"example.com/wordcount/spill"
)

var errUnfinished = errors.New("the store is not finished")

// Open returns the sum of saved stores, which must have been counted with the
// same keys. It uses the job's machine settings, and needs its Name and Reduce
// if the stores were made with a reducer. If the job has a Store, which must be
// new, the sum of finished stores is also saved there. The caller must close the result.
func (j Job) Open(ctx context.Context, stores ...string) (*Result, error) {
	r, err := j.open(stores)
	if err != nil || j.Store == "" {
		return r, err
	}
	return r.orClose(j.saveSum(ctx, r))
}

// Join visits, in order, every key of two finished stores, with its value in
// each, or zero. The key is valid during the call.
func (j Job) Join(ctx context.Context, a, b string, visit func(key []byte, a, b int64) error) (err error) {
	r, err := j.open([]string{a, b})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	for i, store := range []string{a, b} {
		if !r.runs[i].Finished() {
			return fmt.Errorf("%q: %w; run its count again first", store, errUnfinished)
		}
	}
	return r.work(func(scratch *spill.Runs, limits spill.Limits) error {
		return spill.Join(ctx, r.runs[0], r.runs[1], scratch, limits, visit)
	})
}

func (j Job) open(stores []string) (*Result, error) {
	if len(stores) == 0 {
		return nil, errors.New("no store to open")
	}
	if err := j.Validate(); err != nil {
		return nil, err
	}
	res := j.resources()
	r, err := newResult(j, res, res.affordable(dict.Footprint(1)))
	if err != nil {
		return nil, err
	}
	r.budget.SetStanding(r.Spare())
	for _, store := range stores {
		runs, err := spill.Open(store, j.spillConfig())
		if err != nil {
			return r.orClose(err)
		}
		r.addRuns(runs)
		r.finished = r.finished && runs.Finished()
		settings := runs.Settings()
		if settings == nil {
			return r.orClose(fmt.Errorf("%q: %w, and holds no counts yet", store, errUnfinished))
		}
		if is, first := difference(keySettings(settings), keySettings(r.runs[0].Settings())); is != "" {
			return r.orClose(fmt.Errorf("%q: the store was counted %s, and %q %s", store, is, stores[0], first))
		}
		if err := j.checkReducer(store, settings); err != nil {
			return r.orClose(err)
		}
	}
	return r, nil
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
	settings := keySettings(r.runs[0].Settings())
	settings[settingSum] = strconv.Itoa(len(r.runs))
	return r.query(ctx, Query{}, true, func(pairs spill.Parts, limits spill.Limits) error {
		return sum.Commit(ctx, pairs, spill.Checkpoint{Settings: settings, Finished: true}, limits)
	})
}
