package store

// The checkpoint is run 0, which is replaced whole by one atomic ingest and excise. It is small: it only
// names runs, which were synced when they were ingested.

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// The first byte of the key of a checkpoint's row.
const (
	headRow    = 'h'
	ledgerRow  = 'l'
	runRow     = 'r'
	settingRow = 's'
)

// State is what a commit records.
type State struct {
	Settings map[string]string // nil before the first commit
	Finished bool
	Runs     []Run
}

type checkpoint struct {
	State
	number uint64 // commits count from 1
	ledger []Run  // oldest first
}

// head is the value of the head row.
type head struct {
	Number   uint64
	Rows     uint64 // that follow
	Finished bool
}

// State returns what was last committed.
func (s *Store) State() State {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return State{maps.Clone(s.committed.Settings), s.committed.Finished, slices.Clone(s.committed.Runs)}
}

// Commit records state and changes to the ledger, all or nothing. The changes, which may be nil, come in
// any order; the last for a key wins, and an empty value deletes. About memory bytes of them are held at once.
func (s *Store) Commit(ctx context.Context, state State, changes iter.Seq2[[]byte, []byte], memory int64) error {
	next := checkpoint{State{map[string]string{}, state.Finished, slices.Clone(state.Runs)}, s.committed.number + 1, nil}
	maps.Copy(next.Settings, state.Settings)
	update := ledgerUpdate{store: s, runs: slices.Clone(s.committed.ledger)}
	if err := update.apply(ctx, changes, memory); err != nil {
		return err
	}
	next.ledger = update.runs

	draft := &Draft{store: s}
	defer draft.Discard()
	if err := draft.fill(next.rows); err != nil {
		return err
	}
	err := s.call(func() error {
		_, err := s.db.IngestAndExcise(context.Background(), draft.tables, nil, nil, rangeOf(0))
		return err
	})
	if err != nil {
		return s.Explain(err)
	}
	s.mu.Lock()
	s.committed = next
	s.mu.Unlock()

	// The commit stands whatever follows, so a failure now must stop the store: a caller who
	// believed that it had not been made would drop the runs that it lists.
	_ = s.stop.change(func() error { return s.seal(next.number) })
	for _, run := range update.replaced {
		_ = s.stop.change(func() error { return s.Drop(run.ID) })
	}
	return s.Explain(s.stop.failure())
}

// rows passes the checkpoint's rows to add, in key order.
func (c *checkpoint) rows(add func(key, value []byte) error) error {
	var err error
	row := func(key []byte, value any) {
		if err == nil {
			var encoded []byte
			if encoded, err = binary.Append(nil, binary.BigEndian, value); err == nil {
				err = add(key, encoded)
			}
		}
	}
	row([]byte{headRow}, head{c.number, uint64(len(c.ledger) + len(c.Runs) + len(c.Settings)), c.Finished})
	for i, run := range c.ledger {
		row(appendID([]byte{ledgerRow}, uint64(i)), run)
	}
	for i, run := range c.Runs {
		row(appendID([]byte{runRow}, uint64(i)), run)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Settings)) {
		row(append([]byte{settingRow}, name...), []byte(c.Settings[name]))
	}
	return err
}

var errCheckpoint = fmt.Errorf("%w: its checkpoint is malformed", ErrDamaged)

// parseCheckpoint is the inverse of checkpoint.rows. No rows at all is a store before its first commit.
func parseCheckpoint(rows iter.Seq2[[]byte, []byte]) (checkpoint, error) {
	var c checkpoint
	var h head
	var seen uint64
	fixed := func(value []byte, into any) bool {
		n, err := binary.Decode(value, binary.BigEndian, into)
		return err == nil && n == len(value)
	}
	addRun := func(value []byte, to *[]Run) bool {
		var run Run
		ok := fixed(value, &run) && run.ID > 0 && min(run.Bytes, run.Blocks, run.Longest) >= 0
		*to = append(*to, run)
		return ok
	}
	for key, value := range rows {
		ok := false
		switch seen++; {
		case len(key) == 0:
		case seen == 1:
			ok = key[0] == headRow && fixed(value, &h) && h.Number > 0
			c.number, c.Finished, c.Settings = h.Number, h.Finished, map[string]string{}
		case key[0] == ledgerRow:
			ok = addRun(value, &c.ledger)
		case key[0] == runRow:
			ok = addRun(value, &c.Runs)
		case key[0] == settingRow:
			ok, c.Settings[string(key[1:])] = true, string(value)
		}
		if !ok {
			return checkpoint{}, errCheckpoint
		}
	}
	if seen > 0 && seen-1 != h.Rows {
		return checkpoint{}, errCheckpoint
	}
	return c, nil
}

func (s *Store) loadCheckpoint() (err error) {
	c, err := s.NewCursor(0)
	if err != nil {
		return err
	}
	defer closeInto(&err, c)
	s.committed, err = parseCheckpoint(func(yield func(key, value []byte) bool) {
		for ok := c.SeekGE(nil); ok && yield(c.Key(), c.Value()); {
			ok = c.Next()
		}
	})
	return cmp.Or(c.Err(), err)
}

// dropUncommitted drops every run that the checkpoint does not list.
func (s *Store) dropUncommitted() error {
	listed := map[uint64]bool{0: true}
	for _, run := range slices.Concat(s.committed.Runs, s.committed.ledger) {
		listed[run.ID] = true
	}
	var levels [][]pebble.SSTableInfo
	err := s.call(func() (err error) {
		levels, err = s.db.SSTables()
		return err
	})
	for _, table := range slices.Concat(levels...) {
		if len(table.Smallest.UserKey) < idLen {
			return fmt.Errorf("%w: table %s belongs to no run", ErrDamaged, table.FileNum)
		}
		id := binary.BigEndian.Uint64(table.Smallest.UserKey)
		s.lastID.Store(max(s.lastID.Load(), id))
		if !listed[id] && err == nil {
			listed[id] = true
			err = s.Drop(id)
		}
	}
	return err
}
