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
	file := table.NewWriter(out.add, table.Column{Name: "count"})
	if err := from.encode(func() mr.Encoder { return encode }, file.Add); err != nil {
		return err
	}
	return file.Close(!invalid.Load())
}
