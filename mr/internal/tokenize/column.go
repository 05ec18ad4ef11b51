package tokenize

import (
	"slices"

	"example.com/wordcount/mr/internal/kernel"
)

// A columnPicker copies the chosen columns of each line, joined by TABs, into a
// text of its own, a line for each, which then goes through the other stages as
// any text does. A line with too few columns, or whose only chosen one is empty,
// gives nothing.
type columnPicker struct {
	mapper      *Mapper
	wanted      []int
	least, most int
	cells       tokenizer
	yield       func([]kernel.Span) error // c.pick, bound once
	index       lineIndex
	lines       [chunkLen]int64
	numbers     [chunkLen]int
	picked      *buffer
	chosen      []kernel.Span // for each wanted column, its cell on the current line

	piece  []byte
	line   int64 // of the last cell seen
	column int   // and its number
}

func newColumnPicker(m *Mapper) *columnPicker {
	k, o := m.plan.config.Kernel, m.plan.config.Tokens
	wanted := o.AllColumns()
	c := &columnPicker{
		mapper: m, wanted: wanted, least: slices.Min(wanted), most: slices.Max(wanted), chosen: make([]kernel.Span, len(wanted)),
		index: lineIndex{kernel: k}, picked: m.newBuffer("a long column"),
	}
	if c.yield = c.pick; o.Delimiters != "" {
		c.cells = newCellTokenizer(k, kernel.NewByteSet(o.Delimiters+lineEnds))
	} else {
		c.cells = kernel.NewScanner(k, k.Spaces)
	}
	return c
}

// put takes whole lines.
func (c *columnPicker) put(piece []byte) error {
	c.piece, c.line, c.picked.bytes = piece, -1, c.picked.bytes[:0]
	c.index.build(piece)
	err := c.cells.Scan(piece, c.yield)
	if c.piece = nil; err != nil {
		return err
	}
	for piece := range c.mapper.plan.pieceCut.pieces(c.picked.bytes) {
		if err := c.mapper.mapPiece(piece); err != nil {
			return err
		}
	}
	return nil
}

func (c *columnPicker) pick(all []kernel.Span) error {
	for spans := range slices.Chunk(all, chunkLen) {
		for i, s := range spans[:c.keepInRange(spans)] {
			for j, want := range c.wanted {
				if want == c.numbers[i] {
					c.chosen[j] = s
				}
			}
			if c.numbers[i] == c.most && (len(c.chosen) > 1 || s.End > s.Start) {
				if err := c.copyChosen(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// keepInRange moves the cells from the least wanted column to the most to the
// front of spans, without a branch, and returns how many they are.
func (c *columnPicker) keepInRange(spans []kernel.Span) (n int) {
	lines, last, column := c.lines[:len(spans)], c.line, c.column
	c.index.number(lines, spans, 0)
	least, width := c.least, uint(c.most-c.least)
	for i, line := range lines {
		column = column&-one(line == last) + 1
		last = line
		spans[n], c.numbers[uint(n)%chunkLen] = spans[i], column
		n += one(uint(column-least) <= width)
	}
	c.line, c.column = last, column
	return n
}

func (c *columnPicker) copyChosen() error {
	for _, s := range c.chosen {
		if err := c.picked.reserve(int(s.End-s.Start) + 1); err != nil {
			return err
		}
		c.picked.bytes = append(append(c.picked.bytes, spanned(c.piece, s)...), '\t')
	}
	c.picked.bytes[len(c.picked.bytes)-1] = '\n'
	return nil
}
