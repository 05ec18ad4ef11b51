package store

import (
	"bytes"
	"cmp"
	"slices"
)

// ledgerReader has a cursor on each of some runs of the ledger. Readers are kept between
// look-ups: opening a cursor costs more than a seek, and the next key is often in the same block.
type ledgerReader struct {
	commit  uint64
	cursors []*Cursor // newest first
	live    []*Cursor // those that a scan has not exhausted
	key     []byte
}

func (s *Store) newLedgerReader(runs []Run) (*ledgerReader, error) {
	r := new(ledgerReader)
	for _, run := range slices.Backward(runs) {
		c, err := s.NewCursor(run.ID)
		if err != nil {
			r.close()
			return nil, err
		}
		r.cursors = append(r.cursors, c)
	}
	return r, nil
}

// close has no error to give that a move of a cursor has not given already.
func (r *ledgerReader) close() {
	for _, c := range r.cursors {
		_ = c.Close()
	}
}

// scan visits the newest entry, deletions included, for each key that starts with prefix, from the key from on.
// There are few enough runs to look at each at every step.
func (r *ledgerReader) scan(from, prefix []byte, visit func(key, value []byte) (more bool)) (err error) {
	if bytes.Compare(from, prefix) < 0 {
		from = prefix
	}
	inRange := func(c *Cursor, found bool) bool {
		err = cmp.Or(err, c.Err())
		return found && bytes.HasPrefix(c.Key(), prefix)
	}
	r.live = r.live[:0]
	for _, c := range r.cursors {
		if inRange(c, c.SeekGE(from)) {
			r.live = append(r.live, c)
		}
	}
	for len(r.live) > 0 && err == nil {
		least := slices.MinFunc(r.live, func(a, b *Cursor) int { return bytes.Compare(a.Key(), b.Key()) })
		if r.key = append(r.key[:0], least.Key()...); !visit(r.key, least.Value()) {
			break
		}
		r.live = slices.DeleteFunc(r.live, func(c *Cursor) bool { return bytes.Equal(c.Key(), r.key) && !inRange(c, c.Next()) })
	}
	return err
}

// Get returns the committed value of a key in the ledger.
func (s *Store) Get(key []byte) (value []byte, ok bool, err error) {
	err = s.readLedger(func(r *ledgerReader) error {
		for _, c := range r.cursors {
			if c.SeekGE(key) && bytes.Equal(c.Key(), key) {
				value = bytes.Clone(c.Value())
				return nil
			} else if err := c.Err(); err != nil {
				return err
			}
		}
		return nil
	})
	return value, len(value) > 0, err
}

// ScanLedger visits in order the committed entries whose keys start with prefix, from the key from on.
func (s *Store) ScanLedger(from, prefix []byte, visit func(key, value []byte) (more bool)) error {
	return s.readLedger(func(r *ledgerReader) error {
		return r.scan(from, prefix, func(key, value []byte) bool { return len(value) == 0 || visit(key, value) })
	})
}

// readLedger lends a reader of the committed ledger.
func (s *Store) readLedger(read func(*ledgerReader) error) (err error) {
	var r *ledgerReader
	s.mu.Lock()
	if n := len(s.idle) - 1; n >= 0 {
		r, s.idle = s.idle[n], s.idle[:n]
	} else if r, err = s.newLedgerReader(s.committed.ledger); err == nil {
		r.commit = s.committed.number
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err == nil && r.commit == s.committed.number {
			s.idle = append(s.idle, r)
		} else {
			r.close()
		}
	}()
	return read(r)
}

// closeIdleReaders must follow each commit. Readers see the ledger as it was, and keep dropped runs on disk.
func (s *Store) closeIdleReaders() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.idle {
		r.close()
	}
	s.idle = nil
}
