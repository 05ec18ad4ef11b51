package output

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"unicode/utf8"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/rows"
	"example.com/wordcount/mr/output/internal/table"
)

// contrasts passes batches to visit, in order. It may be called again.
type contrasts func(visit func([]contrast) error) error

func writeContrasts(w io.Writer, o Options, each contrasts) (written Written, err error) {
	out := newSink(w, o.Compress, 0)
	switch o.Format {
	case None:
	case Parquet:
		written, err = writeContrastTable(out, each)
	default:
		written, err = writeContrastText(out, o, each)
	}
	if err != nil {
		return written, err
	}
	return written, out.close()
}

func writeContrastText(out *sink, o Options, each contrasts) (written Written, err error) {
	appendLine := contrastLine(style{o.Format, o.Terminal}, out.add)
	switch o.Format {
	case CSV:
		out.hold("key,count_a,count_b,log2_ratio,g2\n")
	case Bars:
		if appendLine, err = contrastChart(each, o.Width); err != nil {
			return written, err
		}
	default:
	}
	var line []byte
	err = each(func(batch []contrast) (err error) {
		for _, c := range batch {
			written.InvalidUTF8 = written.InvalidUTF8 || !utf8.Valid(c.key)
			if line, err = appendLine(line[:0], c); err != nil {
				return err
			}
			if err := out.add(line); err != nil {
				return err
			}
		}
		return nil
	})
	return written, err
}

// A contrastLiner appends the line of a contrast.
type contrastLiner func(dst []byte, c contrast) ([]byte, error)

// contrastLine spells a key as the style does for counts, and passes all but the end of a long one to flush.
func contrastLine(s style, flush func([]byte) error) contrastLiner {
	separator := s.separator()
	before, after := [4]string{separator, separator, separator, separator}, "\n"
	switch s.format {
	case Uniq:
		return func(dst []byte, c contrast) ([]byte, error) {
			dst = fmt.Appendf(dst, "%7d %7d %8s %11s ", c.a, c.b, appendScore(nil, c.ratio), appendScore(nil, c.g2))
			dst, err := s.key(c.key).Append(dst, flush)
			return append(dst, '\n'), err
		}
	case JSONL:
		before, after = [4]string{`"count_a":`, `,"count_b":`, `,"log2_ratio":`, `,"g2":`}, "}\n"
	default:
	}
	// Most keys have the same two counts as the one before, and so the same figures.
	var figures []byte
	last := contrast{a: -1}
	return func(dst []byte, c contrast) ([]byte, error) {
		if c.a != last.a || c.b != last.b {
			figures = strconv.AppendInt(append(figures[:0], before[0]...), c.a, 10)
			figures = strconv.AppendInt(append(figures, before[1]...), c.b, 10)
			figures = appendScore(append(figures, before[2]...), c.ratio)
			figures = append(appendScore(append(figures, before[3]...), c.g2), after...)
			last = c
		}
		dst, err := s.key(c.key).Append(dst, flush)
		return append(dst, figures...), err
	}
}

// appendScore writes four decimals, and never a negative zero.
func appendScore(dst []byte, score float64) []byte {
	if math.Abs(score) < 0.00005 {
		score = 0
	}
	return strconv.AppendFloat(dst, score, 'f', 4, 64)
}

// contrastChart draws G²: solid for a key that is more frequent in A, and shaded for B.
func contrastChart(each contrasts, width int) (contrastLiner, error) {
	var buf []byte
	figure := func(c contrast) []byte {
		buf = fmt.Appendf(buf[:0], "%d : %d", c.a, c.b)
		return buf
	}
	var all extent
	err := each(func(batch []contrast) error {
		for _, c := range batch {
			var label int
			buf, label = appendLabel(buf[:0], c.key, maxLabel)
			all = all.union(extent{label, len(figure(c)), c.g2})
		}
		return nil
	})
	chart := newChart(all, width)
	return func(dst []byte, c contrast) ([]byte, error) {
		// The ratio's halves can mislead when the stores differ much in size.
		if c.a == 0 || c.b > 0 && c.ratio < 0 {
			c.g2 = -c.g2
		}
		return chart.appendRow(dst, c.key, figure(c), c.g2), nil
	}, err
}

func writeContrastTable(out *sink, each contrasts) (written Written, err error) {
	file := table.NewWriter(out.add, table.Column{Name: "count_a"}, table.Column{Name: "count_b"},
		table.Column{Name: "log2_ratio", Float: true}, table.Column{Name: "g2", Float: true})
	var (
		pager   table.Pager
		keys    []mr.Pair
		columns [4][]uint64
		pages   []byte
	)
	block := rows.NewBlock()
	addPage := func(batch []contrast) (err error) {
		keys = keys[:0]
		for _, c := range batch {
			keys = append(keys, mr.Pair{Key: c.key})
			for i, v := range [...]uint64{uint64(c.a), uint64(c.b), math.Float64bits(c.ratio), math.Float64bits(c.g2)} {
				columns[i] = append(columns[i], v)
			}
		}
		written.InvalidUTF8 = written.InvalidUTF8 || !block.Valid(keys)
		if pages, err = pager.Keys(pages[:0], keys); err != nil {
			return err
		}
		for i, values := range columns {
			if pages, err = pager.Numbers(pages, 1+i, values); err != nil {
				return err
			}
			columns[i] = values[:0]
		}
		return file.Add(pages)
	}
	err = each(func(batch []contrast) (err error) {
		for len(batch) > 0 && err == nil {
			n := pageRows(batch)
			err, batch = addPage(batch[:n]), batch[n:]
		}
		return err
	})
	if err != nil {
		return written, err
	}
	return written, file.Close(!written.InvalidUTF8)
}

// pageRows is how many contrasts, and at least one, make a page. A huge key gets its own, which is not copied.
func pageRows(batch []contrast) int {
	size := 0
	for i, c := range batch {
		if size += len(c.key); size > hugeKey {
			return max(i, 1)
		}
	}
	return len(batch)
}
