package spill

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"sync/atomic"

	"example.com/wordcount/spill/group"
)

// Join passes each key of a or b to visit, in key order, with its value in each; 0 where it is absent.
// The key is valid until visit returns.
func Join(ctx context.Context, a, b *Runs, scratch *Runs, l Limits, visit func(key []byte, a, b int64) error) error {
	var sides [2]side
	for i, set := range []*Runs{a, b} {
		p, err := Merge(ctx, []*Runs{set}, nil, scratch, l.share(1, 2))
		if err != nil {
			return err
		}
		next, stop := iter.Pull2(batches(ctx, p))
		defer stop()
		sides[i].next = next
	}
	left, right := &sides[0], &sides[1]
	for {
		if err := cmp.Or(left.fill(), right.fill()); err != nil {
			return err
		}
		var order int
		switch {
		case len(left.pairs)+len(right.pairs) == 0:
			return nil
		case len(left.pairs) == 0:
			order = 1
		case len(right.pairs) == 0:
			order = -1
		default:
			order = bytes.Compare(left.pairs[0].Key, right.pairs[0].Key)
		}
		var inA, inB Pair
		var key []byte
		if order <= 0 {
			inA, left.pairs = left.pairs[0], left.pairs[1:]
			key = inA.Key
		}
		if order >= 0 {
			inB, right.pairs = right.pairs[0], right.pairs[1:]
			key = inB.Key
		}
		if err := visit(key, inA.Value, inB.Value); err != nil {
			return err
		}
	}
}

// side is what is left of one input's batch.
type side struct {
	next  func() ([]Pair, error, bool)
	pairs []Pair
	ended bool
}

func (s *side) fill() (err error) {
	for len(s.pairs) == 0 && !s.ended && err == nil {
		var more bool
		s.pairs, err, more = s.next()
		s.ended = !more
	}
	return err
}

// errEnough is how a yield stops a Read that has not failed.
var errEnough = errors.New("enough pairs were read")

// batches reads all of p in order. An error comes last, without pairs.
func batches(ctx context.Context, p Parts) iter.Seq2[[]Pair, error] {
	return func(yield func([]Pair, error) bool) {
		stopped := false
		err := group.Guard(func() error {
			return eachPart(ctx, p, new(atomic.Int64), func(r PartReader, part int) error {
				return r.Read(ctx, part, func(pairs []Pair) error {
					if stopped = !yield(pairs, nil); stopped {
						return errEnough
					}
					return nil
				})
			})
		})
		if err != nil && !stopped {
			yield(nil, err)
		}
	}
}
