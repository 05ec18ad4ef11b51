package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output"
)

// codeCounts is the reference count of the code sample.
var codeCounts = sync.OnceValue(func() map[string]*int64 { return countWithMaps(code().text, 1) })

// BenchmarkOutput counts source code, which has many keys, and writes it in
// each way. The difference is in write-ms.
func BenchmarkOutput(b *testing.B) {
	row := func(name string, o output.Options, newCheck func() func([]byte) error) {
		b.Run(name, func(b *testing.B) {
			t := code().trial(b)
			if t.options = o; newCheck != nil {
				t.check = newCheck()
			}
			t.run(b)
		})
	}
	for _, format := range []output.Format{output.TSV, output.Space, output.Uniq, output.JSONL, output.CSV, output.Parquet} {
		row(string(format), output.Options{Format: format}, nil)
	}
	row("gzip", output.Options{Compress: output.Gzip}, checkUnpacked(gunzip))
	row("zstd", output.Options{Compress: output.Zstd}, checkUnpacked(unzstd))
	row("sort-count", output.Options{Query: mr.Query{ByCount: true}}, nil)

	top := mr.Query{Top: 100, ByCount: true}
	row("top-100", output.Options{Query: top}, func() func([]byte) error {
		var want answer.Digest
		for _, key := range topKeys(top.Top) {
			want.Add([]byte(key), *codeCounts()[key])
		}
		return checker(want, output.Options{Query: top})
	})
	row("bars", output.Options{Format: output.Bars, Query: top, Width: 200}, func() func([]byte) error {
		keys := topKeys(top.Top)
		return func(out []byte) error {
			if !slices.EqualFunc(slices.Collect(strings.Lines(string(out))), keys, strings.Contains) {
				return fmt.Errorf("the bars are not those of the top keys:\n%s", out)
			}
			return nil
		}
	})

	b.Run("with-summary", func(b *testing.B) {
		t, summary := code().trial(b), output.NewSummary(0)
		t.options.Query.Observe = func() func([]mr.Pair) { return summary.Observe() }
		t.reset = func() {
			if got, want := summary.Totals().Keys, len(codeCounts()); got != int64(want) {
				b.Fatalf("the summary has %d keys, want %d", got, want)
			}
			summary = output.NewSummary(0)
		}
		t.run(b)
	})
}

func topKeys(n int) []string {
	counts := codeCounts()
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(*counts[b], *counts[a]), strings.Compare(a, b))
	})[:n]
}

func checkUnpacked(open opener) func() func([]byte) error {
	return func() func([]byte) error {
		check := checker(code().digest(answer.Fields), output.Options{})
		return func(packed []byte) error {
			r, err := open(bytes.NewReader(packed))
			if err != nil {
				return err
			}
			out, err := io.ReadAll(r)
			if err != nil {
				return err
			}
			return check(out)
		}
	}
}
