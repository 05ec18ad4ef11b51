package spill

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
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
	// Pending is the caller's own note of unfinished work.
	Pending []byte
	// Fallback says whether [Runs.Revert] can take the commit back.
	Fallback Fallback
}

// Fallback says whether a commit is sound or tentative. A store whose last commit is tentative keeps an earlier
// one, the fallback, on disk. It also keeps, until it is closed, a candidate for the next fallback.
type Fallback = store.Fallback

const (
	// DropFallback marks a commit as sound, and forgets the fallback and the candidate.
	DropFallback = store.DropFallback
	// KeepFallback marks it as tentative. If there is no fallback, the commit before (or the empty store)
	// becomes it. If there is no candidate, this commit becomes it.
	KeepFallback = store.KeepFallback
	// AdvanceFallback is KeepFallback, after the candidate, if there is one, has become the fallback.
	AdvanceFallback = store.AdvanceFallback
)

// The errors of a store that callers act on.
var (
	ErrDamaged    = store.ErrDamaged
	ErrUnfinished = store.ErrUnfinished
)

var errTemporary = errors.New("temporary runs have no checkpoint")

// Create opens the durable store in dir for one writer, or makes it. Runs that were never committed are dropped.
func Create(dir string, c Config) (*Runs, error) {
	s, err := store.Create(c.disk, dir)
	if err != nil {
		return nil, err
	}
	return load(s, &Runs{config: c}), nil
}

// Open opens the durable store in dir for reading. Any number of processes may, on read-only media too.
func Open(dir string, c Config) (*Runs, error) {
	s, err := store.Open(c.disk, dir)
	if err != nil {
		return nil, err
	}
	return load(s, &Runs{config: c, readOnly: true}), nil
}

// OpenAtOnce is how many stores may be open for reading within so much memory, and at least two.
func OpenAtOnce(memory int64) int { return store.OpenAtOnce(memory) }

func load(s *store.Store, r *Runs) *Runs {
	r.store = s
	r.committed = r.own(s.State().Runs)
	for _, committed := range r.committed {
		r.onDisk += committed.Bytes
	}
	return r
}

// Commit makes p (which may be nil), the provisional runs and c durable, all or nothing.
// It makes no commit if a sum would overflow. After any other error the store holds this commit or the one before, and should be closed.
func (r *Runs) Commit(ctx context.Context, p Parts, c Checkpoint, l Limits) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	s, err := r.durable()
	if err == nil && p != nil {
		err = r.spill(ctx, p, l)
	}
	if err != nil {
		return err
	}
	all, merged := slices.Concat(r.committed, r.provisional), []run(nil)
	if len(r.provisional) > 0 && r.config.Reduce == nil && mayOverflow(all) {
		if all, err = r.mergeIntoOne(ctx, l); err != nil {
			return err
		}
		merged = r.provisional
	}
	released, err := s.Commit(ctx, store.State{Settings: c.Settings, Finished: c.Finished, Pending: c.Pending, Runs: described(all)}, c.Fallback, c.Ledger, l.Memory)
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.committed, r.provisional = all, nil
	r.mu.Unlock()
	if err := drop(append(r.own(released), merged...)); err != nil {
		return err
	}
	return r.limitRuns(ctx, &r.committed, l)
}

// mayOverflow reports whether the values of one key in runs could add up to more than 64 bits.
func mayOverflow(runs []run) bool {
	room := uint64(math.MaxInt64)
	for _, r := range runs {
		if r.Largest > room {
			return len(runs) > 1
		}
		room -= r.Largest
	}
	return false
}

// mergeIntoOne works out every sum, as a run that no list holds yet. Merely checking the sums would not do:
// with negative values, a later merge of only some of the runs could still overflow.
func (r *Runs) mergeIntoOne(ctx context.Context, l Limits) (_ []run, err error) {
	for len(r.provisional) > 1 && err == nil {
		err = r.replace(ctx, &r.provisional, firstPass(r.provisional, l), l)
	}
	if err := cmp.Or(err, r.reduceFanIn(ctx, &r.committed, l)); err != nil {
		return nil, err
	}
	return r.writeMerged(ctx, slices.Concat(r.committed, r.provisional), keyRange{}, nil, l)
}

// durable returns the store to commit to.
func (r *Runs) durable() (*store.Store, error) {
	if r.temporary {
		return nil, errTemporary
	}
	return r.open()
}

func (r *Runs) own(descriptions []store.Run) (runs []run) {
	for _, d := range descriptions {
		runs = append(runs, run{d, r})
	}
	return runs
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

// Revert drops the provisional runs, and commits the counts and ledger of the fallback as sound and unfinished.
// Without a fallback it keeps those of the last commit, and before the first commit it makes none.
func (r *Runs) Revert(pending []byte) error {
	s, err := r.durable()
	if err := cmp.Or(err, r.Rollback()); err != nil {
		return err
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	released, err := s.Revert(pending)
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.committed = r.own(s.State().Runs)
	r.mu.Unlock()
	return drop(r.own(released))
}

// HasFallback reports whether the last commit was tentative.
func (r *Runs) HasFallback() bool { return !r.temporary && r.store.HasFallback() }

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

// ID names a durable store, and its copies. It is empty until the first commit in format version 2.
func (r *Runs) ID() string { return r.store.ID() }

// Pending returns that of the last commit.
func (r *Runs) Pending() []byte { return r.state().Pending }

// Get returns the committed value of a key in the ledger.
func (r *Runs) Get(key []byte) (value []byte, ok bool, err error) {
	if r.temporary {
		return nil, false, errTemporary
	}
	return r.store.Get(key)
}

// ScanLedger visits in order the committed entries of the ledger whose keys start with prefix, from the key from on.
// visit may read the ledger too. Its arguments are valid until it returns.
func (r *Runs) ScanLedger(from, prefix []byte, visit func(key, value []byte) (more bool)) error {
	if r.temporary {
		return errTemporary
	}
	return r.store.ScanLedger(from, prefix, visit)
}
