package output

import (
	"context"
	"io"
	"slices"
	"sync/atomic"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/rows"
	"example.com/wordcount/mr/output/internal/table"
)

// minSpare is the least memory that a result leaves to its consumer.
const minSpare = 6 << 20

// Write writes the pairs of r that o.Query selects.
func Write(ctx context.Context, w io.Writer, r *mr.Result, o Options) (Written, error) {
	o.Escape = o.Escape || r.HoldsLineEnds()
	return write(w, o, sourceOf(ctx, r, o.Query), counts{o.style(), r.Grouped()})
}

func sourceOf(ctx context.Context, r *mr.Result, q mr.Query) source {
	q.SpareCapacity = true
	return source{
		spare: r.Spare(),
		encode: func(newEncoder func() mr.Encoder, write func([]byte) error) error {
			return r.Encode(ctx, q, newEncoder, write)
		},
		scan: func(q mr.Query, newVisitor func() func([]mr.Pair) error) error {
			return r.Scan(ctx, q, newVisitor)
		},
	}
}

// WritePairs writes pairs as they are given, whatever o.Query says.
func WritePairs(w io.Writer, pairs []mr.Pair, o Options) (Written, error) {
	o.Query = mr.Query{}
	return write(w, o, source{
		spare: minSpare,
		encode: func(newEncoder func() mr.Encoder, write func([]byte) error) (err error) {
			var buf []byte
			encode := newEncoder()
			for batch := range slices.Chunk(pairs, 4096) {
				if buf, err = encode(buf[:0], batch); err != nil {
					return err
				}
				if err := write(buf); err != nil {
					return err
				}
			}
			return nil
		},
		scan: func(_ mr.Query, newVisitor func() func([]mr.Pair) error) error { return newVisitor()(pairs) },
	}, counts{style: o.style()})
}

// A source gives pairs the way a result does.
type source struct {
	spare  int64
	encode func(newEncoder func() mr.Encoder, write func([]byte) error) error
	scan   func(q mr.Query, newVisitor func() func([]mr.Pair) error) error
}

// A layout says what the rows are that pairs stand for: counts, or the contrasts of a comparison.
type layout interface {
	// columns has those of text first.
	columns() []table.Column
	// text and numbers give a column's values for some pairs, in the memory of dst.
	text(dst []mr.Pair, column int, pairs []mr.Pair) []mr.Pair
	numbers(dst []uint64, column int, pairs []mr.Pair) []uint64

	// newLines returns the lines of a text format, for one goroutine.
	newLines() lines
	// appendLine appends one line and reports whether it is UTF-8. It uses flush as [rows.Key.Append] does.
	appendLine(dst []byte, p mr.Pair, flush func([]byte) error) (_ []byte, valid bool, err error)
	// describe fills in a row of a chart.
	describe(b *bar, p mr.Pair)
}

func write(w io.Writer, o Options, from source, l layout) (written Written, err error) {
	if err := o.Validate(); err != nil {
		return written, err
	}
	out := newSink(w, o.Compress, from.spare/2)
	var invalid atomic.Bool
	switch o.Format {
	case None:
		err = observe(from, o.Query)
	case Parquet:
		err = writeParquet(out, from, l, &invalid)
	default:
		err = writeText(out, o, from, l, &invalid)
	}
	if err == nil {
		err = out.close()
	}
	return Written{InvalidUTF8: invalid.Load()}, err
}

func observe(from source, q mr.Query) error {
	if q.Observe == nil {
		return nil
	}
	return from.scan(mr.Query{Prefix: q.Prefix, Keys: q.Keys, Observe: q.Observe}, func() func([]mr.Pair) error {
		return func([]mr.Pair) error { return nil }
	})
}

func writeParquet(out *sink, from source, l layout, invalid *atomic.Bool) error {
	// A pager holds a batch twice over, so a small budget pays for only a few at a time.
	const pagerMemory = 256 << 10
	type pager struct {
		table.Pager
		block   *rows.Block
		text    []mr.Pair
		numbers []uint64
	}
	pagers := newPool(from.spare/4/pagerMemory, func() *pager { return &pager{block: rows.NewBlock()} })
	columns := l.columns()
	binary := make([]atomic.Bool, len(columns))
	encode := func(dst []byte, pairs []mr.Pair) (_ []byte, err error) {
		p := pagers.get()
		defer pagers.put(p)
		for i := 0; i < len(columns) && err == nil; i++ {
			if columns[i].Type != table.Text {
				p.numbers = l.numbers(p.numbers[:0], i, pairs)
				dst, err = p.Numbers(dst, i, p.numbers)
				continue
			}
			if p.text = l.text(p.text[:0], i, pairs); !binary[i].Load() && !p.block.Valid(p.text) {
				binary[i].Store(true)
				invalid.Store(true)
			}
			dst, err = p.Keys(dst, i, p.text)
		}
		return dst, err
	}
	file := table.NewWriter(out.add, int(min(from.spare/6, 16<<20)), columns)
	if err := from.encode(func() mr.Encoder { return encode }, file.Add); err != nil {
		return err
	}
	return file.Close(func(column int) bool { return !binary[column].Load() })
}
