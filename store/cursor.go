package store

import "github.com/cockroachdb/pebble/v2"

// Cursor reads the rows of one run. A move reports whether it found a row; if not, Err says whether that was the end.
// Pebble forgets an error at the next seek, so a Cursor stops for good at the first.
type Cursor struct {
	store  *Store
	iter   *pebble.Iterator
	sought []byte
	value  []byte
	err    error
}

// NewCursor returns a cursor for one goroutine, which must Close it.
func (s *Store) NewCursor(id uint64) (*Cursor, error) {
	bounds := rangeOf(id)
	c := &Cursor{store: s, sought: appendID(nil, id)}
	err := s.call(func() (err error) {
		if err = s.stop.failure(); err == nil {
			c.iter, err = s.db.NewIter(&pebble.IterOptions{LowerBound: bounds.Start, UpperBound: bounds.End})
		}
		return err
	})
	if err != nil {
		if c.iter != nil {
			_ = c.iter.Close()
		}
		return nil, s.Explain(err)
	}
	return c, nil
}

// SeekGE moves to the first row at or after key.
func (c *Cursor) SeekGE(key []byte) bool {
	c.sought = append(c.sought[:idLen], key...)
	return c.move(func() bool { return c.iter.SeekGE(c.sought) })
}

// SeekLT moves to the last row before key.
func (c *Cursor) SeekLT(key []byte) bool {
	c.sought = append(c.sought[:idLen], key...)
	return c.move(func() bool { return c.iter.SeekLT(c.sought) })
}

// Next moves to the next row.
func (c *Cursor) Next() bool { return c.move(c.iter.Next) }

func (c *Cursor) move(step func() bool) (found bool) {
	if c.err != nil {
		return false
	}
	c.err = c.store.call(func() (err error) {
		if found = step(); !found {
			return c.iter.Error()
		}
		c.value, err = c.iter.ValueAndErr()
		return err
	})
	return found && c.err == nil
}

// Key is valid until the next move.
func (c *Cursor) Key() []byte { return c.iter.Key()[idLen:] }

// Value is valid until the next move.
func (c *Cursor) Value() []byte { return c.value }

// Err is the error that stopped the cursor, if any.
func (c *Cursor) Err() error { return c.store.Explain(c.err) }

// Close releases the cursor's block and table.
func (c *Cursor) Close() error { return c.store.Explain(c.store.call(c.iter.Close)) }
