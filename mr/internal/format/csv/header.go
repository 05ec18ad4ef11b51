package csv

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/record"
)

// headerRows is how many rows, at most, are tried as the header.
const headerRows = 100

// A row is one of the first rows of a source.
type row struct {
	*dialect
	cells      []string
	start, end int
}

// width counts the cells up to the last that is not blank.
func (r row) width() int {
	n := len(r.cells)
	for n > 0 && strings.TrimSpace(r.cells[n-1]) == "" {
		n--
	}
	return n
}

// headRows yields the first rows that lie whole in the head.
func (d *dialect) headRows(in format.Input) iter.Seq[row] {
	return func(yield func(row) bool) {
		text := in.Head
		s := scanner{dialect: d, kernel: in.Kernel, text: text}
		for at, rows := 0, 0; at < len(text) && rows < headerRows; rows++ {
			r := row{dialect: d, start: at}
			end, endsRow := 0, false
			for ; !endsRow; at = end + 1 {
				end, endsRow, _ = s.cell()
				r.cells = append(r.cells, string(d.appendText(nil, text[at:end])))
			}
			r.end = min(at, len(text))
			if end == len(text) && len(in.Head) == format.HeadSize || !yield(r) {
				return
			}
			if bytes.HasPrefix(text[end:], []byte("\r\n")) {
				at = s.next() + 1
			}
		}
	}
}

// candidates yields the rows that may be the header. A row is data, and not
// among them, if one as wide that looks like a header stands above it with no empty
// row between. Otherwise a cell that happens to hold a misspelt name would pass.
func (d *dialect) candidates(in format.Input) iter.Seq[row] {
	return func(yield func(row) bool) {
		widest := 0
		for r := range d.headRows(in) {
			switch width := r.width(); {
			case width == 0:
				widest = 0
			case width <= widest:
			case !yield(r):
				return
			case !slices.ContainsFunc(r.cells, isNoName):
				widest = width
			}
		}
	}
}

// firstData returns where the first row starts that is as wide as a header above
// it, of several cells. From there on, other separators are only text.
func (d *dialect) firstData(in format.Input) int {
	var above row
	for r := range d.headRows(in) {
		if above.width() > 1 && len(r.cells) == len(above.cells) && !slices.ContainsFunc(above.cells, isNoName) {
			return r.start
		}
		above = r
	}
	return len(in.Head)
}

// isNoName reports whether a cell is a number, a date or a label, as in the notes above a table.
func isNoName(cell string) bool {
	cell = strings.TrimSpace(cell)
	return cell != "" && (cell[0]-'0' <= 9 || strings.HasSuffix(cell, ":"))
}

// findHeader returns the first row that has the most of the fields, under the
// dialect that gives it the most cells. Its dialect is nil if all rows are empty.
func findHeader(in format.Input, dialects []*dialect) (header row) {
	most := -1
	for _, d := range dialects {
		for r := range d.candidates(in) {
			found := 0
			for _, field := range in.Fields {
				found += min(len(r.find(field)), 1)
			}
			isData := func(other *dialect) bool { return other.separator != d.separator && r.start >= other.firstData(in) }
			if (found > most || found == most && (r.beats(header, found) || r.isUnderTitle(in, header))) && (most < 0 || !slices.ContainsFunc(dialects, isData)) {
				header, most = r, found
			}
		}
	}
	return header
}

// beats reports whether r is the likelier header, of two that have as many fields.
// A later row displaces only a title, which a spreadsheet pads to the table's width.
func (r row) beats(other row, found int) bool {
	if r.start <= other.start {
		return r.width() > other.width()
	}
	return other.width() == 1 && r.width() > 1 && (found == 0 || len(r.cells) == len(other.cells))
}

// isUnderTitle reports whether an earlier row that has the fields is only a title:
// r is wider, so is the row under r, and the earlier row has no data of its own.
func (r row) isUnderTitle(in format.Input, title row) bool {
	if r.start <= title.start || r.width() <= title.width() || isNoName(r.cells[0]) {
		return false
	}
	hasData := false
	for other := range r.headRows(in) {
		switch {
		case other.width() == 0: // it ends the notes under a title of one cell
			hasData = hasData && title.width() > 1
		case other.start == r.start && hasData:
			return false
		case other.start > r.start:
			return len(other.cells) > title.width()
		case other.start > title.start:
			hasData = true
		}
	}
	return false
}

// newTable finds the fields in the header.
func newTable(in format.Input, dialects []*dialect) (*table, error) {
	header := findHeader(in, dialects)
	switch {
	case header.dialect == nil && len(in.Head) == format.HeadSize:
		return nil, fmt.Errorf("it has no header within the limit of %d bytes: the first row is longer, or has an open quote", format.HeadSize)
	case len(bytes.Trim(in.Head, " \t\r\n")) == 0:
		return &table{dialect: dialects[0], start: len(in.Head)}, nil
	case len(in.Fields) == 0:
		return nil, format.NoField(nil, header.names())
	}
	t := &table{dialect: header.dialect, start: header.end, columns: make([][]int, len(header.cells)), fields: in.Fields}
	for column, field := range in.Fields {
		switch cells := header.find(field); len(cells) {
		case 0:
			return nil, format.NoField(field, header.names())
		case 1:
			t.columns[cells[0]] = append(t.columns[cells[0]], column)
		default:
			return nil, format.Mismatch(fmt.Sprintf("the Input.Field %q could be column %d, %q, or column %d, %q",
				field, cells[0]+1, header.cells[cells[0]], cells[1]+1, header.cells[cells[1]]))
		}
	}
	return t, nil
}

// find returns the cells that name a field: exactly or, failing that, whatever
// their case and the spaces around them.
func (r row) find(field record.Path) []int {
	var exact, alike []int
	name := field.Flat()
	for i, cell := range r.cells {
		if cell == name {
			exact = append(exact, i)
		} else if strings.EqualFold(strings.TrimSpace(cell), strings.TrimSpace(name)) {
			alike = append(alike, i)
		}
	}
	if exact != nil {
		return exact
	}
	return alike
}

func (r row) names() []string { return r.cells[:r.width()] }
