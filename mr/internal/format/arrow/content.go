package arrow

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/format/table"
)

const (
	// partSize is about how much of a batch that is not compressed makes a part.
	partSize = 4 << 20
	// bodyEnd is the most of either end of a body that goes into a part's Content.
	bodyEnd = 4 << 10
)

// split divides a part that has a whole batch. A compressed one can be read only from its start.
func (p *part) split() []*part {
	var size int64
	for _, s := range p.spans() {
		size = min(size+s.size, p.body.Size())
	}
	n := min(size/partSize, p.rows)
	if p.codec != codec.None || n < 2 {
		return []*part{p}
	}
	parts := make([]*part, n)
	for i := range n {
		piece := *p
		piece.from, piece.to = p.rows*i/n, p.rows*(i+1)/n
		parts[i] = &piece
	}
	return parts
}

// Content is the row numbers, digests of the dictionaries, and the stretches of the buffers that hold the rows.
// A column of few values is often the same in batches that a store must tell apart,
// so it also has a digest of the header, and both ends of the body.
func (p *part) Content() io.Reader {
	head := binary.LittleEndian.AppendUint64(nil, uint64(p.from<<32|p.to))
	head = binary.LittleEndian.AppendUint64(head, p.header)
	for _, d := range p.dictionaries {
		head = binary.LittleEndian.AppendUint64(head, d.digest)
	}
	spans := p.spans()
	if p.to-p.from < p.rows {
		if narrowed, err := p.narrowSpans(); err == nil { // otherwise the reading fails too
			spans = narrowed
		}
	}
	end := min(p.body.Size()/2, bodyEnd)
	spans = append(spans, span{0, end}, span{p.body.Size() - end, end})
	sections := []io.Reader{bytes.NewReader(head)}
	for _, s := range spans {
		sections = append(sections, io.NewSectionReader(p.body, s.offset, s.size))
	}
	return io.MultiReader(sections...)
}

// spans lists all buffers of the wanted columns.
func (b *batch) spans() (spans []span) {
	for _, a := range slices.Concat(b.columns...) {
		spans = append(spans, a.buffers...)
	}
	return spans
}

// narrowSpans follows the part's rows down through the arrays of a batch that is not compressed.
func (p *part) narrowSpans() (spans []span, err error) {
	r, err := newReader(p.batch)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.open(p.budget); err != nil {
		return nil, err
	}
	for _, c := range r.cursors {
		for from, to := p.from, p.to; c != nil && from < to; c = c.child {
			add := func(buffer int, start, end int64) {
				s := c.buffers[buffer]
				spans = append(spans, span{s.offset + start, max(min(end, s.size)-start, 0)})
			}
			add(0, from/8, (to+7)/8)
			switch width := int64(c.width); c.layout {
			case bitLayout:
				add(1, from/8, (to+7)/8)
			case binaryLayout, listLayout:
				add(1, from*width, (to+1)*width)
			case fixedLayout, indexLayout, viewLayout:
				add(1, from*width, to*width)
			}
			switch {
			case c.layout == viewLayout:
				var s span
				s, err = c.viewedSpan(from, to)
				spans = append(spans, s)
			case c.layout == binaryLayout:
				from, to, err = c.extent(from, to)
				add(2, from, to)
			case c.child != nil:
				from, to, err = c.extent(from, to)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return spans, nil
}

// viewedSpan returns the stretch of the body that holds the long values of some views.
func (c *cursor) viewedSpan(from, to int64) (span, error) {
	start, end := c.data.size, int64(0)
	for i := from; i < to; i++ {
		view, err := c.values.peek(i*viewSize, viewSize)
		if err != nil {
			return span{}, err
		}
		// The view of a null may point anywhere.
		if _, s, err := c.target(view); err == nil && table.Unsigned(view[:4]) > maxInline {
			start, end = min(start, s.offset), max(end, s.offset+s.size)
		}
	}
	return span{start, max(end-start, 0)}, nil
}
