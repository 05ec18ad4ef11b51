package sieve

import (
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/tokenize"
)

// batchLen keys are hashed, and their cells fetched, before any is looked at.
const batchLen = 512

// A filter stands before one worker's combiner for one pass.
type filter struct {
	*Sieve
	next tokenize.Sink
	seen *tally
	novelty

	hashes [batchLen]uint64
	chosen [batchLen]uint16
	others [batchLen]int64
	// What goes on to the combiner.
	spans  []kernel.Span
	values []int64
}

// Filter returns the sink that gives next only the keys that the present pass counts exactly.
func (s *Sieve) Filter(next tokenize.Sink) tokenize.Sink {
	return &filter{Sieve: s, next: next, seen: s.newTally()}
}

func (f *filter) Count(text []byte, spans []kernel.Span) error { return f.Add(text, spans, nil) }

func (f *filter) Add(text []byte, spans []kernel.Span, values []int64) error {
	if f.histogram == nil && !f.bypass.Load() {
		return f.next.Add(text, spans, values)
	}
	f.spans, f.values = f.spans[:0], f.values[:0]
	for first := 0; first < len(spans); {
		batch := f.sameGroup(text, spans[first:min(first+batchLen, len(spans))])
		var amounts []int64
		if values != nil {
			amounts = values[first:][:len(batch)]
		}
		first += len(batch)

		hashes := f.hasher.Spans(f.hashes[:], text, batch)
		if f.histogram == nil {
			listed := f.candidates.selectListed(&f.chosen, hashes, text, batch)
			f.keep(listed, batch, amounts)
			// The candidates join the sums when the dictionary is absorbed.
			hashes, amounts = without(hashes, hashes, listed), without(f.others[:], amounts, listed)
			f.seen.add(hashes, amounts)
			f.seen.groups.pending += int64(len(hashes))
			f.sample(hashes, &f.novel)
			f.sketch.add(hashes, amounts, &f.seen.excess)
		} else if f.seen.add(hashes, amounts); !f.KeepsAll() {
			f.keep(f.sketch.selectReaching(&f.chosen, hashes, f.seen.groups.current.threshold), batch, amounts)
		}
	}
	switch {
	case f.KeepsAll():
		return f.next.Add(text, spans, values)
	case values == nil:
		return f.next.Count(text, f.spans)
	}
	return f.next.Add(text, f.spans, f.values)
}

// sameGroup enters the group of the first span, and returns the spans that go on in it.
func (f *filter) sameGroup(text []byte, spans []kernel.Span) []kernel.Span {
	f.seen.groups.enter(text[spans[0].Start:spans[0].End])
	if f.groups.isGrouped {
		for i, s := range spans {
			if !f.seen.groups.holds(text[s.Start:s.End]) {
				return spans[:i]
			}
		}
	}
	return spans
}

func (f *filter) keep(chosen []uint16, spans []kernel.Span, values []int64) {
	for _, i := range chosen {
		if f.spans = append(f.spans, spans[i]); values != nil {
			f.values = append(f.values, values[i])
		}
	}
}

// without returns items less those at some ascending indexes, in any order, and in the memory of dst if it must.
func without[T uint64 | int64](dst, items []T, indexes []uint16) []T {
	if items == nil || len(indexes) == 0 {
		return items
	}
	n := copy(dst, items)
	for i := len(indexes) - 1; i >= 0; i-- {
		n--
		dst[indexes[i]] = dst[n]
	}
	return dst[:n]
}
