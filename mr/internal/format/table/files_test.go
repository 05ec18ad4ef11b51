package table_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/arrow"
	"example.com/wordcount/mr/internal/format/formattest"
	"example.com/wordcount/mr/internal/format/parquet"
	"example.com/wordcount/mr/internal/memory"
)

// A sample is a file of another writer, and what pyarrow reads in it. See testdata/write.py.
type sample struct {
	name   string
	format format.Format
	data   []byte
	fields []string
	want   map[string][][]string // by field and row
}

func samples(tb testing.TB, dir string) (paths []string) {
	for _, pattern := range []string{"*.parquet", "*.arrow", "*.feather"} {
		found, _ := filepath.Glob(filepath.Join(dir, pattern)) // the patterns are valid
		paths = append(paths, found...)
	}
	if len(paths) == 0 {
		tb.Fatal("no tables in", dir)
	}
	return paths
}

func load(tb testing.TB, path string) sample {
	s := sample{name: filepath.Base(path), format: arrow.Format}
	if filepath.Ext(path) == ".parquet" {
		s.format = parquet.Format
	}
	data, err := os.ReadFile(path)
	want, err2 := os.ReadFile(strings.TrimSuffix(path, filepath.Ext(path)) + ".json")
	if err := errors.Join(err, err2, json.Unmarshal(want, &s.want)); err != nil {
		tb.Fatal(err)
	}
	s.data, s.fields = data, slices.Sorted(maps.Keys(s.want))
	return s
}

// check reads some fields, from data that arrives step bytes at a time.
func (s sample) check(t *testing.T, step int, fields ...string) {
	t.Helper()
	got, err := formattest.Read(s.format, s.data, step, fields...)
	if rows := len(s.want[fields[0]]); err != nil || len(got.Records) != rows || !s.format.Signature(s.data) {
		t.Fatalf("%s: %d rows of %d, %v", s.name, len(got.Records), rows, err)
	}
	for column, field := range fields {
		for row, r := range got.Records {
			if want := s.want[field][row]; r.Offset != int64(row) || !slices.Equal(r.Values[column], want) {
				t.Errorf("%s, %s: row %d is %.80q, want row %d with %.80q", s.name, field, r.Offset, r.Values[column], row, want)
				break
			}
		}
	}
}

func TestValuesEqualPyarrows(t *testing.T) {
	for _, path := range samples(t, "testdata") {
		s := load(t, path)
		s.check(t, 1, s.fields...)
		for _, field := range s.fields {
			s.check(t, len(s.data), field)
		}
	}
}

func TestFieldsThatCannotBeCounted(t *testing.T) {
	for _, c := range []struct{ file, field, want string }{
		{"nested.parquet", "", `needs Input.Field; it has "string", "view"`},
		{"stream.arrow", "", `"messages.role", "messages.content", "messages.votes", "pairs", "map.key", "map.value"`},
		{"nested.parquet", "messages.list.element.role", `"messages.role", "messages.content", "messages.votes", "pairs", "map.key", "map.value"`},
		{"lz4.feather", "String", `no record has the Input.Field "String"`},
		{"nested.parquet", "messages", `a group of fields; name one of them, such as "messages.role"`},
		{"stream.arrow", "skip_dense", "is a union"},
		{"stream.arrow", "skip_interval", "is an interval"},
	} {
		s := load(t, "testdata/"+c.file)
		_, err := formattest.Read(s.format, s.data, 100, strings.Fields(c.field)...)
		if cause, _ := errors.AsType[format.Mismatch](err); !strings.Contains(string(cause), c.want) {
			t.Errorf("%s, %q: %v", c.file, c.field, err)
		}
	}
}

func TestNullColumnStandsForAnyFieldsInIt(t *testing.T) {
	for _, path := range []string{"testdata/nested.parquet", "testdata/stream.arrow"} {
		s := load(t, path)
		s.want["null.content"] = s.want["null"]
		s.check(t, 100, "null.content")
	}
}

func TestCutIsAnError(t *testing.T) {
	for _, path := range samples(t, "testdata") {
		s := load(t, path)
		for size := 4; size < len(s.data); size += 4 { // which meets the end of every message
			if _, err := s.readWithin(s.data[:size], s.fields[0]); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("%s, cut at %d: %v", s.name, size, err)
			}
		}
	}
}

// readWithin reads data as a job with a small budget would, and returns the number of rows.
func (s sample) readWithin(data []byte, fields ...string) (rows int, err error) {
	const limit, mostRows = 32 << 20, 1 << 16
	in := formattest.Input(data, fields...)
	in.Budget = memory.NewBudget(limit, 1)
	defer func() {
		if in.Budget.Trim(); in.Budget.Pool().Free() != limit {
			panic("memory is still reserved")
		}
	}()
	layout, err := s.format.Open(in)
	if err != nil {
		return 0, err
	}
	defer layout.Close()
	out := format.NewBuilder(in.Budget, limit)
	out.Emit = func(out *format.Builder) error {
		if rows += len(out.Batch.Offsets); rows > mostRows {
			return errors.New("enough rows")
		}
		return nil
	}
	defer out.Reset()
	if layout.Framer != nil {
		_, parse, cause := layout.Framer.Frame(data, 0, true)
		err = errors.Join(cause, parse(out, data, 0))
	}
	for i := 0; err == nil && i < len(layout.Parts); i++ {
		if _, err = io.Copy(io.Discard, layout.Parts[i].Content()); err == nil {
			err = readPart(layout.Parts[i], in.Budget, out)
		}
	}
	return rows + len(out.Batch.Offsets), err
}

func readPart(p format.Part, budget *memory.Budget, out *format.Builder) error {
	lease, err := budget.Reserve(p.Memory(), "a part")
	if err != nil {
		return err
	}
	defer lease.Release()
	rows := p.Open()
	defer rows.Close()
	for err == nil {
		err = rows.Next(out)
	}
	if err == io.EOF {
		return nil
	}
	return err
}

func TestDamageLosesNoRows(t *testing.T) {
	for _, path := range samples(t, "testdata") {
		s := load(t, path)
		for at := 0; at < len(s.data); at += 7 {
			data := bytes.Clone(s.data)
			data[at] ^= 0xff
			if rows, err := s.readWithin(data, s.fields...); err == nil && rows != len(s.want[s.fields[0]]) {
				t.Errorf("%s: damage at %d gives %d rows", s.name, at, rows)
			}
		}
	}
}

// FuzzTables fails by a panic, a hang, or memory that stays reserved.
func FuzzTables(f *testing.F) {
	var all []sample
	for i, path := range samples(f, "testdata") {
		all = append(all, load(f, path))
		f.Add(uint8(i), all[i].data)
	}
	f.Fuzz(func(_ *testing.T, i uint8, data []byte) {
		s := all[int(i)%len(all)]
		_, _ = s.readWithin(data, s.fields...)
	})
}
