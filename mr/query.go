package mr

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"example.com/wordcount/spill"
)

// Pair is a key and its value. The key is only lent: it must not be changed,
// appended to or kept.
type Pair = spill.Pair

// Encoder appends the encoding of pairs to dst.
type Encoder = spill.Encoder

// Query selects and orders the pairs of a result. Its zero value gives all of
// them, in the unsigned byte order of their keys.
type Query struct {
	// Prefix keeps the keys that start with it.
	Prefix []byte
	// Min, if set, keeps the values that reach it.
	Min *int64
	// Top, if positive, keeps that many of the highest values. Ties go to the lower key.
	Top int
	// ByCount orders by value, highest first, and ties by key.
	ByCount bool
	// Observe, if set, is called once on each goroutine. Between them, the
	// functions that it returns see every pair under Prefix once, before Min and Top.
	Observe func() func([]Pair)
}

// All iterates over the pairs in order. Each key is valid until the next. An
// error comes last, with an empty pair.
func (r *Result) All(ctx context.Context, q Query) iter.Seq2[Pair, error] {
	// Going through Encode keeps the sorting and merging parallel.
	const header = 12
	encode := func(dst []byte, pairs []Pair) ([]byte, error) {
		for _, p := range pairs {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(p.Value))
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(p.Key))), p.Key...)
		}
		return dst, nil
	}
	return func(yield func(Pair, error) bool) {
		var stopped error
		err := r.Encode(ctx, q, func() Encoder { return encode }, func(data []byte) error {
			for len(data) > 0 {
				end := header + int(binary.LittleEndian.Uint32(data[8:]))
				if !yield(Pair{Key: data[header:end:end], Value: int64(binary.LittleEndian.Uint64(data))}, nil) {
					stopped = errors.New("the loop ended")
					return stopped
				}
				data = data[end:]
			}
			return nil
		})
		if err != nil && stopped == nil {
			yield(Pair{}, err)
		}
	}
}

// Encode encodes the pairs in parallel, with an encoder for each goroutine, and
// passes the bytes to write in order.
func (r *Result) Encode(ctx context.Context, q Query, newEncoder func() Encoder, write func([]byte) error) error {
	return r.query(ctx, q, true, func(pairs spill.Parts, limits spill.Limits) error {
		return spill.Encode(ctx, pairs, limits, newEncoder, write)
	})
}

// Scan visits the pairs in parallel and in no order, with a visitor for each goroutine.
func (r *Result) Scan(ctx context.Context, q Query, newVisitor func() func([]Pair) error) error {
	q.ByCount = false
	return r.query(ctx, q, false, func(pairs spill.Parts, limits spill.Limits) error {
		return spill.Scan(ctx, pairs, limits.Workers, newVisitor)
	})
}

// query merges, filters and ranks the pairs for consume. Those steps run side
// by side, so each gets a share of the memory.
func (r *Result) query(ctx context.Context, q Query, ordered bool, consume func(spill.Parts, spill.Limits) error) error {
	return r.work(func(scratch *spill.Runs, limits spill.Limits) (err error) {
		ranked := q.Top > 0 || q.ByCount
		if ranked && r.dictionary == nil {
			limits.Memory /= 3
		} else {
			limits.Memory /= 2
		}
		if q.Top > 0 {
			ordered = q.Top > spill.MaxUnsortedTop
		}

		defer r.monitor.during(PhaseMerge)()
		var pairs spill.Parts
		switch {
		case r.dictionary == nil:
			pairs, err = spill.Merge(ctx, r.runs, q.Prefix, scratch, limits)
		case ordered || len(q.Prefix) > 0:
			pairs = r.dictionary.Sorted(q.Prefix)
		default:
			pairs = r.dictionary.Unsorted()
		}
		if err != nil {
			return err
		}
		if q.Observe != nil {
			pairs = spill.Observe(pairs, q.Observe)
		}
		if q.Min != nil {
			pairs = spill.Transform(pairs, func() func([]Pair) []Pair { return q.dropBelowMin })
		}
		if q.Top > 0 {
			pairs, err = spill.Top(ctx, pairs, q.Top, q.ByCount, scratch, limits)
		} else if q.ByCount {
			pairs, err = spill.ByCount(ctx, pairs, scratch, limits)
		}
		if err != nil {
			return err
		}
		defer r.monitor.during(PhaseWrite)()
		return consume(pairs, limits)
	})
}

func (q Query) dropBelowMin(pairs []Pair) []Pair {
	return slices.DeleteFunc(pairs, func(p Pair) bool { return p.Value < *q.Min })
}
