// Package table holds what Parquet and Arrow share: how a field finds its
// column in a schema, and how a typed value is spelt as text.
package table

import (
	"fmt"
	"io"
	"slices"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/record"
)

// MaxDepth is how deeply a schema may nest.
const MaxDepth = 100

// ErrTooDeep refuses a schema that passes MaxDepth.
var ErrTooDeep = fmt.Errorf("the schema nests more than %d levels deep", MaxDepth)

// A Column is a leaf of a schema.
type Column struct {
	// Path leaves out the names that only wrap the items of a list or map.
	Path record.Path
	Type Type
	// Uncountable, if set, says what the column is, as in "an interval".
	Uncountable string
}

// Find returns the index in columns of each field.
func Find(columns []Column, fields []record.Path) ([]int, error) {
	if len(fields) == 0 {
		return nil, format.NoField(nil, names(columns))
	}
	found := make([]int, len(fields))
	for i, field := range fields {
		var err error
		if found[i], err = find(columns, field); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func find(columns []Column, field record.Path) (int, error) {
	for _, matches := range []func(Column) bool{
		func(c Column) bool { return slices.Equal(c.Path, field) },
		// A dot in a name need not be escaped where that is clear.
		func(c Column) bool { return c.Path.Flat() == field.Flat() },
		// Writers give the null type to what was always null or empty, whatever it holds in other files.
		func(c Column) bool { return c.Type.Kind == Null && c.Uncountable == "" && hasPrefix(field, c.Path) },
	} {
		if i := slices.IndexFunc(columns, matches); i >= 0 {
			if what := columns[i].Uncountable; what != "" {
				return 0, format.Mismatch(fmt.Sprintf("the Input.Field %q is %s, which cannot be counted", field, what))
			}
			return i, nil
		}
	}
	if i := slices.IndexFunc(columns, func(c Column) bool { return hasPrefix(c.Path, field) }); i >= 0 {
		return 0, format.Mismatch(fmt.Sprintf("the Input.Field %q is a group of fields; name one of them, such as %q", field, columns[i].Path))
	}
	return 0, format.NoField(field, names(columns))
}

func hasPrefix(path, prefix record.Path) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

func names(columns []Column) []string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.Path.String()
	}
	return list
}

// ReadAt fills p, from a place that is known to lie within r.
func ReadAt(r io.ReaderAt, p []byte, offset int64) error {
	n, err := r.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case err == io.EOF:
		return fmt.Errorf("the file shrank while it was read: %w", io.ErrUnexpectedEOF)
	}
	return err
}

// AddRow makes a record of the values that read adds to out, or none if read fails.
func AddRow(out *format.Builder, row int64, read func(*format.Builder) error) error {
	if err := out.Begin(row); err != nil {
		return err
	}
	if err := read(out); err != nil {
		out.Drop()
		return fmt.Errorf("row %d: %w", row, err)
	}
	return nil
}
