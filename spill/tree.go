package spill

// A merger is a tree of losers with offset-value codes.
//
// Comparing whole keys at each level would read their long common prefixes again and again. Instead, keys are
// seen as columns of four bytes, and each contender carries one integer: the first column in which it differs
// from the key that last beat it, its bytes in that column, and the number of its cursor. Contenders on the path
// of the last winner are all coded against that winner, so the smaller integer is the smaller key and the
// loser's code stays true: a level costs a min and a max. Only equal codes send the merger to the keys, and then
// only to the bytes after that column.
//
// Front coding gives each record's first difference for free. The bytes that a match needs lie in the record's
// own suffix, so cursors never rebuild their keys; only the output does.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
)

// From its high bits, a code holds farColumn+1-column, the column's bytes, how many the key has there, and the cursor.
const (
	cursorBits  = 16
	cursorMask  = 1<<cursorBits - 1
	sizeBits    = 3
	columnShift = cursorBits + sizeBits + 32
	columnLen   = 4
	// farColumn stands for all later columns too. Only long keys reach it, and their records hold them whole.
	farColumn = longKey/columnLen + 1

	repeated  = 0 // the key equals the one that beat it
	exhausted = math.MaxUint64 &^ cursorMask
)

// codeOf codes a key that has word in this column, and ends size bytes after the column's start.
func codeOf(column int, word uint32, size int) uint64 {
	size = min(size, columnLen)
	kept := uint64(word) &^ (math.MaxUint32 >> (8 * size & 63))
	return uint64(farColumn+1-column)<<columnShift | kept<<(cursorBits+sizeBits) | uint64(size)<<cursorBits
}

// code codes the cursor's key against base, with which it has common bytes in common.
func (c *cursor) code(base []byte, common int) uint64 {
	column := common / columnLen
	if column >= farColumn {
		return codeOf(farColumn, 0, 0)
	}
	from, size := column*columnLen, c.shared+c.end-c.start
	if from >= c.shared {
		return codeOf(column, wordAt(c.block, c.start+from-c.shared), size-from)
	}
	return codeOf(column, splice(wordAt(base, from), wordAt(c.block, c.start), c.shared-from), size-from)
}

// wordAt may read the slack after data.
func wordAt(data []byte, at int) uint32 { return binary.BigEndian.Uint32(data[at : at+columnLen]) }

// splice is the first n bytes of head, and then tail.
func splice(head, tail uint32, n int) uint32 {
	shift := 8 * n & 31
	return head&^(math.MaxUint32>>shift) | tail>>shift
}

// merger merges ranges of a section of some runs, and reduces the values of equal keys.
type merger struct {
	cursors      []cursor
	losers       []uint64 // node n is above nodes 2n and 2n+1, and cursor i is node len(cursors)+i
	reduce       Reducer
	out          batch
	decompressor decompressor
}

func newMerger(runs []run, section byte, reduce Reducer) *merger {
	m := &merger{cursors: make([]cursor, len(runs)), losers: make([]uint64, len(runs)), reduce: reduce}
	for i, r := range runs {
		m.cursors[i] = cursor{run: r, section: section}
		m.out.longest = max(m.out.longest, int(r.Longest))
	}
	return m
}

func (m *merger) merge(ctx context.Context, keys keyRange, yield func([]Pair) error) error {
	if len(m.cursors) == 0 {
		return nil
	}
	out, losers := &m.out, m.losers
	out.reset(ctx, keys.lower, yield)
	winner, err := m.start(1, keys)
	if err != nil {
		return err
	}
	for winner < exhausted {
		i := winner & cursorMask
		c := &m.cursors[i]
		if winner&^cursorMask == repeated {
			if last := &out.pairs[len(out.pairs)-1]; !m.reduce.Fold(&last.Value, c.value) {
				return &OverflowError{bytes.Clone(last.Key)}
			}
		} else if err := out.add(&c.record, c.block); err != nil {
			return c.explain(err)
		}
		if c.end == len(c.block) {
			if winner, err = m.nextBlock(c); err != nil {
				return c.explain(err)
			}
		} else {
			if !c.parse(c.block, c.end) || c.shared > out.end-out.start {
				return c.explain(errBlock)
			}
			from := c.shared &^ (columnLen - 1)
			word := splice(wordAt(out.text, out.start+from), wordAt(c.block, c.start), c.shared-from)
			winner = codeOf(from/columnLen, word, c.shared+c.end-c.start-from)
		}
		winner |= i
		for node := (uint64(len(losers)) + i) / 2; node > 0; node /= 2 {
			if other := losers[node]; (winner^other)&^cursorMask != 0 {
				// The compiler would make a branch of min here, since the winner chooses what is loaded next.
				_, isLess := bits.Sub64(other, winner, 0)
				swap := (winner ^ other) & -isLess
				winner, losers[node] = winner^swap, other^swap
			} else {
				winner, losers[node] = m.breakTie(winner, other)
			}
		}
	}
	return out.flush()
}

// start seeks the cursors under a node, plays their matches and returns the winner.
func (m *merger) start(node int, keys keyRange) (winner uint64, err error) {
	if i := node - len(m.cursors); i >= 0 {
		c := &m.cursors[i]
		found, common, err := c.seek(keys, &m.decompressor)
		if !found {
			return exhausted, c.explain(err)
		}
		return c.code(m.out.last(), common) | uint64(i), nil
	}
	var sides [2]uint64
	for side := range sides {
		if sides[side], err = m.start(2*node+side, keys); err != nil {
			return 0, err
		}
	}
	winner, m.losers[node] = min(sides[0], sides[1]), max(sides[0], sides[1])
	if (sides[0]^sides[1])&^cursorMask == 0 {
		winner, m.losers[node] = m.breakTie(sides[0], sides[1])
	}
	return winner, nil
}

// nextBlock codes the first key of a block, which is stored whole.
func (m *merger) nextBlock(c *cursor) (code uint64, err error) {
	if found, err := c.nextBlock(&m.decompressor); !found {
		return exhausted, err
	}
	return c.code(m.out.last(), commonPrefix(c.suffix(), m.out.last())), nil
}

// breakTie plays a match between equal codes, and codes the loser against the winner.
func (m *merger) breakTie(a, b uint64) (winner, loser uint64) {
	if code := a &^ cursorMask; code == repeated || code == exhausted {
		return a, b
	}
	from := (farColumn + 1 - int(a>>columnShift)) * columnLen
	if from < farColumn*columnLen {
		if a>>cursorBits&(1<<sizeBits-1) < columnLen { // both keys end in the column
			return a, repeated | b&cursorMask
		}
		from += columnLen
	}
	x, y := &m.cursors[a&cursorMask], &m.cursors[b&cursorMask]
	restX, restY := x.block[x.start+from-x.shared:x.end], y.block[y.start+from-y.shared:y.end]
	n := commonPrefix(restX, restY)
	if n == len(restY) && n == len(restX) {
		return a, repeated | b&cursorMask
	}
	if n == len(restY) || n < len(restX) && restX[n] > restY[n] {
		a, b, y = b, a, x
	}
	return a, y.code(nil, from+n) | b&cursorMask
}

// explain names the store in an error that is the block's fault.
func (c *cursor) explain(err error) error {
	if errors.Is(err, errBlock) {
		return c.run.owner.store.Explain(err)
	}
	return err
}

func (m *merger) Close() (err error) {
	for i := range m.cursors {
		if c := &m.cursors[i]; c.rows != nil {
			err = cmp.Or(err, c.rows.Close())
			c.rows = nil
		}
	}
	m.decompressor.close()
	return err
}
