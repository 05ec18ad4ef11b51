package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/spill"
)

func grouped(group, key string, count int64) mr.Pair {
	return mr.Pair{Key: mr.GroupKey([]byte(group), []byte(key)), Value: count}
}

func textOf(t *testing.T, pairs []mr.Pair, o Options) string {
	t.Helper()
	var out strings.Builder
	must(Write(t.Context(), &out, resultWith(t, "", pairs), o))(t)
	return out.String()
}

// resultWith returns a grouped result of these pairs, by way of a store with the right settings.
func resultWith(t *testing.T, store string, pairs []mr.Pair) *mr.Result {
	t.Helper()
	if store == "" {
		store = t.TempDir()
	}
	runs := must(spill.Create(store, spill.Config{}))(t)
	sorted := slices.SortedFunc(slices.Values(pairs), func(a, b mr.Pair) int { return bytes.Compare(a.Key, b.Key) })
	commit := spill.Checkpoint{Settings: map[string]string{"by": input.ByFile}, Finished: true}
	if err := errors.Join(runs.Commit(t.Context(), onePart(sorted), commit, spill.Limits{}), runs.Close()); err != nil {
		t.Fatal(err)
	}
	r := must(mr.Job{}.Open(t.Context(), store))(t)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

type onePart []mr.Pair

func (onePart) Len() int                 { return 1 }
func (p onePart) Open() spill.PartReader { return p }
func (onePart) Close() error             { return nil }

func (p onePart) Read(_ context.Context, _ int, yield func([]mr.Pair) error) error { return yield(p) }

func TestGroupsInEveryFormat(t *testing.T) {
	pairs := []mr.Pair{grouped("", "a", 1), grouped("=x\t\\", "b\tc", 12345678), grouped("\xff\x00", "", -2)}
	for format, want := range map[Format]string{
		TSV:   "\ta\t1\n=x\\t\\\\\tb\tc\t12345678\n\xff\x00\t\t-2\n",
		Space: " a 1\n=x\\t\\\\ b\tc 12345678\n\xff\x00  -2\n",
		Uniq:  "      1 \ta\n12345678 =x\\t\\\\\tb\tc\n     -2 \xff\x00\t\n",
		CSV:   "group,key,count\n\"\",a,1\n'=x\t\\,b\tc,12345678\n\xff\x00,\"\",-2\n",
		JSONL: `{"group":"","key":"a","count":1}
{"group":"=x\t\\","key":"b\tc","count":12345678}
{"group_base64":"/wA=","key":"","count":-2}
`,
	} {
		if got := textOf(t, pairs, Options{Format: format}); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
		// A line end in the batch sends it down the slow path, and a huge key is spelled in pieces.
		for _, last := range []string{"\n", strings.Repeat("z\n", hugeKey)} {
			got := textOf(t, append(pairs[:3:3], grouped("\xff\x01", last, 1)), Options{Format: format})
			if rest, ok := strings.CutPrefix(got, want); !ok || format != CSV && strings.Count(rest, "\n") != 1 {
				t.Errorf("%s: with a line end, got %.200q", format, got)
			}
		}
	}
	if got := textOf(t, pairs[:1], Options{Format: Bars, Width: 16}); got != ": a  1 ████████\n" {
		t.Errorf("bars: got %q", got)
	}

	type row struct {
		Group []byte `parquet:"group"`
		Key   string `parquet:"key"`
		Count int64  `parquet:"count"`
	}
	for i := range 200_000 { // enough for several row groups
		pairs = append(pairs, grouped(fmt.Sprintf("\xff%03d", i/1000), fmt.Sprintf("%03d%x", i%1000, uint64(i)*0x9e3779b97f4a7c15), int64(i)))
	}
	file := textOf(t, pairs, Options{Format: Parquet})
	got := must(parquet.Read[row](strings.NewReader(file), int64(len(file))))(t)
	if !slices.EqualFunc(got, pairs, func(r row, p mr.Pair) bool {
		return bytes.Equal(mr.GroupKey(r.Group, []byte(r.Key)), p.Key) && r.Count == p.Value
	}) {
		t.Errorf("the %d rows of Parquet are not the %d pairs", len(got), len(pairs))
	}
}

func TestQueriesApplyWithinGroups(t *testing.T) {
	pairs := []mr.Pair{grouped("de", "das", 2), grouped("de", "der", 9), grouped("de", "in", 4), grouped("en", "day", 1), grouped("en", "in", 3)}
	for want, q := range map[string]mr.Query{
		"de der 9\nen in 3\n":                    {Top: 1, ByCount: true},
		"de der 9\nde in 4\nen day 1\nen in 3\n": {Top: 2},
		"de der 9\nde das 2\nen day 1\n":         {Prefix: []byte("d"), ByCount: true},
		"de das 2\nde in 4\nen in 3\n":           {Keys: []string{"in", "das", "de"}},
	} {
		if got := textOf(t, pairs, Options{Format: Space, Query: q}); got != want {
			t.Errorf("%+v: got %q, want %q", q, got, want)
		}
	}
	store, summary := t.TempDir(), NewSummary(0)
	summary.Grouped = true
	must(Write(t.Context(), io.Discard, resultWith(t, store, pairs), Options{Query: mr.Query{Observe: summary.Observe}}))(t)
	if totals := summary.Totals(); totals.Keys != 5 || totals.Length.Median != 3 {
		t.Errorf("the totals are %+v", totals)
	}
	if _, err := Compare(t.Context(), io.Discard, mr.Job{}, store, store, Options{}); err == nil || !strings.Contains(err.Error(), "Input.By") {
		t.Errorf("comparing groups gave %v", err)
	}
	if _, err := (mr.Job{}).Open(t.Context(), store, storeOf(t, pair("a", 1))); !errors.As(err, new(*mr.SettingsError)) {
		t.Errorf("a sum of groups and plain keys gave %v", err)
	}
}

func TestALineIsAlwaysOnePair(t *testing.T) {
	pairs := []mr.Pair{pair("a\\b\t", 1), pair("c\\\r\n", 2)}
	for want, o := range map[string]Options{
		"a\\b\t\t1\nc\\\\\\r\\n\t2\n":              {},
		"a\\\\b\\t 1\nc\\\\\\r\\n 2\n":             {Format: Space, Escape: true},
		"      1 a\\\\b\\t\n      2 c\\\\\\r\\n\n": {Format: Uniq, Escape: true, Terminal: true},
	} {
		var out strings.Builder
		if must(WritePairs(&out, pairs, o))(t); out.String() != want {
			t.Errorf("%+v: got %q, want %q", o, &out, want)
		}
	}
}
