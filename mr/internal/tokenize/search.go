package tokenize

import (
	"cmp"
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
	err   error // the first from yield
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

// A lineSearcher makes a tokenizer of a function that searches one whole line,
// which starts at base in its piece.
type lineSearcher struct {
	search func(line []byte, base uint32, found *spanList) error
	lines  *cellTokenizer
	found  spanList
}

func newLineSearcher(m *Mapper, search func([]byte, uint32, *spanList) error) *lineSearcher {
	return &lineSearcher{search: search, lines: newLineTokenizer(m.plan.config.Kernel)}
}

func (t *lineSearcher) Scan(piece []byte, yield func([]kernel.Span) error) error {
	t.found.yield = yield
	return t.found.finish(t.lines.Scan(piece, func(lines []kernel.Span) error {
		for _, line := range lines {
			if err := t.search(piece[line.Start:line.End:line.End], line.Start, &t.found); err != nil {
				return err
			}
		}
		return t.found.err
	}))
}

// customGrammar runs a caller's tokenizer, and holds it to its contract, on which the stages rely.
func customGrammar(o tokens.Options) grammar {
	var calls sync.Mutex
	return grammar{wholeLines: true, holdsUncut: true, newTokenizer: func(m *Mapper) tokenizer {
		calls.Lock()
		defer calls.Unlock()
		c := &customSearch{mapper: m, tokenizer: o.NewTokenizer(), needsUTF8: o.NeedsUTF8()}
		c.emit = c.take
		return newLineSearcher(m, c.search)
	}}
}

type customSearch struct {
	mapper    *Mapper
	tokenizer tokens.Tokenizer
	needsUTF8 bool
	emit      func(start, end int) // c.take, bound once

	line  []byte
	base  uint32
	end   int // of the last token
	found *spanList
	err   error
}

func (c *customSearch) search(line []byte, base uint32, found *spanList) error {
	c.line, c.base, c.end, c.found, c.err = line, base, 0, found, nil
	err := c.tokenizer(line, c.emit)
	if c.line = nil; err != nil || c.err != nil {
		return c.mapper.locate(cmp.Or(c.err, err))
	}
	return context.Cause(c.mapper.ctx) // it may be too slow to finish the piece
}

func (c *customSearch) take(start, end int) {
	isBoundary := func(at int) bool { return !c.needsUTF8 || at == len(c.line) || utf8.RuneStart(c.line[at]) }
	switch {
	case c.err != nil:
	case start < c.end || end < start || end > len(c.line) || !isBoundary(start) || !isBoundary(end):
		c.err = fmt.Errorf("the tokenizer gave the bytes %d to %d of a line of %d, after a token that ends at %d; "+
			"tokens must be whole characters of the line, in order", start, end, len(c.line), c.end)
	default:
		c.found.add(kernel.Span{Start: c.base + uint32(start), End: c.base + uint32(end)})
		c.end = end
	}
}
