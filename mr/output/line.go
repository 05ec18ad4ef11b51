package output

import (
	"bytes"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/rows"
)

// A style is a text format other than Bars, and how it spells keys.
type style struct {
	format           Format
	terminal, escape bool
}

// plain reports whether the format has no quoting of its own.
func (s style) plain() bool { return s.format != JSONL && s.format != CSV }

func (s style) key(key []byte) rows.Key {
	switch {
	case s.format == JSONL:
		return rows.JSONKey(key, s.terminal)
	case s.format == CSV:
		return rows.CSVKey(key, s.terminal)
	case s.escape || bytes.IndexByte(key, '\n') >= 0:
		return rows.EscapedKey(key, s.terminal)
	default:
		return rows.PlainKey(key, s.terminal)
	}
}

// appendGroup appends a group and what parts it from the key.
func (s style) appendGroup(dst, group []byte, flush func([]byte) error) ([]byte, error) {
	if s.format == JSONL {
		return rows.JSONGroup(group, s.terminal).Append(dst, flush)
	}
	s.escape = true
	dst, err := s.key(group).Append(dst, flush)
	return append(dst, s.separator()...), err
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

// lineByLine makes lines of a layout's appendLine, or of a function like it.
func lineByLine(appendLine func([]byte, mr.Pair, func([]byte) error) ([]byte, bool, error)) lines {
	return func(dst []byte, pairs []mr.Pair) ([]byte, bool) {
		all := true
		for _, p := range pairs {
			var valid bool
			dst, valid, _ = appendLine(dst, p, nil) // only a flush can fail
			all = all && valid
		}
		return dst, all
	}
}
