// Package counts reads back what the output formats write: keys, each with an
// amount to add. A batch from here has one value and one amount for each record.
package counts

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/csv"
	"example.com/wordcount/mr/internal/format/json"
	"example.com/wordcount/mr/internal/record"
)

// A Reader gives the formats of counts for one job.
type Reader struct {
	// Escaped says that the line formats have escapes in their keys, and Grouped that each key has a group.
	Escaped, Grouped bool

	// Without Escaped: the line formats had what may be an escape, or a backslash that is none; another format had a line end in a key.
	sawEscape, sawBackslash, sawLineEnd atomic.Bool
}

// Lines returns tsv, space and uniq, which have a key and its count on each line. Empty lines add nothing.
func (r *Reader) Lines() (tsv, space, uniq format.Format) {
	return format.Format{Name: "tsv", Open: r.openTSV}, format.Format{Name: "space", Open: r.lines(spaced)}, format.Format{Name: "uniq", Open: r.lines(countFirst)}
}

// Of returns a format that reads counts from the records of f, which is CSV, JSON or has a schema.
func (r *Reader) Of(f format.Format) format.Format {
	open := f.Open
	switch f.Name {
	case csv.Format.Name:
		f.Open = r.unlessTSV(r.openCSV)
	case json.Format.Name:
		f.Open = r.unlessTSV(r.openJSON)
	default:
		f.Open = func(in format.Input) (format.Layout, error) { return r.openTable(open, in) }
	}
	f.Field = ""
	return f
}

type opener = func(format.Input) (format.Layout, error)

// unlessTSV lets the content overrule a file's name. No line of counts in CSV or
// JSON ends in a TAB and an integer.
func (r *Reader) unlessTSV(open opener) opener {
	return func(in format.Input) (format.Layout, error) {
		line, _ := firstLine(in.Head)
		if _, count, ok := tabbed.split(line); len(line) == 0 || ok && (isInteger(string(count)) || isCountName(string(count))) {
			return r.lines(tabbed)(in)
		}
		return open(in)
	}
}

// openTSV also knows our own CSV and JSON by their start, since a pipe has no name.
func (r *Reader) openTSV(in format.Input) (format.Layout, error) {
	switch line, _ := firstLine(in.Head); {
	case isOurHeader(strings.Split(string(line), ",")):
		return r.openCSV(in)
	case bytes.HasPrefix(line, []byte(`{"key`)), bytes.HasPrefix(line, []byte(`{"group`)):
		return r.unlessTSV(r.openJSON)(in)
	}
	return r.lines(tabbed)(in)
}

func isOurHeader(row []string) bool {
	return slices.Equal(row, []string{"key", "count"}) || slices.Equal(row, []string{"group", "key", "count"})
}

func (r *Reader) openCSV(in format.Input) (format.Layout, error) {
	var first []string
	layout, ok := csv.ByPosition(in, func(row []string) (ok, isHeader bool) {
		last := row[len(row)-1]
		first, isHeader = row, isCountName(last)
		return len(row) > 1 && (isHeader || isInteger(strings.TrimSpace(last))), isHeader
	})
	if !ok {
		return layout, errors.New("Input.Counts wants a key and an integer in each row, and the first row ends in no integer, nor in count, freq or frequency")
	}
	if r.Grouped && len(first) < 3 {
		return layout, errNoGroup
	}
	s := make(schema, len(first)-1)
	for i := range s {
		s[i] = part{name: fmt.Sprint("cell ", i+1), plain: i, encoded: none, isGroup: r.Grouped && i == 0}
		if isOurHeader(first) {
			s[i].isGroup, s[i].guarded = first[i] == "group", true
		}
	}
	layout.Rewrite = r.rewriteCells(s, len(s))
	return layout, nil
}

func (r *Reader) openJSON(in format.Input) (format.Layout, error) {
	in.Fields = []record.Path{{"group"}, {"group_base64"}, {"key"}, {"key_base64"}, {"count"}}
	layout, err := json.Format.Open(in)
	layout.Rewrite = r.rewriteCells(schema{{name: "group", plain: 0, encoded: 1, isGroup: true, optional: !r.Grouped}, {name: "key", plain: 2, encoded: 3}}, 4)
	return layout, err
}

// openTable opens a format that has a schema, and so refuses a column that it lacks.
func (r *Reader) openTable(open opener, in format.Input) (format.Layout, error) {
	in.Random = sync.OnceValues(in.Random)
	in.Fields = []record.Path{{"key"}, {"count"}, {"group"}}
	s := schema{{name: "group", plain: 2, encoded: none, isGroup: true}, {name: "key", plain: 0, encoded: none}}
	layout, err := open(in)
	if _, lacks := errors.AsType[format.Mismatch](err); lacks && !r.Grouped {
		in.Fields, s = in.Fields[:2], s[1:]
		layout, err = open(in)
	}
	if lack, ok := errors.AsType[format.Mismatch](err); ok {
		err = "Input.Counts wants the columns key and count, and with Input.By group: " + format.Mismatch(strings.Replace(string(lack), "Input.Field", "column", 1))
	}
	layout.Rewrite = r.rewriteCells(s, 1)
	return layout, err
}

func isCountName(cell string) bool {
	name := strings.ToLower(strings.TrimSpace(cell))
	return name == "count" || name == "freq" || name == "frequency"
}

func isInteger(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return !errors.Is(err, strconv.ErrSyntax)
}

// parseAmount reads a count. An overflow is a Mismatch, and so never skipped: the
// record is sound, and the total would be wrong. shape is what a record should be.
func parseAmount(digits []byte, shape string) (int64, error) {
	amount, err := strconv.ParseInt(string(digits), 10, 64)
	switch {
	case err == nil:
		return amount, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, format.Mismatch(fmt.Sprintf("the count %s overflows 64 bits", excerpt(digits)))
	}
	return 0, fmt.Errorf("Input.Counts wants %s, and %s is no integer", shape, excerpt(digits))
}

func excerpt(text []byte) string {
	const most = 24
	if len(text) <= most {
		return fmt.Sprintf("%q", text)
	}
	return fmt.Sprintf("%.*q...", most, text)
}
