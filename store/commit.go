package store

// A commit may be tentative: its counts come from input whose checksum is still to be read. The checkpoint then
// also lists the runs of an earlier commit, the fallback, to which Revert goes back. With several such inputs open
// at once, no commit may ever be free of doubt. So the store also remembers one tentative commit, the candidate,
// which becomes the fallback once the inputs that were open at that commit have proved sound.

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"maps"
	"slices"
)

// Fallback says what a commit does with the fallback and the candidate.
type Fallback int

const (
	// DropFallback marks a commit as sound, and forgets the fallback and the candidate.
	DropFallback Fallback = iota
	// KeepFallback marks it as tentative. If there is no fallback, the commit before becomes it.
	// If there is no candidate, this commit becomes it.
	KeepFallback
	// AdvanceFallback is KeepFallback, after the candidate has become the fallback.
	AdvanceFallback
)

// State is what a commit records.
type State struct {
	Settings map[string]string // nil before the first commit
	Finished bool
	Pending  []byte
	Runs     []Run
}

// State returns what was last committed.
func (s *Store) State() State {
	s.mu.RLock()
	defer s.mu.RUnlock()
	c := s.committed
	return State{maps.Clone(c.Settings), c.Finished, slices.Clone(c.Pending), slices.Clone(c.Runs)}
}

// ID is a random name that the store got at its first commit, and shares only with its copies. Version 1 has none.
func (s *Store) ID() string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.committed.id
}

// HasFallback reports whether the last commit was tentative.
func (s *Store) HasFallback() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.committed.fallback != nil
}

// Commit records state and changes to the ledger, all or nothing. The changes, which may be nil, come in
// any order; the last for a key wins, and an empty value deletes. About memory bytes of them are held at once.
// Like Replace and Revert, it returns the runs of counts that the store no longer holds, for the caller to drop.
func (s *Store) Commit(ctx context.Context, state State, fallback Fallback, changes iter.Seq2[[]byte, []byte], memory int64) ([]Run, error) {
	last := &s.committed
	update := ledgerUpdate{store: s, finishes: state.Finished, runs: slices.Clone(last.ledger)}
	if err := update.apply(ctx, changes, memory); err != nil {
		return nil, err
	}
	next := checkpoint{State: State{map[string]string{}, state.Finished, slices.Clone(state.Pending), slices.Clone(state.Runs)}, ledger: update.runs}
	maps.Copy(next.Settings, state.Settings)
	if fallback != DropFallback {
		next.fallback, next.candidate = last.fallback, last.candidate
		if fallback == AdvanceFallback && last.candidate != nil {
			next.fallback, next.candidate = last.candidate, nil
		}
		if next.fallback == nil {
			next.fallback = &snapshot{last.Runs, last.ledger}
		}
		if next.candidate == nil {
			next.candidate = &snapshot{next.Runs, next.ledger}
		}
	}
	return s.install(next)
}

// Replace commits other runs that hold the same counts, and changes nothing else.
func (s *Store) Replace(runs []Run) ([]Run, error) {
	next := s.committed
	next.Runs = slices.Clone(runs)
	return s.install(next)
}

// Revert commits the runs of the fallback, or else the present ones, as sound and unfinished.
func (s *Store) Revert(pending []byte) ([]Run, error) {
	last := &s.committed
	if last.number == 0 {
		return nil, nil
	}
	next := checkpoint{State: State{last.Settings, false, slices.Clone(pending), last.Runs}, ledger: last.ledger}
	if last.fallback != nil {
		next.Runs, next.ledger = last.fallback.counts, last.fallback.ledger
	}
	return s.install(next)
}

// install makes next the checkpoint, and drops the runs of the ledger that only the last one held.
func (s *Store) install(next checkpoint) ([]Run, error) {
	next.number, next.id = s.committed.number+1, cmp.Or(s.committed.id, rand.Text())
	draft := &Draft{store: s}
	defer draft.Discard()
	err := s.upgrade()
	if err == nil {
		err = draft.fill(next.rows)
	}
	if err == nil {
		err = s.call(func() error {
			_, err := s.db.IngestAndExcise(context.Background(), draft.tables, nil, nil, rangeOf(0))
			return err
		})
	}
	if err != nil {
		return nil, s.Explain(err)
	}
	before, after := s.committed.held(), next.held()
	s.mu.Lock()
	s.committed = next
	s.mu.Unlock()

	// The commit stands whatever follows, so a failure now must stop the store: a caller who
	// believed that it had not been made would drop the runs that it lists.
	_ = s.stop.change(func() error { return s.markCommit(next.number) })
	s.closeIdleReaders()
	for _, run := range except(before.ledger, after.ledger) {
		_ = s.stop.change(func() error { return s.Drop(run.ID) })
	}
	return except(before.counts, after.counts), s.Explain(s.stop.failure())
}

// except returns, once each, the runs that kept does not list.
func except(runs, kept []Run) (rest []Run) {
	seen := map[uint64]bool{}
	for i, run := range slices.Concat(kept, runs) {
		if i >= len(kept) && !seen[run.ID] {
			rest = append(rest, run)
		}
		seen[run.ID] = true
	}
	return rest
}
