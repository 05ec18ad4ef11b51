package tokenize

import (
	"context"
	"fmt"
	"sync"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/tokens"
)

// A spanList gathers the spans of a tokenizer that finds them one at a time.
type spanList struct {
	yield func([]kernel.Span) error
	err   error // the first failure, after which nothing is yielded
	n     int
	spans [chunkLen]kernel.Span
}

func (l *spanList) add(s kernel.Span) {
	l.spans[uint(l.n)%chunkLen] = s
	if l.n++; l.n == chunkLen {
		l.flush()
	}
}

func (l *spanList) flush() {
	if l.err == nil {
		l.err = l.yield(l.spans[:l.n])
	}
	l.n = 0
}

// finish yields the rest unless the scan failed, and leaves the list ready for another.
func (l *spanList) finish(err error) error {
	if l.err == nil {
		l.err = err
	}
	l.flush()
	err, l.err = l.err, nil
	return err
}

// lineGrammar is for a function that searches one whole line.
func lineGrammar(newSearch func(*Mapper) tokens.Tokenizer) grammar {
	return grammar{wholeLines: true, holdsUncut: true, newTokenizer: func(m *Mapper) tokenizer {
		c := m.plan.config
		t := &lineSearcher{mapper: m, search: newSearch(m), lines: newLineTokenizer(c.Kernel), needsUTF8: c.Tokens.NeedsUTF8()}
		t.emit = t.take
		return t
	}}
}

func customGrammar(newTokenizer func() tokens.Tokenizer) grammar {
	var calls sync.Mutex
	return lineGrammar(func(*Mapper) tokens.Tokenizer {
		calls.Lock()
		defer calls.Unlock()
		return newTokenizer()
	})
}

type lineSearcher struct {
	mapper    *Mapper
	search    tokens.Tokenizer
	lines     *cellTokenizer
	needsUTF8 bool
	emit      func(start, end int) // t.take, bound once
	found     spanList

	line []byte
	base uint32 // where the line starts in its piece
	end  int    // of its last token
}

func (t *lineSearcher) Scan(piece []byte, yield func([]kernel.Span) error) error {
	t.found.yield = yield
	err := t.lines.Scan(piece, func(lines []kernel.Span) error {
		for _, line := range lines {
			t.line, t.base, t.end = piece[line.Start:line.End:line.End], line.Start, 0
			err := t.search(t.line, t.emit)
			if t.mapper.ctx.Err() != nil { // a search may be too slow to finish the piece
				return context.Cause(t.mapper.ctx)
			}
			if err != nil {
				return t.mapper.locate(err)
			}
		}
		return t.found.err
	})
	t.line = nil
	return t.found.finish(err)
}

// take holds the search to its contract, on which the stages rely.
func (t *lineSearcher) take(start, end int) {
	isBoundary := func(at int) bool { return !t.needsUTF8 || at == len(t.line) || utf8.RuneStart(t.line[at]) }
	switch {
	case t.found.err != nil:
	case start < t.end || end < start || end > len(t.line) || !isBoundary(start) || !isBoundary(end):
		t.found.err = t.mapper.locate(fmt.Errorf("the tokenizer gave the bytes %d to %d of a line of %d, after a token that ends at %d; "+
			"tokens must be whole characters of the line, in order", start, end, len(t.line), t.end))
	default:
		t.found.add(kernel.Span{Start: t.base + uint32(start), End: t.base + uint32(end)})
		t.end = end
	}
}
