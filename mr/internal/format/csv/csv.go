// Package csv reads tables as spreadsheets save them: RFC 4180 with any of three
// separators, any line end, and perhaps a title above the header.
//
// A quoted cell may hold line ends, so CSV must be followed from its start. One
// vector scanner finds the ends of cells for both the framer and the parser. TSV
// without quoting is cut at any line end.
package csv

import (
	"errors"
	"fmt"

	"example.com/wordcount/mr/internal/format"
)

// These read the columns that a header names. TSV is what a job asks for, and SavedTSV what a suffix means.
var (
	Format = format.Format{Name: "csv", Suffixes: []string{".csv"}, Open: func(in format.Input) (format.Layout, error) {
		return open(in, csvDialects())
	}}
	TSV = format.Format{Name: "tsv", Open: func(in format.Input) (format.Layout, error) {
		return openTSV(in, newDialect('\t', false))
	}}
	SavedTSV = format.Format{Name: "tsv", Suffixes: []string{".tsv", ".tab"}, Open: func(in format.Input) (format.Layout, error) {
		return openTSV(in, tabDialect(in))
	}}
)

func csvDialects() []*dialect {
	return []*dialect{newDialect(',', true), newDialect(';', true), newDialect('\t', true)}
}

func openTSV(in format.Input, tabs *dialect) (format.Layout, error) {
	return open(in, append([]*dialect{tabs}, csvDialects()...)) // the header may show that it is CSV
}

func open(in format.Input, dialects []*dialect) (format.Layout, error) {
	t, err := newTable(in, dialects)
	if err != nil {
		return format.Layout{}, err
	}
	return t.layout(in), nil
}

// ByPosition reads a table that need not have a header, and makes each cell the
// column of its position. The separator is the first under which fits accepts the
// first row; isHeader then leaves that row out. ok is false if there is none.
func ByPosition(in format.Input, fits func(firstRow []string) (ok, isHeader bool)) (_ format.Layout, ok bool) {
	for _, d := range csvDialects() {
		for first := range d.headRows(in) {
			if first.width() == 0 {
				continue
			}
			ok, isHeader := fits(first.cells)
			if !ok {
				break
			}
			t := &table{dialect: d, start: first.start}
			if isHeader {
				t.start = first.end
			}
			for i := range first.cells {
				t.columns = append(t.columns, []int{i})
			}
			return t.layout(in), true
		}
	}
	return format.Layout{}, false
}

// rowShare is the part of the memory budget that one row may take, as a divisor.
// An open quote would otherwise make one row of all that follows.
const rowShare = 8

func (t *table) layout(in format.Input) format.Layout {
	t.kernel, t.start = in.Kernel, t.start+int(in.Start)
	if !t.quoting {
		return format.Layout{Lines: t.parse}
	}
	return format.Layout{Framer: &framer{t, int(min(in.Budget.Pool().Limit()/rowShare, 1<<30))}}
}

type framer struct {
	*table
	maxRow int
}

func (f *framer) Frame(data []byte, offset int64, atEOF bool) (n int, parse format.Parser, err error) {
	if skip := int64(f.start) - offset; skip > 0 {
		if len(data) < int(skip) && !atEOF {
			return 0, nil, nil
		}
		n = min(int(skip), len(data))
	}
	for len(data)-n >= f.maxRow {
		size, inQuotes := f.wholeRows(data[n : n+f.maxRow])
		if size == 0 {
			return n, f.parse, f.longRow(inQuotes)
		}
		n += size
	}
	size, inQuotes := f.wholeRows(data[n:])
	switch {
	case atEOF && inQuotes:
		err = errors.New("a quote in this row is never closed")
	case atEOF:
		size = len(data) - n
	}
	return n + size, f.parse, err
}

// longRow is never skipped: the row may be sound, and a total must not depend on the budget.
func (f *framer) longRow(inQuotes bool) error {
	cause := "the row does not end"
	if inQuotes {
		cause = "a quote in this row is not closed"
	}
	return format.Mismatch(fmt.Sprintf("%s within %d bytes, the limit for a row, which grows with Job.Memory", cause, f.maxRow))
}

// wholeRows returns the length of the rows that end in text, which starts a row,
// and whether text ends within quotes.
func (t *table) wholeRows(text []byte) (n int, inQuotes bool) {
	s := scanner{dialect: t.dialect, kernel: t.kernel, text: text}
	for s.scanWindow() {
		n = max(n, s.lastRowEnd())
	}
	return n, s.inQuotes()
}

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }
