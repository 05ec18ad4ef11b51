package store

// The checkpoint is run 0, which is replaced whole by one atomic ingest and excise. It is small: it only
// names runs, which were synced when they were ingested.

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// The first byte of the key of a checkpoint's row.
const (
	headRow     = 'h'
	idRow       = 'i'
	ledgerRow   = 'l'
	pendingRow  = 'p'
	runRow      = 'r'
	settingRow  = 's'
	fallbackRow = 't' // alone, or before the key of one of the fallback's runs
)

type checkpoint struct {
	State
	number    uint64 // commits count from 1
	id        string
	ledger    []Run // oldest first
	fallback  *snapshot
	candidate *snapshot // is not saved
}

// snapshot is the runs of a commit.
type snapshot struct{ counts, ledger []Run }

// held returns the runs that must not be dropped. It may repeat some.
func (c *checkpoint) held() snapshot {
	all := snapshot{c.Runs, c.ledger}
	for _, other := range []*snapshot{c.fallback, c.candidate} {
		if other != nil {
			all = snapshot{slices.Concat(all.counts, other.counts), slices.Concat(all.ledger, other.ledger)}
		}
	}
	return all
}

// head is the value of the head row.
type head struct {
	Number   uint64
	Rows     uint64 // that follow
	Finished bool
}

// rows passes the checkpoint's rows to add, in key order.
func (c *checkpoint) rows(add func(key, value []byte) error) error {
	rows := map[string][]byte{}
	addRuns := func(runs []Run, prefix ...byte) {
		for i, run := range runs {
			rows[string(appendID(prefix, uint64(i)))] = encodeFixed(run)
		}
	}
	addRuns(c.ledger, ledgerRow)
	addRuns(c.Runs, runRow)
	if c.fallback != nil {
		rows[string(fallbackRow)] = nil
		addRuns(c.fallback.ledger, fallbackRow, ledgerRow)
		addRuns(c.fallback.counts, fallbackRow, runRow)
	}
	rows[string(idRow)] = []byte(c.id)
	if len(c.Pending) > 0 {
		rows[string(pendingRow)] = c.Pending
	}
	for name, value := range c.Settings {
		rows[string(settingRow)+name] = []byte(value)
	}
	rows[string(headRow)] = encodeFixed(head{c.number, uint64(len(rows)), c.Finished})
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		if err := add([]byte(key), rows[key]); err != nil {
			return err
		}
	}
	return nil
}

func encodeFixed[T head | Run](value T) []byte {
	encoded, _ := binary.Append(nil, binary.BigEndian, value) // fails only for types of no fixed size
	return encoded
}

func decodeFixed[T head | Run](encoded []byte, into *T) bool {
	n, err := binary.Decode(encoded, binary.BigEndian, into)
	return err == nil && n == len(encoded)
}

// parseRun appends a run to a list. Version 1 did not record Largest.
func parseRun(value []byte, list *[]Run) bool {
	var run Run
	ok := decodeFixed(value, &run) || decodeFixed(binary.BigEndian.AppendUint64(slices.Clip(value), math.MaxUint64), &run)
	*list = append(*list, run)
	return ok && run.ID > 0 && min(run.Bytes, run.Blocks, run.Longest) >= 0
}

var errCheckpoint = fmt.Errorf("%w: its checkpoint is malformed", ErrDamaged)

// parseCheckpoint is the inverse of checkpoint.rows. No rows at all is a store before its first commit.
func parseCheckpoint(rows iter.Seq2[[]byte, []byte]) (checkpoint, error) {
	var c checkpoint
	var h head
	var seen uint64
	for key, value := range rows {
		ok := false
		switch seen++; {
		case len(key) == 0:
		case seen == 1:
			ok = key[0] == headRow && decodeFixed(value, &h) && h.Number > 0
			c.number, c.Finished, c.Settings = h.Number, h.Finished, map[string]string{}
		case key[0] == ledgerRow:
			ok = parseRun(value, &c.ledger)
		case key[0] == runRow:
			ok = parseRun(value, &c.Runs)
		case key[0] == idRow:
			ok, c.id = true, string(value)
		case key[0] == pendingRow:
			ok, c.Pending = len(value) > 0, slices.Clone(value)
		case key[0] == fallbackRow && len(key) == 1:
			ok, c.fallback = true, new(snapshot)
		case key[0] == fallbackRow && c.fallback != nil:
			ok = key[1] == ledgerRow && parseRun(value, &c.fallback.ledger) || key[1] == runRow && parseRun(value, &c.fallback.counts)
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
	held := s.committed.held()
	for _, run := range slices.Concat(held.counts, held.ledger) {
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
