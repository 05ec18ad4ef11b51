package mr

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/spill"
)

// Pair is a key and its value. The key is only lent: it must not be changed or kept.
type Pair = spill.Pair

// Encoder appends the encoding of pairs to dst.
type Encoder = spill.Encoder

// Query selects and orders the pairs of a result. Its zero value gives all of
// them, in the unsigned byte order of their keys. In a grouped result, each of
// its fields applies within each group, and to the key without its group.
type Query struct {
	// Prefix keeps the keys that start with it.
	Prefix []byte
	// Keys, if it is not nil, keeps these keys. It reads all the others too, unlike [Result.Lookup].
	Keys []string
	// Min, if set, keeps the values that reach it.
	Min *int64
	// Top, if positive, keeps that many of the highest values. Ties go to the lower key.
	Top int
	// ByCount orders by value, highest first, and ties by key.
	ByCount bool
	// Observe, if set, is called once on each goroutine. Between them, the functions that
	// it returns see once every pair that Prefix and Keys keep, before Min and Top.
	Observe func() func([]Pair)
	// Score gives each pair of a join its value, from those in the two stores, or leaves it out.
	Score func(a, b int64) (value int64, keep bool)
	// SpareCapacity lets Scan and Encode lend keys whose capacity goes past their end, so that short keys can be
	// copied with wide moves. Those bytes belong to other keys, so appending to such a key corrupts the result.
	SpareCapacity bool
}

// All iterates over the pairs in order. Each key is valid until the next. An
// error comes last, with an empty pair.
func (r *Result) All(ctx context.Context, q Query) iter.Seq2[Pair, error] {
	// Workers can merge ahead of the loop only if their pairs are copied somewhere, and Encode's queues are that place.
	q.SpareCapacity = true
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
	if !r.answers(q) {
		return ErrRuledOut
	}
	return r.work(func(scratch *spill.Runs, limits spill.Limits) error {
		ranking, ranked := spill.Ranking{Top: q.Top, ByCount: q.ByCount}, q.Top > 0 || q.ByCount
		if r.Grouped() && !r.joined {
			ranking.GroupLen = record.GroupLen
		}
		if ranked {
			ordered = ranking.NeedsOrder()
		}
		if ranked && r.dictionary == nil {
			limits.Memory /= 3
		} else {
			limits.Memory /= 2
		}

		defer r.monitor.during(PhaseMerge)()
		pairs, err := r.selected(ctx, q, ordered, scratch, limits)
		if err != nil {
			return err
		}
		if q.Observe != nil {
			pairs = spill.Observe(pairs, q.newObserver)
		}
		if q.Min != nil {
			pairs = keep(pairs, func(p Pair) bool { return p.Value >= *q.Min })
		}
		if ranked {
			if pairs, err = spill.Rank(ctx, pairs, ranking, scratch, limits); err != nil {
				return err
			}
		}
		if !q.SpareCapacity {
			pairs = spill.Transform(pairs, func() func([]Pair) []Pair { return clipKeys })
		}
		defer r.monitor.during(PhaseWrite)()
		return consume(pairs, limits)
	})
}

// selected gives the pairs that q.Prefix and q.Keys keep.
func (r *Result) selected(ctx context.Context, q Query, ordered bool, scratch *spill.Runs, limits spill.Limits) (pairs spill.Parts, err error) {
	seek, filter := q.Prefix, []byte(nil)
	if r.Grouped() || r.joined { // the keys under a prefix are not one range
		seek, filter = nil, q.Prefix
	}
	switch {
	case r.joined:
		pairs, err = spill.Join(ctx, r.runs[0], r.runs[1], q.Score, scratch, limits)
	case r.dictionary == nil:
		pairs, err = spill.Merge(ctx, r.runs, seek, scratch, limits)
	case ordered || len(seek) > 0:
		pairs = r.dictionary.Sorted(seek)
	default:
		pairs = r.dictionary.Unsorted()
	}
	if len(filter) > 0 {
		pairs = keep(pairs, func(p Pair) bool { return bytes.HasPrefix(r.bareKey(p.Key), filter) })
	}
	if q.Keys != nil {
		wanted := map[string]bool{}
		for _, key := range q.Keys {
			wanted[key] = true
		}
		pairs = keep(pairs, func(p Pair) bool { return wanted[string(r.bareKey(p.Key))] })
	}
	return pairs, err
}

func keep(pairs spill.Parts, wanted func(Pair) bool) spill.Parts {
	filter := func(batch []Pair) []Pair { return slices.DeleteFunc(batch, func(p Pair) bool { return !wanted(p) }) }
	return spill.Transform(pairs, func() func([]Pair) []Pair { return filter })
}

// newObserver gives q.Observe a batch of its own, so that nothing that it does to that changes the answer.
func (q Query) newObserver() func([]Pair) {
	observe, own := q.Observe(), []Pair(nil)
	return func(pairs []Pair) {
		own = append(own[:0], pairs...)
		observe(clipKeys(own))
	}
}

// clipKeys makes append copy a key, instead of writing over what follows it.
func clipKeys(pairs []Pair) []Pair {
	for i := range pairs {
		pairs[i].Key = slices.Clip(pairs[i].Key)
	}
	return pairs
}
