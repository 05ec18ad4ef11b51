package tokenize

import (
	"slices"

	"example.com/wordcount/mr/internal/kernel"
)

// A columnPicker copies one column of each line into a text of its own, a line
// for each, which then goes through the other stages as any text does. A line
// without that column gives nothing.
type columnPicker struct {
	mapper  *Mapper
	cut     cutter
	scanner tokenizer
	yield   func([]kernel.Span) error // c.pick, bound once
	index   lineIndex
	lines   [chunkLen]int64
	picked  *buffer

	piece     []byte
	firstLine int64 // of the piece
	line      int64 // of the last column seen
	columns   int   // seen on that line
}

func newColumnPicker(m *Mapper) *columnPicker {
	k := m.plan.config.Kernel
	spaces := spaceGrammar(k)
	c := &columnPicker{
		mapper: m, cut: spaces.cut, scanner: spaces.newTokenizer(),
		index: lineIndex{kernel: k}, picked: m.newBuffer("a long column"),
	}
	c.yield = c.pick
	return c
}

// begin starts a line, and returns the cutter for the pieces that put takes.
func (c *columnPicker) begin() cutter {
	c.firstLine++
	return c.cut
}

func (c *columnPicker) put(piece []byte) error {
	m := c.mapper
	c.picked.bytes = c.picked.bytes[:0]
	if err := c.picked.reserve(len(piece) + 1); err != nil {
		return err
	}
	c.piece = piece
	lineEnds := c.index.build(piece)
	if err := c.scanner.Scan(piece, c.yield); err != nil {
		return err
	}
	c.piece, c.firstLine = nil, c.firstLine+lineEnds
	for piece := range m.plan.pieceCut.pieces(c.picked.bytes) {
		if err := m.mapPiece(piece); err != nil {
			return err
		}
	}
	return nil
}

func (c *columnPicker) pick(all []kernel.Span) error {
	want, last, columns := c.mapper.plan.config.Tokens.Column, c.line, c.columns
	for spans := range slices.Chunk(all, chunkLen) {
		lines, n := c.lines[:len(spans)], 0
		c.index.number(lines, spans, c.firstLine)
		for i, line := range lines {
			columns = columns&-one(line == last) + 1
			last = line
			spans[n] = spans[i]
			n += one(columns == want)
		}
		for _, s := range spans[:n] {
			c.picked.bytes = append(append(c.picked.bytes, spanned(c.piece, s)...), '\n')
		}
	}
	c.line, c.columns = last, columns
	return nil
}
