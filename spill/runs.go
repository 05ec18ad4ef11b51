package spill

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"example.com/wordcount/spill/group"
	"example.com/wordcount/store"
)

// Config says how a set of runs is kept.
type Config struct {
	Codec  Codec
	Reduce Reducer
	// OnGarbage, if set, is called when a sort has let go of much of the Go heap.
	OnGarbage func()

	disk store.Disk // nil is the real one
}

// Stats says what a set of runs has written since it was opened.
type Stats struct {
	Runs      int64 // spills, which leaves out the runs of extra passes
	Bytes     int64
	PeakBytes int64 // the most that its runs took on disk at once
}

// Runs is a set of sorted runs, in a temporary folder or a durable store.
// Its methods are safe for concurrent use, but Close must not overlap another call or an open reader.
type Runs struct {
	config    Config
	dir       string
	temporary bool
	readOnly  bool

	changing sync.Mutex // held for the whole of a change to the lists

	mu          sync.RWMutex
	store       *store.Store // nil until a temporary set is first written
	closed      bool
	committed   []run
	provisional []run
	pinned      map[uint64]bool // runs that the result of a Merge may still read

	statsMu sync.Mutex
	stats   Stats
	onDisk  int64
}

type run struct {
	store.Run
	owner *Runs
}

var (
	errClosed   = errors.New("the runs are closed")
	errReadOnly = errors.New("the store is open only for reading")
)

// Temp returns an empty set that never syncs. The first write makes a private folder in dir, and Close removes it.
// An empty dir is $TMPDIR, or else a system folder that is on disk.
func Temp(dir string, c Config) *Runs { return &Runs{config: c, dir: dir, temporary: true} }

// TempParent is the folder in which Temp makes its private one.
func TempParent(dir string) string { return store.TempParent(dir) }

// IsStore reports whether path is a durable store.
func IsStore(path string) bool { return store.IsStore(path) }

// IsTempDir reports whether path is named like the private folder of a temporary set.
func IsTempDir(path string) bool { return store.IsTemp(path) }

// open returns the store to write to.
func (r *Runs) open() (_ *store.Store, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.closed:
		err = errClosed
	case r.readOnly:
		err = r.store.Explain(errReadOnly)
	case r.store == nil:
		r.store, err = store.Temp(r.config.disk, r.dir)
	}
	return r.store, err
}

// Close releases the set. A temporary one is removed, and with it those that killed processes left beside it.
func (r *Runs) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil
	}
	r.closed = true
	if r.store == nil {
		store.SweepQuickly(r.dir)
		return nil
	}
	return r.store.Close()
}

// Write adds the pairs of p, whose keys strictly ascend, as one provisional run.
func (r *Runs) Write(ctx context.Context, p Parts, l Limits) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	if err := r.limitRuns(ctx, &r.provisional, l); err != nil {
		return err
	}
	return r.spill(ctx, p, l)
}

func (r *Runs) spill(ctx context.Context, p Parts, l Limits) error {
	written, err := r.writeRun(ctx, p, l)
	r.mu.Lock()
	r.provisional = append(r.provisional, written...)
	r.mu.Unlock()
	r.statsMu.Lock()
	r.stats.Runs += int64(len(written))
	r.statsMu.Unlock()
	return err
}

// Len is the number of runs, provisional ones included.
func (r *Runs) Len() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.committed) + len(r.provisional)
}

// Lookup returns the reduced value of one key. It reads two blocks of each run.
func (r *Runs) Lookup(key []byte) (value int64, found bool, err error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.closed {
		return 0, false, errClosed
	}
	err = group.Guard(func() (err error) {
		m := newMerger(slices.Concat(r.committed, r.provisional), blockSection, r.config.Reduce)
		defer func() { err = cmp.Or(err, m.Close()) }()
		return m.merge(context.Background(), keyRange{key, append(slices.Clip(key), 0)}, func(pairs []Pair) error {
			value, found = pairs[0].Value, true
			return nil
		})
	})
	return value, found && err == nil, err
}

// Stats may be called at any time.
func (r *Runs) Stats() Stats {
	r.statsMu.Lock()
	defer r.statsMu.Unlock()
	return r.stats
}

// countDisk notes bytes that were written or, if negative, freed.
func (r *Runs) countDisk(bytes int64) {
	r.statsMu.Lock()
	defer r.statsMu.Unlock()
	r.onDisk += bytes
	r.stats.Bytes += max(bytes, 0)
	r.stats.PeakBytes = max(r.stats.PeakBytes, r.onDisk)
}

// pin returns all the runs, and keeps them on disk until Close.
func (r *Runs) pin() []run {
	r.mu.Lock()
	defer r.mu.Unlock()
	runs := slices.Concat(r.committed, r.provisional)
	if r.pinned == nil {
		r.pinned = map[uint64]bool{}
	}
	for _, run := range runs {
		r.pinned[run.ID] = true
	}
	return runs
}

// drop removes runs that no list holds any more, unless they are pinned.
func drop(runs []run) error {
	for _, run := range runs {
		r := run.owner
		r.mu.RLock()
		pinned := r.pinned[run.ID]
		r.mu.RUnlock()
		if pinned {
			continue
		}
		if err := r.store.Drop(run.ID); err != nil {
			return err
		}
		r.countDisk(-run.Bytes)
	}
	return nil
}
