package tokenize

import (
	"bytes"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/tokens"
)

// This file walks a batch of values. The tokens of value i are tagged firstValue+i.

func (m *Mapper) mapValues() error {
	b := m.batch
	m.firstValue = m.record
	// The numbers of the next batch must differ from these, and from those of the records.
	defer func() { m.record = m.firstValue + int64(max(len(b.Ends), len(b.Offsets))) }()
	m.linesAreRecords = false
	switch {
	case len(b.Amounts) > 0 || m.plan.config.Tokens.Kind == tokens.Whole:
		return m.mapFinishedKeys()
	case m.mapsAsLines():
		m.linesAreRecords = m.isTagging
		return m.mapText(0, len(b.Text))
	}
	for i := range b.Ends {
		err := m.visitValue(i, func(from, to int) error {
			if from == to && !m.plan.pieceCut.spansLines {
				to++ // an empty value is one empty line
			}
			return m.mapText(from, to)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// mapsAsLines reports whether the batch gives the same keys as plain text with a
// line for each value, which is much cheaper where values are short.
func (m *Mapper) mapsAsLines() bool {
	b := m.batch
	// The column picker leaves out lines, and so loses their numbers.
	if m.plan.pieceCut.spansLines || m.isTagging && m.column != nil {
		return false
	}
	lineEndsMatter := m.isTagging || m.plan.config.Tokens.Kind == tokens.Lines
	if lineEndsMatter && (bytes.Count(b.Text, []byte{'\n'}) != len(b.Ends) || bytes.IndexByte(b.Text, '\r') >= 0) {
		return false
	}
	return m.isReadable(b.Text)
}

// visitValue gives visit the bounds of value i, unless the value is malformed.
func (m *Mapper) visitValue(i int, visit func(from, to int) error) error {
	value, to := m.batch.Value(i), int(m.batch.Ends[i])
	m.record, m.at = m.firstValue+int64(i), to-len(value)
	if !m.isReadable(value) {
		return m.rejectBytes(m.at + validPrefix(value))
	}
	return visit(m.at, to)
}

// mapFinishedKeys makes one token of each value, as many at a time as fit a piece.
func (m *Mapper) mapFinishedKeys() error {
	ends := m.batch.Ends
	for first, start := 0, uint32(0); first < len(ends); {
		last := first + 1
		for last < min(len(ends), first+chunkLen) && ends[last]-start < pieceLen {
			last++
		}
		if err := m.putFinishedKeys(first, start, ends[first:last]); err != nil {
			return err
		}
		first, start = last, ends[last-1]+1
	}
	return nil
}

func (m *Mapper) putFinishedKeys(first int, start uint32, ends []uint32) error {
	piece := m.batch.Text[start:ends[len(ends)-1]:len(m.batch.Text)]
	m.at = int(start)
	if len(ends) == 1 || !m.isReadable(piece) {
		return m.putEachKey(first, len(ends))
	}
	if normal, err := m.normalize(piece); err != nil {
		return err
	} else if !bytes.Equal(normal, piece) { // the values have moved
		return m.putEachKey(first, len(ends))
	}
	m.setPiece(piece)
	c, from := chunk{text: m.piece, spans: m.spans[:len(ends)], tags: m.tags[:len(ends)]}, uint32(0)
	for i, end := range ends {
		c.spans[i], c.tags[i] = kernel.Span{Start: from, End: end - start}, m.firstValue+int64(first+i)
		from = end - start + 1
	}
	return m.first(c)
}

func (m *Mapper) putEachKey(first, n int) error {
	for i := first; i < first+n; i++ {
		err := m.visitValue(i, func(from, to int) error {
			key, err := m.normalize(m.batch.Text[from:to:len(m.batch.Text)])
			if err != nil {
				return err
			}
			m.setPiece(key)
			return m.putSpans(append(m.spans[:0], kernel.Span{End: uint32(len(key))}))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// recordsOf returns the number of each token's record, given their tags. It may use scratch.
func (m *Mapper) recordsOf(tags []int64, scratch *[chunkLen]int64) []int64 {
	if m.batch.IsPlain() {
		return tags
	}
	records, rows, first := scratch[:len(tags)], m.batch.Rows, m.firstValue
	for i, tag := range tags {
		records[i] = first + int64(rows[tag-first])
	}
	return records
}
