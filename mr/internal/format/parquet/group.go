package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/memory"
)

const (
	errFewerRows damaged = "a row group has fewer rows than it should"
	errMoreRows  damaged = "a row group has more rows than it should"
)

// rowGroup is a part of a file.
type rowGroup struct {
	budget         *memory.Budget
	firstRow, rows int64
	outline        uint64
	chunks         []chunk // one for each field
}

// Content has the outline besides the wanted chunks. A column of few values, such
// as a language, is often the same in row groups that a store must tell apart.
func (g *rowGroup) Content() io.Reader {
	sections := []io.Reader{bytes.NewReader(binary.LittleEndian.AppendUint64(nil, g.outline))}
	for i := range g.chunks {
		c := &g.chunks[i]
		sections = append(sections, io.NewSectionReader(c.r, c.start, c.end-c.start))
	}
	return io.MultiReader(sections...)
}

// Memory reads the page headers at its first call. If they are damaged, it is the reading that fails.
func (g *rowGroup) Memory() (n int64) {
	for i := range g.chunks {
		n += int64(g.chunks[i].memory())
	}
	return n
}

func (g *rowGroup) Open() format.Rows {
	r := &rows{row: g.firstRow, end: g.firstRow + g.rows}
	for i := range g.chunks {
		r.columns = append(r.columns, newColumn(&g.chunks[i], g.budget))
	}
	return r
}

// rows reads the columns of a row group side by side.
type rows struct {
	columns  []*column
	row, end int64
}

func (r *rows) Next(out *format.Builder) error {
	if r.row < r.end {
		r.row++
		return table.AddRow(out, r.row-1, r.read)
	}
	for _, c := range r.columns {
		err := c.advance()
		if err == nil {
			err = errMoreRows
		}
		if err != io.EOF {
			return fmt.Errorf("row %d: %w", r.row, err)
		}
	}
	return io.EOF
}

func (r *rows) read(out *format.Builder) error {
	for i, c := range r.columns {
		if err := c.readRow(out, i); err != nil {
			return err
		}
	}
	return nil
}

func (r *rows) Close() {
	for _, c := range r.columns {
		c.close()
	}
	r.columns = nil
}
