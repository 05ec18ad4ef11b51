package arrow

import (
	"io"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// A reader reads the wanted columns of a batch side by side.
type reader struct {
	*batch
	cursors  []*cursor
	windowed []*buffer
	loaded   []*buffer // held whole
	windows  *spare.Buffer
}

// newReader allocates no buffer, so that its memory can be reserved before it is opened.
func newReader(b *batch) (*reader, error) {
	r := &reader{batch: b}
	for column, arrays := range b.columns {
		if len(arrays) == 0 { // a column of nulls
			continue
		}
		c, err := r.newCursor(arrays, column)
		if err != nil {
			return nil, err
		}
		r.cursors = append(r.cursors, c)
	}
	return r, nil
}

func (r *reader) windowsSize() (n int) {
	for _, b := range r.windowed {
		n += b.windowSize()
	}
	return n
}

func (r *reader) memory() int64 {
	n, loader := int64(spare.Round(r.windowsSize())), int64(0)
	for _, b := range r.windowed {
		n += b.decoderMemory
	}
	for _, b := range r.loaded {
		n, loader = min(n+b.size, maxSize), max(loader, b.decoderMemory)
	}
	return n + loader
}

// open must be followed by close, even if it fails.
func (r *reader) open(budget *memory.Budget) error {
	r.windows = spare.NewBuffer(r.windowsSize(), budget)
	free := r.windows.Bytes
	for _, b := range r.windowed {
		b.window, free = free[:0:b.windowSize()], free[b.windowSize():]
		if err := b.open(budget); err != nil {
			return err
		}
	}
	for _, b := range r.loaded {
		spare.Reclaim(budget)
		if err := b.load(budget); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) read(out table.Sink, row int64) error {
	for _, c := range r.cursors {
		if err := c.read(out, row); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) close() {
	for _, b := range r.windowed {
		b.close()
	}
	for _, b := range r.loaded {
		spare.Discard(len(b.window))
	}
	r.windows.Release()
	*r = reader{}
}

// A part is some rows of a record batch.
type part struct {
	*batch
	budget   *memory.Budget
	firstRow int64 // of the batch, in its source
	from, to int64
	header   uint64 // a digest
}

// Memory is 0 if the batch is damaged. It is then the reading that fails.
func (p *part) Memory() int64 {
	r, err := newReader(p.batch)
	if err != nil {
		return 0
	}
	return r.memory()
}

func (p *part) Open() format.Rows {
	r := &rows{firstRow: p.firstRow, row: p.from, end: p.to}
	if r.reader, r.err = newReader(p.batch); r.err == nil {
		r.err = r.reader.open(p.budget)
	}
	return r
}

type rows struct {
	reader             *reader
	firstRow, row, end int64
	err                error
}

func (r *rows) Next(out *format.Builder) error {
	if r.row == r.end {
		return io.EOF
	}
	r.row++
	return table.AddRow(out, r.firstRow+r.row-1, r.read)
}

func (r *rows) read(out *format.Builder) error {
	if r.err != nil {
		return r.err
	}
	return r.reader.read(out, r.row-1)
}

func (r *rows) Close() {
	if r.reader != nil {
		r.reader.close()
	}
}
