package spill

// A join is two merges that are cut into parts at the same keys. Each of its pairs holds a key and its two
// values, so that it can be ranked like any other: a serial number, which keeps the order of the keys whatever
// follows, then the two values as varints, and then the key itself.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"slices"
)

const (
	serialLen  = 8
	serialBits = 36 // within a part
)

// A Score gives the value of a key from its value in each side of a join, or leaves the key out.
type Score func(a, b int64) (value int64, keep bool)

// Join gives a pair for each key of a or b, in key order, for [SplitJoined] to take apart.
// Without a score, its value is 0.
func Join(ctx context.Context, a, b *Runs, score Score, scratch *Runs, l Limits) (Parts, error) {
	j := &joined{score: score}
	for i, set := range []*Runs{a, b} {
		side, err := mergeAll(ctx, set.pin(), keyRange{}, set.config.Reduce, scratch, l.share(1, 2))
		if err != nil {
			return nil, err
		}
		j.sides[i] = side.runs
	}
	var err error
	j.merged, err = divide(ctx, slices.Concat(j.sides[:]...), keyRange{}, a.config.Reduce, l.share(2, 3))
	return j, err
}

// SplitJoined returns the key that a pair of a join stands for, and its value in each side, or 0 where it is absent.
func SplitJoined(joined []byte) (key []byte, a, b int64) {
	a, n := binary.Varint(joined[serialLen:])
	b, m := binary.Varint(joined[serialLen+n:])
	return joined[serialLen+n+m:], a, b
}

type joined struct {
	*merged // of both sides, for its parts
	sides   [2][]run
	score   Score
}

func (j *joined) Open() PartReader {
	return &joinedReader{joined: j, left: newMerger(j.sides[0], blockSection, j.reduce), right: newMerger(j.sides[1], blockSection, j.reduce)}
}

type joinedReader struct {
	*joined
	left, right *merger

	yield  func([]Pair) error
	serial uint64
	text   []byte
	pairs  []Pair
}

func (r *joinedReader) Read(ctx context.Context, part int, yield func([]Pair) error) error {
	r.yield, r.serial = yield, uint64(part)<<serialBits
	keys := keyRange{r.bounds[part], r.bounds[part+1]}
	left, right := pull(ctx, r.left, keys), pull(ctx, r.right, keys)
	defer left.stop()
	defer right.stop()
	for {
		var order int
		switch inLeft, inRight := left.fill(), right.fill(); {
		case left.err != nil || right.err != nil:
			return cmp.Or(left.err, right.err)
		case inLeft && inRight:
			order = bytes.Compare(left.pairs[0].Key, right.pairs[0].Key)
		case inLeft:
			order = -1
		case inRight:
			order = 1
		default:
			return r.flush()
		}
		var a, b Pair
		if order <= 0 {
			a, left.pairs = left.pairs[0], left.pairs[1:]
		}
		if order >= 0 {
			b, right.pairs = right.pairs[0], right.pairs[1:]
			a.Key = b.Key
		}
		if err := r.add(a.Key, a.Value, b.Value); err != nil {
			return err
		}
	}
}

func (r *joinedReader) add(key []byte, a, b int64) error {
	var value int64
	if r.score != nil {
		var keep bool
		if value, keep = r.score(a, b); !keep {
			return nil
		}
	}
	if size := serialLen + 2*binary.MaxVarintLen64 + len(key) + wide; len(r.text)+size > cap(r.text) || len(r.pairs) == batchPairs {
		if err := r.flush(); err != nil {
			return err
		}
		r.text = slices.Grow(r.text, max(size, batchText))
	}
	start := len(r.text)
	r.text = appendKey(binary.AppendVarint(binary.AppendVarint(binary.BigEndian.AppendUint64(r.text, r.serial), a), b), key)
	r.pairs, r.serial = append(r.pairs, Pair{r.text[start:], value}), r.serial+1
	return nil
}

func (r *joinedReader) flush() error {
	pairs := r.pairs
	if r.text, r.pairs = r.text[:0], r.pairs[:0]; len(pairs) == 0 {
		return nil
	}
	return r.yield(pairs)
}

func (r *joinedReader) Close() error { return cmp.Or(r.left.Close(), r.right.Close()) }

// side is a merge that is read a pair at a time.
type side struct {
	next  func() ([]Pair, bool)
	stop  func()
	pairs []Pair // what is left of its batch
	ended bool
	err   error
}

var errStopped = errors.New("the join has stopped")

func pull(ctx context.Context, m *merger, keys keyRange) *side {
	s := new(side)
	s.next, s.stop = iter.Pull(func(yield func([]Pair) bool) {
		s.err = m.merge(ctx, keys, func(pairs []Pair) error {
			if !yield(pairs) {
				return errStopped
			}
			return nil
		})
	})
	return s
}

// fill reports whether there is another pair.
func (s *side) fill() bool {
	if len(s.pairs) == 0 && !s.ended {
		s.pairs, _ = s.next()
		s.ended = len(s.pairs) == 0 // a merge yields no empty batch
	}
	return !s.ended
}
