package spill

import (
	"context"
	"errors"
	"iter"
	"slices"

	"example.com/wordcount/store"
)

// Checkpoint is what is committed together with the runs.
type Checkpoint struct {
	Settings map[string]string
	Finished bool
	// Ledger gives the entries that changed, in any order; an empty value deletes. It may be nil.
	// To fail the commit, it cancels the commit's context.
	Ledger iter.Seq2[[]byte, []byte]
}

var errTemporary = errors.New("temporary runs have no checkpoint")

// Create opens the durable store in dir for one writer, or makes it. Runs that were never committed are dropped.
func Create(dir string, c Config) (*Runs, error) {
	s, err := store.Create(c.FS, dir)
	if err != nil {
		return nil, err
	}
	return load(s, &Runs{config: c}), nil
}

// Open opens the durable store in dir for reading. Any number of processes may, on read-only media too.
func Open(dir string, c Config) (*Runs, error) {
	s, err := store.Open(c.FS, dir)
	if err != nil {
		return nil, err
	}
	return load(s, &Runs{config: c, readOnly: true}), nil
}

// OpenAtOnce is how many stores may be open for reading within so much memory, and at least two.
func OpenAtOnce(memory int64) int { return store.OpenAtOnce(memory) }

func load(s *store.Store, r *Runs) *Runs {
	r.store = s
	for _, committed := range s.State().Runs {
		r.committed = append(r.committed, run{committed, r})
		r.onDisk += committed.Bytes
	}
	return r
}

// Commit makes p (which may be nil), the provisional runs and c durable, all or nothing.
// After an error the store holds this commit or the one before, and should be closed.
func (r *Runs) Commit(ctx context.Context, p Parts, c Checkpoint, l Limits) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	if p != nil {
		if err := r.spill(ctx, p, l); err != nil {
			return err
		}
	}
	all := slices.Concat(r.committed, r.provisional)
	if err := r.commit(ctx, all, c, l); err != nil {
		return err
	}
	r.mu.Lock()
	r.committed, r.provisional = all, nil
	r.mu.Unlock()
	return r.thin(ctx, &r.committed, l)
}

func (r *Runs) commit(ctx context.Context, runs []run, c Checkpoint, l Limits) error {
	if r.temporary {
		return errTemporary
	}
	s, err := r.open()
	if err != nil {
		return err
	}
	return s.Commit(ctx, store.State{Settings: c.Settings, Finished: c.Finished, Runs: described(runs)}, c.Ledger, l.Memory)
}

func described(runs []run) []store.Run {
	descriptions := make([]store.Run, len(runs))
	for i, r := range runs {
		descriptions[i] = r.Run
	}
	return descriptions
}

// Rollback drops the provisional runs.
func (r *Runs) Rollback() error {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.mu.Lock()
	runs := r.provisional
	r.provisional = nil
	r.mu.Unlock()
	return drop(runs)
}

func (r *Runs) state() store.State {
	if r.temporary {
		return store.State{}
	}
	return r.store.State()
}

// Settings returns those of the last commit, or nil if there has been none.
func (r *Runs) Settings() map[string]string { return r.state().Settings }

// Finished returns what the last commit said.
func (r *Runs) Finished() bool { return r.state().Finished }

// Get returns the committed value of a key in the ledger.
func (r *Runs) Get(key []byte) (value []byte, ok bool, err error) {
	if r.temporary {
		return nil, false, errTemporary
	}
	return r.store.Get(key)
}
