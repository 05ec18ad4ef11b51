package sieve

import (
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/tokenize"
)

// batchLen keys are hashed, and their cells fetched, before any is looked at.
const batchLen = 128

// A filter stands before one worker's combiner for one pass.
type filter struct {
	*Sieve
	next   tokenize.Sink
	groups cursor
	sums

	hashes [batchLen]uint64
	chosen [batchLen]uint16
	others [batchLen]int64
	// What goes on to the combiner.
	spans  []kernel.Span
	values []int64
}

// Filter returns the sink that gives next only the keys that the present pass counts exactly.
func (s *Sieve) Filter(next tokenize.Sink) tokenize.Sink {
	if s.histogram == nil && !s.BypassesCombiner {
		return next
	}
	f := &filter{Sieve: s, next: next, groups: s.groups.newCursor()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.filters = append(s.filters, f)
	return f
}

func (f *filter) Count(text []byte, spans []kernel.Span) error { return f.Add(text, spans, nil) }

func (f *filter) Add(text []byte, spans []kernel.Span, values []int64) error {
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
			f.sums.add(hashes, amounts)
			f.groups.pending += int64(len(hashes))
			f.sketch.add(hashes, amounts)
		} else if f.sums.add(hashes, amounts); !f.KeepsAll() {
			f.keep(f.sketch.selectReaching(&f.chosen, hashes, f.groups.current.threshold), batch, amounts)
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
	f.groups.enter(text[spans[0].Start:spans[0].End])
	if f.Sieve.groups.isGrouped {
		for i, s := range spans {
			if !f.groups.holds(text[s.Start:s.End]) {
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

// sums stand for the keys of a pass, whatever their order.
type sums struct {
	checksum uint64 // of each key's hash times its value
	total    int64  // of the values alone
}

// add takes keys with their values, which are all 1 if there are none.
func (s *sums) add(hashes []uint64, values []int64) {
	var more sums
	if values == nil {
		for _, hash := range hashes {
			more.checksum += hash
		}
		more.total = int64(len(hashes))
	}
	for i, value := range values {
		more.checksum += hashes[i] * uint64(value)
		more.total += value
	}
	s.join(more)
}

func (s *sums) join(more sums) {
	s.checksum += more.checksum
	s.total += more.total
}
