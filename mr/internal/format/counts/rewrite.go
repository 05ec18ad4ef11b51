package counts

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/record"
)

// A schema lists the parts of a record's key, which TAB joins.
type schema []part

// A part says in which column it is, and how that was written.
type part struct {
	name           string
	plain, encoded int  // columns; the second is in base64, or none
	isGroup        bool // it is escaped, to equal the key that tsv gives
	guarded        bool // an apostrophe may keep it from being a formula
	optional       bool
}

const none = -1

// rewriter returns the Rewrite that leaves each record its key and, from that column, its amount.
func (s schema) rewriter(countColumn int) func(*format.Builder) error {
	columns := countColumn + 1
	for _, p := range s {
		columns = max(columns, p.plain+1)
	}
	return func(out *format.Builder) error { return s.rewrite(out, make([][]byte, columns), countColumn) }
}

// rewrite makes the keys in the room after the batch's text, and then moves them
// down. The lists are rewritten in place, since no record gains a value.
func (s schema) rewrite(out *format.Builder, values [][]byte, countColumn int) error {
	b := &out.Batch
	room, err := out.Room(2 * len(b.Text)) // an escape doubles a byte
	if err != nil {
		return err
	}
	keys, kept := room[:0], 0
	next, start := 0, uint32(0) // the next value, and its place
	for row, offset := range b.Offsets {
		var fault error
		for clear(values); next < len(b.Ends) && int(b.Rows[next]) == row; next++ {
			if values[b.Columns[next]] != nil {
				fault = errors.New("Input.Counts wants one key and one count, and the record has a list")
			}
			values[b.Columns[next]], start = b.Text[start:b.Ends[next]], b.Ends[next]+1
		}
		joined, amount, err := s.appendRecord(keys, values, countColumn)
		if fault = errors.Join(fault, err); fault != nil {
			if err := out.Bad(offset, fault); err != nil {
				return err
			}
			continue
		}
		keys, b.Amounts = append(joined, '\n'), append(b.Amounts, amount)
		b.Ends[kept], b.Rows[kept], b.Columns[kept], b.Offsets[kept] = uint32(len(joined)), uint32(kept), 0, offset
		kept++
	}
	b.Text = append(b.Text[:0], keys...)
	b.Ends, b.Rows, b.Columns, b.Offsets = b.Ends[:kept], b.Rows[:kept], b.Columns[:kept], b.Offsets[:kept]
	return nil
}

// appendRecord appends the key of a record, whose missing values are nil.
func (s schema) appendRecord(dst []byte, values [][]byte, countColumn int) (_ []byte, amount int64, err error) {
	for i := range s {
		p := &s[i]
		text := values[p.plain]
		switch {
		case text != nil && p.guarded:
			text = unguard(text)
		case text != nil:
		case p.encoded != none && values[p.encoded] != nil:
			to := dst[len(dst):] // where a key will stay
			if p.isGroup {
				to = nil
			}
			if text, err = base64.StdEncoding.AppendDecode(to, values[p.encoded]); err != nil {
				return nil, 0, fmt.Errorf("%s_base64: %w", p.name, err)
			}
		case p.optional:
			continue
		default:
			return nil, 0, fmt.Errorf("Input.Counts wants a key and a count, and the record has no %s", p.name)
		}
		if p.isGroup {
			dst = record.AppendEscaped(dst, text)
		} else {
			dst = append(dst, text...)
		}
		dst = append(dst, '\t')
	}
	if values[countColumn] == nil {
		return nil, 0, errors.New("Input.Counts wants a key and a count, and the record has no count")
	}
	amount, err = parseAmount(bytes.TrimSpace(values[countColumn]), "a key and a count")
	return dst[:len(dst)-1], amount, err
}

// unguard takes off the apostrophe that CSV puts before what a spreadsheet would run.
func unguard(cell []byte) []byte {
	if rest := bytes.TrimLeft(cell, "'"); len(rest) > 0 && len(rest) < len(cell) && strings.IndexByte("=+-@\t\r\n", rest[0]) >= 0 {
		return cell[1:]
	}
	return cell
}
