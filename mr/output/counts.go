package output

// Package rows formats a whole batch at once, and knows neither groups nor escapes. Counting the line ends that
// it wrote shows whether a key held one, and only then is the batch done again line by line.

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/output/internal/rows"
	"example.com/wordcount/mr/output/internal/table"
)

// uniqWidth is the least number of columns that a count takes in Uniq.
const uniqWidth = 7

// counts is the layout of a key and its count, after its group if it has one.
type counts struct {
	style
	grouped bool
}

func (c counts) columns() []table.Column {
	all := []table.Column{{Name: "group", Type: table.Text}, {Name: "key", Type: table.Text}, {Name: "count", Type: table.Int}}
	if c.grouped {
		return all
	}
	return all[1:]
}

func (c counts) text(dst []mr.Pair, column int, pairs []mr.Pair) []mr.Pair {
	switch {
	case !c.grouped:
		return append(dst, pairs...)
	case column == 1:
		return appendBareKeys(dst, pairs)
	}
	for _, p := range pairs {
		group, _ := mr.SplitKey(p.Key)
		dst = append(dst, mr.Pair{Key: group})
	}
	return dst
}

// appendBareKeys appends grouped pairs without their groups.
func appendBareKeys(dst, pairs []mr.Pair) []mr.Pair {
	for _, p := range pairs {
		dst = append(dst, mr.Pair{Key: p.Key[record.GroupLen(p.Key):], Value: p.Value})
	}
	return dst
}

func (counts) numbers(dst []uint64, _ int, pairs []mr.Pair) []uint64 {
	for i := range pairs {
		dst = append(dst, uint64(pairs[i].Value))
	}
	return dst
}

func (c counts) describe(b *bar, p mr.Pair) {
	*b = bar{b.label[:0], strconv.AppendInt(b.figure[:0], p.Value, 10), float64(p.Value), utf8.Valid(p.Key)}
	if c.grouped {
		var group []byte
		group, p.Key = mr.SplitKey(p.Key)
		b.addLabel(group)
		b.addLabel([]byte(": "))
	}
	b.addLabel(p.Key)
}

func (c counts) newLines() lines {
	slow := lineByLine(c.appendLine)
	if c.terminal || c.escape && c.plain() {
		return slow
	}
	fast := c.newBatchLines()
	switch {
	case c.grouped:
		return newGroupLines(c.style, fast, slow)
	case c.plain():
		return func(dst []byte, pairs []mr.Pair) ([]byte, bool) {
			out, valid := fast(dst, pairs)
			if oneLineEach(out[len(dst):], pairs) {
				return out, valid
			}
			return slow(out[:len(dst)], pairs)
		}
	}
	return fast
}

func (c counts) newBatchLines() lines {
	switch c.format {
	case Uniq:
		return rows.Uniq
	case JSONL:
		return rows.NewJSON().Append
	case CSV:
		return rows.NewCSV().Append
	default:
		return func(dst []byte, pairs []mr.Pair) ([]byte, bool) {
			return rows.Delimited(dst, nil, pairs, c.separator())
		}
	}
}

func (c counts) appendLine(dst []byte, p mr.Pair, flush func([]byte) error) (_ []byte, valid bool, err error) {
	valid = utf8.Valid(p.Key)
	switch c.format {
	case Uniq:
		dst = fmt.Appendf(dst, "%*d ", uniqWidth, p.Value)
	case JSONL:
		dst = append(dst, '{')
	default:
	}
	if c.grouped {
		var group []byte
		group, p.Key = mr.SplitKey(p.Key)
		if dst, err = c.appendGroup(dst, group, flush); err != nil {
			return dst, valid, err
		}
	}
	dst, err = c.key(p.Key).Append(dst, flush)
	switch c.format {
	case Uniq:
	case JSONL:
		dst = fmt.Appendf(dst, `"count":%d}`, p.Value)
	default:
		dst = strconv.AppendInt(append(dst, c.separator()...), p.Value, 10)
	}
	return append(dst, '\n'), valid, err
}

func oneLineEach(text []byte, pairs []mr.Pair) bool {
	return bytes.Count(text, []byte{'\n'}) == len(pairs)
}
