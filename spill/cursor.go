package spill

import (
	"bytes"
	"slices"

	"example.com/wordcount/store"
)

// cursorMemory is what a cursor holds: a block, the row after it with Pebble's iterator and indexes, and
// the row before until it is collected.
const cursorMemory = 2*maxRow + 16<<10

// keyRange is the keys from lower, up to but without upper. A nil upper is no bound.
type keyRange struct{ lower, upper []byte }

func (r keyRange) covers(other keyRange) bool {
	return bytes.Compare(r.lower, other.lower) <= 0 &&
		(r.upper == nil || other.upper != nil && bytes.Compare(other.upper, r.upper) <= 0)
}

func prefixRange(prefix []byte) keyRange {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] < 0xff {
			return keyRange{bytes.Clone(prefix), append(prefix[:i:i], prefix[i]+1)}
		}
	}
	return keyRange{lower: bytes.Clone(prefix)}
}

// cursor reads the records of a range of one section of a run.
type cursor struct {
	record        // the current one
	block  []byte // ends where the range does

	run     run
	section byte
	upper   []byte
	rows    *store.Cursor
	more    bool // rows is at a row of the section that has not been read
	// gap, if its lower bound is set, is known to hold no key. Runs of sorted input and of a sort by count barely
	// overlap, so most ranges miss most runs, and this spares those ranges a block.
	gap keyRange
}

func (c *cursor) suffix() []byte { return c.block[c.start:c.end] }

// seek moves to the first record in the range, and gives the length of its common prefix with the lower bound.
func (c *cursor) seek(keys keyRange, d *decompressor) (found bool, common int, err error) {
	if c.gap.lower != nil && c.gap.covers(keys) {
		return false, 0, nil
	}
	if c.rows == nil {
		if c.rows, err = c.run.owner.store.NewCursor(c.run.ID); err != nil {
			return false, 0, err
		}
	}
	// The range starts in the last block whose label is certainly not above the bound, or later.
	above := append(append([]byte{c.section}, label(keys.lower)...), 0)
	c.upper = keys.upper
	if c.at(c.rows.SeekLT(above[:min(len(above), 1+maxLabel)])); !c.more {
		c.at(c.rows.SeekGE(above[:1]))
	}
	for c.continues() {
		c.at(c.rows.Next())
	}
	for {
		if found, err = c.nextBlock(d); !found {
			return false, 0, err
		}
		at, common, err := seek(c.block, keys.lower)
		if err != nil {
			return false, 0, err
		}
		if c.parse(c.block, at) {
			return true, common, nil
		}
	}
}

func (c *cursor) at(found bool) {
	c.more = found && len(c.rows.Key()) > 0 && c.rows.Key()[0] == c.section
}

func (c *cursor) continues() bool {
	return c.more && len(c.rows.Value()) > 0 && c.rows.Value()[0]&continuedRow != 0
}

// nextBlock moves to the first record of the next block, and reports whether the range has one.
func (c *cursor) nextBlock(d *decompressor) (found bool, err error) {
	if !c.more {
		return false, c.rows.Err()
	}
	if next := label(c.rows.Key()[1:]); c.upper != nil && bytes.Compare(next, c.upper) >= 0 {
		c.gap = keyRange{c.upper, bytes.Clone(next)}
		return false, nil
	}
	c.block = c.block[:0]
	for first := true; first || c.continues(); first = false {
		if len(c.block) > int(c.run.Longest)+maxHeader {
			return false, errBlock
		}
		if cap(c.block)-len(c.block) < maxRow+wide {
			size := maxRow + wide
			if !first {
				size += int(c.run.Longest) + maxHeader
			}
			c.block = append(make([]byte, 0, size), c.block...)
		}
		if c.block, err = d.appendRow(c.block, c.rows.Value()); err != nil {
			return false, err
		}
		c.at(c.rows.Next())
	}
	if err := c.rows.Err(); err != nil {
		return false, err
	}
	// The range ends in this block unless the next is certain to start within it.
	if c.upper != nil && (!c.more || bytes.Compare(label(c.rows.Key()[1:]), label(c.upper)) >= 0) {
		if err := c.clip(); err != nil || len(c.block) == 0 {
			return false, err
		}
	}
	if !c.parse(c.block, 0) || c.shared != 0 {
		return false, errBlock
	}
	return true, nil
}

// clip cuts the block at the upper bound.
func (c *cursor) clip() error {
	end, _, err := seek(c.block, c.upper)
	if err != nil {
		return err
	}
	if next := (record{}); next.parse(c.block, end) {
		// What the next key shares with the one before, it shares with the bound between them.
		c.gap = keyRange{c.upper, slices.Concat(c.upper[:next.shared], label(c.block[next.start:next.end]))}
		c.block, c.more = c.block[:end], false
	} else if !c.more {
		c.gap = keyRange{lower: c.upper}
	}
	return nil
}
