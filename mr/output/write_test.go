package output

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/output/internal/rows"
)

func pair(key string, count int64) mr.Pair { return mr.Pair{Key: []byte(key), Value: count} }

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// resultOf runs a job that has exactly these counts.
func resultOf(t *testing.T, j mr.Job, pairs []mr.Pair) *mr.Result {
	t.Helper()
	j.Sources = []input.Source{input.Reader("counts", strings.NewReader(tsv(pairs)))}
	j.Input.Counts = true
	r := must(j.Run(t.Context()))(t)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func tsv(pairs []mr.Pair) string {
	var text strings.Builder
	for _, p := range pairs {
		fmt.Fprintf(&text, "%s\t%d\n", p.Key, p.Value)
	}
	return text.String()
}

// manyPairs are in key order, and every thousandth has a count of at least 1000.
func manyPairs(n int) []mr.Pair {
	pairs := make([]mr.Pair, n)
	for i := range pairs {
		pairs[i] = pair(fmt.Sprintf("clé%07d", i), int64(i%1000+1))
	}
	return pairs
}

func TestWritePairs(t *testing.T) {
	pairs := []mr.Pair{pair("=a,b", 12), pair("caf\xe9", 3), pair("\x1b[H\u202e\u009b", -1)}
	for _, c := range []struct {
		Options
		want string
	}{
		{Options{}, "=a,b\t12\ncaf\xe9\t3\n\x1b[H\u202e\u009b\t-1\n"},
		{Options{Format: Space}, "=a,b 12\ncaf\xe9 3\n\x1b[H\u202e\u009b -1\n"},
		{Options{Format: Uniq}, "     12 =a,b\n      3 caf\xe9\n     -1 \x1b[H\u202e\u009b\n"},
		{Options{Format: CSV}, "key,count\n\"'=a,b\",12\ncaf\xe9,3\n\x1b[H\u202e\u009b,-1\n"},
		{Options{Terminal: true}, "=a,b\t12\ncaf\\xe9\t3\n\\x1b[H\\u202e\\u009b\t-1\n"},
		{Options{Format: JSONL, Terminal: true}, `{"key":"=a,b","count":12}
{"key_base64":"Y2Fm6Q==","count":3}
{"key":"\u001b[H\u202e\u009b","count":-1}
`},
	} {
		var out strings.Builder
		written := must(WritePairs(&out, pairs, c.Options))(t)
		if out.String() != c.want || !written.InvalidUTF8 {
			t.Errorf("%+v: got %q, %+v; want %q", c.Options, &out, written, c.want)
		}
	}
}

func TestHugeKeysAreWrittenLikeOthers(t *testing.T) {
	pairs := []mr.Pair{
		pair(strings.Repeat("=é\"\x01", hugeKey), 2), pair("between", 1), pair(strings.Repeat("z\xff", hugeKey), 3),
	}
	r := resultOf(t, mr.Job{}, pairs)
	for _, format := range []Format{TSV, Space, Uniq, JSONL, CSV} {
		var want, packed bytes.Buffer
		must(WritePairs(&want, pairs, Options{Format: format}))(t)
		written := must(Write(t.Context(), &packed, r, Options{Format: format, Compress: Gzip}))(t)
		if got := must(io.ReadAll(must(gzip.NewReader(&packed))(t)))(t); !bytes.Equal(got, want.Bytes()) || !written.InvalidUTF8 {
			t.Errorf("%s: got %.60q, %+v; want %.60q", format, got, written, &want)
		}
	}
}

// largestWrite keeps what is written, and the size of the largest write.
type largestWrite struct {
	strings.Builder
	size int
}

func (w *largestWrite) Write(p []byte) (int, error) {
	w.size = max(w.size, len(p))
	return w.Builder.Write(p)
}

func TestHugeKeysReachATerminalInPieces(t *testing.T) {
	r := resultOf(t, mr.Job{}, []mr.Pair{pair(strings.Repeat("\x1b,\u202e日", hugeKey), 2)})
	shown := strings.Repeat(`\x1b,\u202e日`, hugeKey)
	for format, want := range map[Format]string{
		TSV:   shown + "\t2\n",
		Uniq:  "      2 " + shown + "\n",
		CSV:   "key,count\n\"" + shown + "\",2\n",
		JSONL: `{"key":"` + strings.Repeat(`\u001b,\u202e日`, hugeKey) + `","count":2}` + "\n",
	} {
		var out largestWrite
		must(Write(t.Context(), &out, r, Options{Format: format, Terminal: true}))(t)
		if out.String() != want || out.size > heldSize {
			t.Errorf("%s: got %.60q in writes of up to %d bytes, want %.60q", format, &out.Builder, out.size, want)
		}
	}
}

func TestBarsLineUp(t *testing.T) {
	pairs := []mr.Pair{
		pair("the", 160), pair("日本語", 85), pair("e\u0301\x1b", 1), pair("none", 0), pair("debt", -40),
		pair(strings.Repeat("語", 1000), 20),
	}
	const want = `the               160 █████████████████
日本語             85 █████████
e` + "\u0301" + `\x1b               1 ▏
none                0
debt              -40 ░░░░
語語語語語語語…    20 ██▏
`
	var out strings.Builder
	must(WritePairs(&out, pairs, Options{Format: Bars, Width: 40}))(t)
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}

func FuzzBarsAreSafeToShow(f *testing.F) {
	for _, key := range []string{"", "a long key with a\x7f in it", "1234567\x1f", "👨‍👩‍👧 🇫🇷", strings.Repeat("\u0301", 999), "1234567\xff"} {
		f.Add([]byte(key), int64(-7), uint8(30))
	}
	f.Fuzz(func(t *testing.T, key []byte, count int64, width uint8) {
		var out strings.Builder
		must(WritePairs(&out, []mr.Pair{{Key: key, Value: count}}, Options{Format: Bars, Width: int(width)}))(t)
		if line := strings.TrimSuffix(out.String(), "\n"); !utf8.ValidString(line) || strings.ContainsFunc(line, rows.Hazard) {
			t.Errorf("%q is drawn as %q", key, line)
		}
	})
}

func TestRefusedOptions(t *testing.T) {
	for want, o := range map[string]Options{
		`"xml"`:    {Format: "xml"},
		`"rar"`:    {Compress: "rar"},
		"terminal": {Format: Parquet, Terminal: true},
	} {
		if _, err := WritePairs(io.Discard, nil, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error about %s", o, err, want)
		}
	}
}

func TestCompressedEqualsPlain(t *testing.T) {
	r := resultOf(t, mr.Job{Threads: 4}, append(manyPairs(30_000), pair(strings.Repeat("z", 1<<20), 1)))
	readers := map[string]func(io.Reader) (io.Reader, error){
		"out.gz":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"out.zst": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	}
	for _, least := range []int64{0, 900, 5000} { // large batches, small ones, and none
		for _, format := range []Format{TSV, CSV, Parquet, None} {
			o := Options{Format: format, Query: mr.Query{Min: &least}}
			var want bytes.Buffer
			must(Write(t.Context(), &want, r, o))(t)
			for name, newReader := range readers {
				var out bytes.Buffer
				o.Compress = CompressionFor(name)
				must(Write(t.Context(), &out, r, o))(t)
				if size := out.Len(); size == 0 || size > want.Len()/2+1000 && format != Parquet {
					t.Errorf("%s, %s, least %d: %d bytes became %d", name, format, least, want.Len(), size)
				}
				if got := must(io.ReadAll(must(newReader(&out))(t)))(t); !bytes.Equal(got, want.Bytes()) {
					t.Errorf("%s, %s, least %d: differs from the plain output", name, format, least)
				}
			}
		}
	}
}

type countRow struct {
	Key   []byte `parquet:"key"`
	Count int64  `parquet:"count"`
}

func TestParquetReadsBack(t *testing.T) {
	long := make([]mr.Pair, 70)
	for i := range long {
		long[i] = pair(fmt.Sprintf("%02d%s", i, strings.Repeat("x", 1<<20)), 1)
	}
	for _, c := range []struct {
		name   string
		pairs  []mr.Pair
		groups int
		binary bool
	}{
		{name: "empty"},
		{name: "text", pairs: append([]mr.Pair{pair("", -7)}, manyPairs(30_000)...), groups: 1},
		{name: "a late key is not UTF-8", pairs: append(manyPairs(30_000), pair("\xff", 1)), groups: 1, binary: true},
		{name: "row groups", pairs: long, groups: 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			var out bytes.Buffer
			written := must(Write(t.Context(), &out, resultOf(t, mr.Job{Threads: 4}, c.pairs), Options{Format: Parquet}))(t)
			data := bytes.NewReader(out.Bytes())
			file := must(parquet.OpenFile(data, data.Size()))(t)
			kind := file.Schema().Fields()[0].Type().String()
			if written.InvalidUTF8 != c.binary || (kind != "STRING") != c.binary || len(file.RowGroups()) != c.groups {
				t.Errorf("%+v, keys of type %s, %d row groups", written, kind, len(file.RowGroups()))
			}
			got := must(parquet.Read[countRow](data, data.Size()))(t)
			if len(got) != len(c.pairs) {
				t.Fatalf("read %d rows, want %d", len(got), len(c.pairs))
			}
			for i, p := range c.pairs {
				if !bytes.Equal(got[i].Key, p.Key) || got[i].Count != p.Value {
					t.Fatalf("row %d is %.40q, %d; want %.40q, %d", i, got[i].Key, got[i].Count, p.Key, p.Value)
				}
			}
		})
	}
}

func TestEveryFormatObservesOnce(t *testing.T) {
	r := resultOf(t, mr.Job{Threads: 4}, manyPairs(10_000))
	for _, format := range Formats() {
		s := NewSummary(0)
		must(Write(t.Context(), io.Discard, r, Options{Format: format, Query: mr.Query{Top: 3, Observe: s.Observe}}))(t)
		if keys := s.Totals().Keys; keys != 10_000 {
			t.Errorf("%s: saw %d keys", format, keys)
		}
	}
}

type failingWriter struct{ room int }

func (w *failingWriter) Write(data []byte) (int, error) {
	if w.room -= len(data); w.room < 0 {
		return 0, io.ErrClosedPipe
	}
	return len(data), nil
}

func TestWriteErrorsAreReturned(t *testing.T) {
	r := resultOf(t, mr.Job{Threads: 4}, manyPairs(30_000))
	for _, o := range []Options{{}, {Format: CSV}, {Format: Parquet}, {Compress: Gzip}, {Compress: Zstd}} {
		var whole bytes.Buffer
		must(Write(t.Context(), &whole, r, o))(t)
		for _, room := range []int{0, whole.Len() / 2, whole.Len() - 1} {
			if _, err := Write(t.Context(), &failingWriter{room}, r, o); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("%+v with room for %d bytes: got %v", o, room, err)
			}
		}
	}
}
