// Package formattest drives any format over bytes in memory, as the input side does.
package formattest

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
)

// A Record is what a format gave for one record.
type Record struct {
	Offset  int64
	Values  [][]string // by column
	Amounts []int64
}

// A Result is all that a format gave, before its error if there is one.
type Result struct {
	Records []Record
	Bad     []error // the records that it stepped over
}

const limit = 1 << 30

// builders spares each of many small reads the clearing of a buffer.
var builders = sync.Pool{New: func() any { return format.NewBuilder(memory.NewBudget(limit, 1), limit) }}

// Input describes data to a format.
func Input(data []byte, fields ...string) format.Input {
	in := format.Input{
		Head: data[:min(len(data), format.HeadSize)], Kernel: kernel.Chosen(), Budget: memory.NewBudget(limit, 1),
		Random: func() (*io.SectionReader, error) {
			return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
		},
	}
	for _, field := range fields {
		in.Fields = append(in.Fields, record.ParsePath(field))
	}
	return in
}

// Read parses data, which arrives step bytes at a time.
func Read(f format.Format, data []byte, step int, fields ...string) (result Result, err error) {
	in := Input(data, fields...)
	layout, err := f.Open(in)
	if err != nil {
		return result, err
	}
	if layout.Close != nil {
		defer layout.Close()
	}
	out := builders.Get().(*format.Builder)
	defer builders.Put(out)
	out.Reset()
	out.Search = format.NewSearch(len(fields))
	out.Bad = func(_ int64, cause error) error {
		if _, fatal := errors.AsType[format.Mismatch](cause); fatal {
			return cause
		}
		result.Bad = append(result.Bad, cause)
		return nil
	}
	out.Emit = func(out *format.Builder) error {
		if layout.Rewrite != nil {
			if err := layout.Rewrite(out); err != nil {
				return err
			}
		}
		result.add(&out.Batch, max(len(fields), 1))
		return nil
	}
	switch {
	case layout.Lines != nil:
		err = readFrames(out, lines(layout.Lines), data, step)
	case layout.Framer != nil:
		err = readFrames(out, layout.Framer, data, step)
	default:
		err = readParts(out, layout.Parts)
	}
	if err = errors.Join(err, out.Flush()); err != nil {
		return result, err
	}
	for i, field := range in.Fields {
		if out.Search.Missing(i) {
			return result, format.NoField(field, out.Search.Others())
		}
	}
	return result, nil
}

func (r *Result) add(b *record.Batch, columns int) {
	first := len(r.Records)
	for _, offset := range b.Offsets {
		r.Records = append(r.Records, Record{Offset: offset, Values: make([][]string, columns)})
	}
	for i, row := range b.Rows {
		rec := &r.Records[first+int(row)]
		rec.Values[b.Columns[i]] = append(rec.Values[b.Columns[i]], string(b.Value(i)))
		if len(b.Amounts) > 0 {
			rec.Amounts = append(rec.Amounts, b.Amounts[i])
		}
	}
}

type lines format.Parser

func (l lines) Frame(data []byte, _ int64, atEOF bool) (int, format.Parser, error) {
	if atEOF {
		return len(data), format.Parser(l), nil
	}
	return record.CutLines(data), format.Parser(l), nil
}

func readFrames(out *format.Builder, framer format.Framer, data []byte, step int) error {
	for from, to, atEOF := 0, 0, false; !atEOF; {
		atEOF = to == len(data)
		to = min(to+max(step, (to-from)/8), len(data))
		n, parse, err := framer.Frame(data[from:to:to], int64(from), atEOF)
		if n > 0 && parse != nil {
			err = errors.Join(parse(out, data[from:from+n:from+n], int64(from)), err)
		}
		if from += n; err != nil {
			return err
		}
		if atEOF && from < len(data) {
			return errors.New("the framer left bytes at the end without an error")
		}
	}
	return nil
}

func readParts(out *format.Builder, parts []format.Part) error {
	for _, part := range parts {
		rows := part.Open()
		err := rows.Next(out)
		for err == nil {
			err = rows.Next(out)
		}
		if rows.Close(); err != io.EOF {
			return err
		}
	}
	return nil
}
