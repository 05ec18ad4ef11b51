package csv

import (
	"bytes"
	"fmt"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/record"
)

// A table is what the head of a source says about its rows.
type table struct {
	*dialect
	kernel  kernel.Kernel
	start   int           // of the first row that is data
	columns [][]int       // for each cell of a row, the columns that it fills
	fields  []record.Path // by column; if nil, cells may hold any bytes
}

// parse adds the rows of a frame.
func (t *table) parse(out *format.Builder, frame []byte, offset int64) error {
	if skip := min(int64(t.start)-offset, int64(len(frame))); skip > 0 {
		frame, offset = frame[skip:], offset+skip
	}
	s := scanner{dialect: t.dialect, kernel: t.kernel, text: frame}
	for at := 0; at < len(frame); {
		if isLineEnd(frame[at]) { // an empty line, or the LF of a CR LF
			at = s.next() + 1
			continue
		}
		err := out.Begin(offset + int64(at))
		if err == nil {
			at, err = t.parseRow(out, &s, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseRow fills the current record from the row at start, or takes the record back.
func (t *table) parseRow(out *format.Builder, s *scanner, start int) (next int, err error) {
	var fault error
	cells, isEmpty, rowStart := 0, true, start
	for endsRow := false; !endsRow; cells++ {
		var end int
		var sound bool
		end, endsRow, sound = s.cell()
		cell := s.text[start:end]
		start, isEmpty = end+1, isEmpty && t.isBlank(cell)
		if !sound && fault == nil {
			fault = fmt.Errorf("cell %d goes on after its closing quote: a quote is left open, or one within it is not doubled", cells+1)
		}
		if fault != nil || cells >= len(t.columns) {
			continue
		}
		for _, column := range t.columns[cells] {
			room, err := out.Room(len(cell))
			if err != nil {
				return 0, err
			}
			value := t.appendText(room[:0], cell)
			if t.fields != nil && !t.kernel.ValidUTF8(value) {
				fault = format.NotUTF8(t.fields[column])
			}
			if err := out.End(column, len(value)); err != nil {
				return 0, err
			}
		}
	}
	switch {
	case isEmpty:
		out.Drop()
	case t.isUnsure && mayBeQuoted(s.text[rowStart:start-1], cells < len(t.columns)):
		err = out.Reject(errMayBeQuoted)
	case fault != nil:
		err = out.Reject(fault)
	case cells > len(t.columns):
		err = out.Reject(fmt.Errorf("the row has %d cells, and the header only %d: a cell holds a bare %q", cells, len(t.columns), t.separator))
	case cells < len(t.columns) && start > len(s.text):
		err = out.Reject(fmt.Errorf("the last row is cut short: it has %d of %d cells, and no line end", cells, len(t.columns)))
	}
	return start, err
}

// inside returns a cell without the quotes around it, if it has any.
func (d *dialect) inside(cell []byte) (_ []byte, quoted bool) {
	if d.quoting && len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		return cell[1 : len(cell)-1], true
	}
	return cell, false
}

func (d *dialect) isBlank(cell []byte) bool {
	cell, _ = d.inside(cell)
	for _, b := range cell {
		if b != ' ' {
			return false
		}
	}
	return true
}

// appendText appends what a cell stands for.
func (d *dialect) appendText(dst, cell []byte) []byte {
	cell, quoted := d.inside(cell)
	for quoted {
		i := bytes.IndexByte(cell, '"')
		if i < 0 || i+1 == len(cell) {
			break
		}
		dst, cell = append(dst, cell[:i+1]...), cell[i+2:]
	}
	return append(dst, cell...)
}
