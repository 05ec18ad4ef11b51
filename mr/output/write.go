package output

import (
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/rows"
	"example.com/wordcount/mr/output/internal/table"
)

// minSpare is the least memory that a result leaves to its consumer.
const minSpare = 6 << 20

// Write writes the pairs of r that o.Query selects.
func Write(ctx context.Context, w io.Writer, r *mr.Result, o Options) (Written, error) {
	return write(w, o, source{
		spare: r.Spare(),
		encode: func(newEncoder func() mr.Encoder, write func([]byte) error) error {
			return r.Encode(ctx, o.Query, newEncoder, write)
		},
		scan: func(q mr.Query, newVisitor func() func([]mr.Pair) error) error {
			return r.Scan(ctx, q, newVisitor)
		},
	})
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
	})
}

// A source gives pairs the way a result does.
type source struct {
	spare  int64
	encode func(newEncoder func() mr.Encoder, write func([]byte) error) error
	scan   func(q mr.Query, newVisitor func() func([]mr.Pair) error) error
}

// lines appends a line for each pair, and reports whether all the keys are UTF-8.
type lines func(dst []byte, pairs []mr.Pair) (_ []byte, valid bool)

func write(w io.Writer, o Options, from source) (written Written, err error) {
	if err := o.Validate(); err != nil {
		return written, err
	}
	out := newSink(w, o.Compress, from.spare/2)
	var invalid atomic.Bool
	switch o.Format {
	case None:
		err = observe(from, o.Query)
	case Parquet:
		err = writeParquet(out, from, &invalid)
	default:
		err = writeText(out, o, from, &invalid)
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
	return from.scan(mr.Query{Prefix: q.Prefix, Observe: q.Observe}, func() func([]mr.Pair) error {
		return func([]mr.Pair) error { return nil }
	})
}

func writeText(out *sink, o Options, from source, invalid *atomic.Bool) error {
	newLines := func() lines { return linesOf(o.Format, o.Terminal) }
	switch o.Format {
	case CSV:
		out.hold("key,count\n")
	case Bars:
		c, err := fitChart(from, o)
		if err != nil {
			return err
		}
		newLines = func() lines { return c.lines }
	default:
	}
	return from.encode(func() mr.Encoder {
		appendLines := newLines()
		return out.encoder(func(dst []byte, pairs []mr.Pair) []byte {
			dst, valid := appendLines(dst, pairs)
			if !valid {
				invalid.Store(true)
			}
			return dst
		})
	}, out.writeEncoded)
}

// linesOf returns a text format other than Bars, for one goroutine.
func linesOf(f Format, terminal bool) lines {
	switch {
	case terminal && f == JSONL:
		return escapeJSON(linesOf(f, false))
	case terminal:
		return escapeKeys(linesOf(f, false))
	case f == Uniq:
		return rows.Uniq
	case f == JSONL:
		return rows.NewJSON().Append
	case f == CSV:
		return rows.NewCSV().Append
	}
	return func(dst []byte, pairs []mr.Pair) ([]byte, bool) { return rows.Delimited(dst, pairs, f.separator()) }
}

func (f Format) separator() string {
	switch f {
	case Space:
		return " "
	case CSV:
		return ","
	default:
		return "\t"
	}
}

// fitChart takes a first look at the pairs, since the first bar's length depends on all the others.
func fitChart(from source, o Options) (*chart, error) {
	var mu sync.Mutex
	var all extent
	q := mr.Query{Prefix: o.Query.Prefix, Min: o.Query.Min, Top: o.Query.Top}
	err := from.scan(q, func() func([]mr.Pair) error {
		return func(pairs []mr.Pair) error {
			batch := extentOf(pairs)
			mu.Lock()
			defer mu.Unlock()
			all = all.union(batch)
			return nil
		}
	})
	return newChart(all, o.Width), err
}

func writeParquet(out *sink, from source, invalid *atomic.Bool) error {
	// A pager holds a batch twice over, so a small budget pays for only a few at a time.
	const pagerMemory = 256 << 10
	type pager struct {
		table.Pager
		block  *rows.Block
		counts []uint64
	}
	pagers := newPool(from.spare/4/pagerMemory, func() *pager { return &pager{block: rows.NewBlock()} })
	encode := func(dst []byte, pairs []mr.Pair) ([]byte, error) {
		p := pagers.get()
		defer pagers.put(p)
		if !invalid.Load() && !p.block.Valid(pairs) {
			invalid.Store(true)
		}
		p.counts = p.counts[:0]
		for i := range pairs {
			p.counts = append(p.counts, uint64(pairs[i].Value))
		}
		dst, err := p.Keys(dst, pairs)
		if err != nil {
			return dst, err
		}
		return p.Numbers(dst, 1, p.counts)
	}
	file := table.NewWriter(out, table.Column{Name: "count"})
	if err := from.encode(func() mr.Encoder { return encode }, file.Add); err != nil {
		return err
	}
	return file.Close(!invalid.Load())
}
