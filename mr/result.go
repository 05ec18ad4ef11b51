package mr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"example.com/wordcount/mr/internal/dict"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/spill"
)

var errClosed = errors.New("the result is closed")

// Result is a value for each key, in memory or on disk. It may be read any
// number of times, and concurrently, though the budget covers one query at a time.
type Result struct {
	resources resources
	workers   int
	reduce    spill.Reducer
	budget    *memory.Budget
	monitor   *Monitor
	finished  bool
	waitsFor  string
	settings  map[string]string // as a store keeps them
	joined    bool              // the two sets of runs are paired, not summed
	missing   *MissingShardError
	proven    Want // what the keys suffice for, if some were ruled out

	// The pairs are in the dictionary if there is one, and else in the runs.
	dictionary *dict.Dictionary
	runs       []*spill.Runs
	newScratch func() *spill.Runs // for a query's own passes

	mu      sync.Mutex
	closed  bool
	readers sync.WaitGroup
}

func newResult(j Job, res resources, workers int) (*Result, error) {
	if j.TempDir != "" {
		// Found now, this costs the user nothing; at the first spill it may cost hours.
		if info, err := os.Stat(j.TempDir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%q: not a directory to spill into; change Job.TempDir", j.TempDir)
		}
	}
	r := &Result{
		resources: res, workers: workers, reduce: j.Reduce, budget: res.pool.NewBudget(workers),
		monitor: j.Monitor, finished: true, settings: j.settings(),
	}
	scratch := j.spillConfig()
	scratch.OnGarbage = j.OnGarbage
	r.newScratch = func() *spill.Runs { return spill.Temp(j.TempDir, scratch) }
	r.budget.OnGarbage = j.OnGarbage
	if r.monitor == nil {
		r.monitor = new(Monitor)
	}
	return r, nil
}

func (r *Result) addRuns(runs *spill.Runs) {
	r.runs = append(r.runs, runs)
	r.monitor.watch(runs)
}

// orClose returns the result, or closes it if there is an error.
func (r *Result) orClose(err error) (*Result, error) {
	if err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// endMapPhase hands the workers' memory, and the dictionary's if it has been
// spilled, over to queries.
func (r *Result) endMapPhase(spilled bool) (err error) {
	if spilled {
		err = r.dictionary.Close()
		r.dictionary = nil
	}
	// The workers' buffers are garbage. Collecting them takes time, which a
	// budget that is mostly free can save by leaving them charged.
	if pool := r.resources.pool; pool.Free() < max(pool.Limit()/4*3, 256<<20) {
		r.budget.Trim()
		r.budget.Plan(r.Spare())
	}
	r.monitor.enter("")
	return err
}

func (r *Result) compact(ctx context.Context, store *spill.Runs) error {
	defer r.monitor.during(PhaseMerge)()
	return r.work(func(_ *spill.Runs, limits spill.Limits) error { return store.Compact(ctx, limits) })
}

// work runs a query with the free memory, and with temporary runs that are made only if it spills.
func (r *Result) work(query func(scratch *spill.Runs, limits spill.Limits) error) error {
	return r.read(func() (err error) {
		share := int64(1)
		if r.resources.shared {
			share = 2
		}
		n, giveBack := r.resources.pool.Borrow(share, minQuery)
		defer giveBack()
		longest := r.resources.maxKey
		if r.dictionary != nil {
			longest = r.dictionary.Longest()
		}
		n -= min(n/3, keyCopies*int64(longest))
		scratch := r.newScratch()
		r.monitor.watch(scratch)
		defer func() {
			err = errors.Join(err, scratch.Close())
			r.monitor.retire(scratch)
		}()
		return query(scratch, spill.Limits{Workers: r.workers, Memory: n})
	})
}

// read runs a reader of the result, which Close then waits for.
func (r *Result) read(reader func() error) error {
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		return errClosed
	}
	r.readers.Add(1)
	r.mu.Unlock()
	defer r.readers.Done()
	return reader()
}

// Lookup returns the value of a key, and whether it is present. In a grouped result, [GroupKey] makes the key.
func (r *Result) Lookup(key []byte) (total int64, found bool, err error) {
	err = r.read(func() error {
		if r.dictionary != nil {
			total, found = r.dictionary.Lookup(key)
			return nil
		}
		for _, runs := range r.runs {
			value, ok, err := runs.Lookup(key)
			switch {
			case err != nil:
				return err
			case ok && !found:
				total, found = value, true
			case ok && !r.reduce.Fold(&total, value):
				return &spill.OverflowError{Key: key}
			}
		}
		return nil
	})
	if err == nil && !found && !r.Complete() {
		err = ErrRuledOut
	}
	return total, found && err == nil, err
}

// Finished is false if the values come from a store whose count was cut short.
func (r *Result) Finished() bool { return r.finished }

// MissingShards is nil, unless Job.Partial let Open leave out some shards.
func (r *Result) MissingShards() *MissingShardError { return r.missing }

// WaitsFor names, for an unfinished store that a job has counted into, some input that is still to be counted.
func (r *Result) WaitsFor() string { return r.waitsFor }

// Stats describes the work done so far, reading the result included.
func (r *Result) Stats() Stats { return r.monitor.Stats() }

// Workers is the most goroutines that a query runs on.
func (r *Result) Workers() int { return r.workers }

// Spare is the part of the budget that is kept for the buffers of whoever reads the result.
func (r *Result) Spare() int64 { return r.resources.spare(r.workers) }

// Close waits for the queries under way, so it must not be called from inside
// one. It then gives back all memory and files, and removes what was spilled.
func (r *Result) Close() error {
	r.mu.Lock()
	closed := r.closed
	r.closed = true
	r.mu.Unlock()
	if closed {
		return nil
	}
	r.readers.Wait()
	r.monitor.enter("")
	var errs []error
	if r.dictionary != nil {
		errs = append(errs, r.dictionary.Close())
	}
	for _, runs := range r.runs {
		errs = append(errs, runs.Close())
	}
	r.budget.Close()
	return errors.Join(errs...)
}
