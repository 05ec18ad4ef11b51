package tokenize

import (
	"context"
	"errors"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/tokens"
)

// This file says where batches may meet, and what passes from one to the next.

// Cut implements record.Cutter.
func (p *Plan) Cut(text []byte) int {
	if p.most > 1 && p.config.Tokens.Record != tokens.File {
		// Nothing is carried past a line end, so one that is near is worth more.
		near := max(len(text)-pieceLen, 0)
		if n := record.CutLines(text[near:]); n > 0 {
			return near + n
		}
	}
	return p.batchCut.last(text)
}

// Carry implements record.Cutter. It maps ever longer tails of text, with the
// stages of any Mapper, until one settles which tokens the next n-gram starts with.
func (p *Plan) Carry(prev, text []byte) ([]byte, error) {
	if p.config.Tokens.Record != tokens.File && len(text) > 0 && isLineEnd(text[len(text)-1]) {
		return nil, nil
	}
	m, _ := p.carriers.Get().(*Mapper)
	if m == nil {
		m = p.NewMapper(nil, p.budget)
	}
	defer p.carriers.Put(m)
	defer m.Close()
	for start, reach := len(text), 16*p.most; ; reach *= 4 {
		start = p.batchCut.last(text[:max(start-reach, 0)])
		var carry []byte
		if start == 0 {
			carry = prev
		}
		carry, settled, err := m.lookBack(carry, text[start:])
		if refusal, ok := errors.AsType[*memory.TooLargeError](err); ok {
			return nil, refusal
		}
		// Any other error is in the text. The worker that maps it meets it too, and knows its place.
		if err != nil || settled || start == 0 {
			return carry, nil
		}
	}
}

// lookBack maps text, and returns the tokens that n-grams after it start with.
// They are settled if no text further back could change them.
func (m *Mapper) lookBack(prev, text []byte) (carry []byte, settled bool, err error) {
	m.record++
	first, firstPlace := m.record, m.lastPlace()
	if err := m.mapBatch(context.Background(), &record.Batch{Text: text, Carry: prev}); err != nil {
		return nil, false, err
	}
	carry, n := m.ngrams.save()
	return carry, n == m.plan.most-1 || m.record != first || m.lastPlace()-firstPlace > int64(n), nil
}

func (m *Mapper) lastPlace() int64 {
	if m.placer == nil {
		return 0
	}
	return m.placer.last
}
