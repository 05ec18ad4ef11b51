package tokenize

import (
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/record"
)

// This file walks the lines and records of a batch, setting bad ones aside
// before any of their tokens is counted.

// isReadable reports whether text is UTF-8, or need not be.
func (m *Mapper) isReadable(text []byte) bool {
	c := &m.plan.config
	return !c.Tokens.NeedsUTF8() || c.Kernel.ValidUTF8(text)
}

// mapLines maps a batch of plain text.
func (m *Mapper) mapLines() error {
	text := m.batch.Text
	if !m.plan.config.Tokens.NeedsUTF8() {
		return m.mapText(0, len(text))
	}
	// Checking a piece at a time leaves it in the cache for the stages.
	from := 0
	for piece := range m.plan.batchCut.pieces(text) {
		to := from + len(piece)
		var err error
		if m.isReadable(piece) {
			err = m.mapText(from, to)
		} else {
			err = m.mapAroundBadLines(from, to)
		}
		if err != nil {
			return err
		}
		from = to
	}
	return nil
}

func (m *Mapper) mapAroundBadLines(from, to int) error {
	text := m.batch.Text[:to]
	var cut cutter
	if m.plan.pieceCut.spansLines { // lines cannot be told apart, so the stretch between two cuts goes
		cut = m.plan.pieceCut
	}
	for {
		bad := from + validPrefix(text[from:])
		if bad == to {
			return m.mapText(from, to)
		}
		if err := m.rejectBytes(bad); err != nil {
			return err
		}
		if err := m.mapText(from, from+cut.last(text[from:bad+1])); err != nil {
			return err
		}
		if from = cut.next(text, bad); from < 0 {
			return nil
		}
	}
}

// lineTokenizers serves EachRecord.
var lineTokenizers = sync.Pool{New: func() any { return newLineTokenizer(kernel.Chosen()) }}

// EachRecord gives visit each line of b, or each value, with the
// place where it starts in its source.
func EachRecord(b *record.Batch, visit func(record []byte, offset int64) error) error {
	if !b.IsPlain() {
		for i, row := range b.Rows {
			if err := visit(b.Value(i), b.Offsets[row]); err != nil {
				return err
			}
		}
		return nil
	}
	t := lineTokenizers.Get().(*cellTokenizer)
	defer lineTokenizers.Put(t)
	return t.Scan(b.Text, func(lines []kernel.Span) error {
		for _, line := range lines {
			if err := visit(b.Text[line.Start:line.End:line.End], b.Offset+int64(line.Start)); err != nil {
				return err
			}
		}
		return nil
	})
}

// rejectBytes skips, or returns the error for, what is not UTF-8 at that index of the batch.
func (m *Mapper) rejectBytes(at int) error {
	if err := m.place(at, notUTF8(m.batch.Text[at:])); !m.skip(err) {
		return withUTF8Advice(err)
	}
	return nil
}

// skip reports whether bad input is dropped, and if so tells the job about it,
// unless the Mapper serves Carry.
func (m *Mapper) skip(err error) bool {
	if m.isLookBack {
		return m.plan.config.SkipBad
	}
	return m.plan.skip(err)
}

func (p *Plan) skip(err error) bool {
	if p.config.SkipBad && p.config.Skip != nil {
		p.config.Skip(err)
	}
	return p.config.SkipBad
}

// place adds to err the source and the offset of that index of the batch.
func (m *Mapper) place(at int, err error) error {
	b := m.batch
	if b.IsPlain() {
		return fmt.Errorf("%q: byte %d: %w", b.Source, b.Offset+int64(at), err)
	}
	value, _ := slices.BinarySearch(b.Ends, uint32(at))
	return fmt.Errorf("%q: record at %d: %w", b.Source, b.Offsets[b.Rows[min(value, len(b.Ends)-1)]], err)
}

// locate places err at the current piece. What is too long starts a piece.
func (m *Mapper) locate(err error) error { return m.place(m.at, err) }

func validPrefix(text []byte) (n int) {
	for n < len(text) {
		r, size := utf8.DecodeRune(text[n:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		n += size
	}
	return n
}

// notUTF8 describes the first bad byte of text.
func notUTF8(text []byte) error {
	return fmt.Errorf("invalid UTF-8 (0x%02x)", text[validPrefix(text)])
}

func withUTF8Advice(err error) error {
	return fmt.Errorf("%w; name the input's encoding with Input.Encoding, or drop such text with Input.SkipBad", err)
}

// excerpt quotes the start of text.
func excerpt(text []byte) string {
	head := wholeRunes(text, 24)
	if len(head) == len(text) {
		return fmt.Sprintf("%q", head)
	}
	return fmt.Sprintf("%q...", head)
}
