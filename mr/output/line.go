package output

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/rows"
)

// A style is a text format other than Bars, and where it is going.
type style struct {
	format   Format
	terminal bool
}

// newLines returns the style's lines for one goroutine.
func (s style) newLines() lines {
	switch {
	case s.terminal:
		return s.appendEach
	case s.format == Uniq:
		return rows.Uniq
	case s.format == JSONL:
		return rows.NewJSON().Append
	case s.format == CSV:
		return rows.NewCSV().Append
	}
	return func(dst []byte, pairs []mr.Pair) ([]byte, bool) { return rows.Delimited(dst, pairs, s.separator()) }
}

func (s style) appendEach(dst []byte, pairs []mr.Pair) (_ []byte, valid bool) {
	valid = true
	for _, p := range pairs {
		dst, _ = s.appendLine(dst, p, nil) // only a flush can fail
		valid = valid && utf8.Valid(p.Key)
	}
	return dst, valid
}

// appendLine appends the line of one pair, and uses flush as [rows.Key.Append] does.
func (s style) appendLine(dst []byte, p mr.Pair, flush func([]byte) error) ([]byte, error) {
	if s.format == Uniq {
		dst = fmt.Appendf(dst, "%7d ", p.Value)
	}
	dst, err := s.key(p.Key).Append(dst, flush)
	switch s.format {
	case Uniq:
	case JSONL:
		dst = fmt.Appendf(dst, `"count":%d}`, p.Value)
	default:
		dst = strconv.AppendInt(append(dst, s.separator()...), p.Value, 10)
	}
	return append(dst, '\n'), err
}

func (s style) key(key []byte) rows.Key {
	switch s.format {
	case JSONL:
		return rows.JSONKey(key, s.terminal)
	case CSV:
		return rows.CSVKey(key, s.terminal)
	default:
		return rows.PlainKey(key, s.terminal)
	}
}

func (s style) separator() string {
	switch s.format {
	case Space:
		return " "
	case CSV:
		return ","
	default:
		return "\t"
	}
}
