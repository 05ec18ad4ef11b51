package output

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"example.com/wordcount/mr"
)

func storeOf(t *testing.T, pairs ...mr.Pair) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "store")
	if err := resultOf(t, mr.Job{Store: dir}, pairs).Close(); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCompare(t *testing.T) {
	a := storeOf(t, pair("the", 100), pair("whale", 30), pair("sea", 5), pair("=x,", 1))
	b := storeOf(t, pair("the", 125), pair("sea", 10), pair("\xff", 1))
	for _, c := range []struct {
		Options
		want string
	}{
		{Options{}, "whale\t30\t0\t5.9069\t41.5888\nthe\t100\t125\t-0.3219\t2.7835\nsea\t5\t10\t-1.0000\t1.6990\n" +
			"=x,\t1\t0\t1.0000\t1.3863\n\xff\t0\t1\t-1.0000\t1.3863\n"},
		{Options{Format: Space, Query: mr.Query{Min: new(int64(31))}}, "the 100 125 -0.3219 2.7835\n"},
		{Options{Format: Uniq, Query: mr.Query{Top: 1}}, "     30       0   5.9069     41.5888 whale\n"},
		{Options{Format: CSV, Query: mr.Query{Top: 1}}, "key,count_a,count_b,log2_ratio,g2\nwhale,30,0,5.9069,41.5888\n"},
		{
			Options{Format: JSONL, Query: mr.Query{Top: 1}},
			`{"key":"whale","count_a":30,"count_b":0,"log2_ratio":5.9069,"g2":41.5888}` + "\n",
		},
		{Options{Format: Bars, Width: 28, Query: mr.Query{Top: 2}}, "whale     30 : 0 ██████████\nthe    100 : 125 ░\n"},
		{Options{Format: None}, ""},
	} {
		var out strings.Builder
		must(Compare(t.Context(), &out, mr.Job{}, a, b, c.Options))(t)
		if out.String() != c.want {
			t.Errorf("%+v: got %q, want %q", c.Options, &out, c.want)
		}
	}

	var out bytes.Buffer
	written := must(Compare(t.Context(), &out, mr.Job{}, a, b, Options{Format: Parquet}))(t)
	type row struct {
		Key   []byte  `parquet:"key"`
		A     int64   `parquet:"count_a"`
		B     int64   `parquet:"count_b"`
		Ratio float64 `parquet:"log2_ratio"`
		G2    float64 `parquet:"g2"`
	}
	got := must(parquet.Read[row](bytes.NewReader(out.Bytes()), int64(out.Len())))(t)
	if !written.InvalidUTF8 || len(got) != 5 || fmt.Sprintf("%.3v", got[2]) != "{[115 101 097] 005 010 -1 1.7}" {
		t.Errorf("Parquet holds %.3v, %+v", got, written)
	}
}

func TestCompareNeedsFrequencies(t *testing.T) {
	good := storeOf(t, pair("a", 1))
	for want, bad := range map[string]string{"negative": storeOf(t, pair("a", -1)), "no tokens": storeOf(t)} {
		_, err := Compare(t.Context(), io.Discard, mr.Job{}, good, bad, Options{})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), strconv.Quote(bad)) {
			t.Errorf("got %v, want an error about %s in %s", err, want, bad)
		}
	}
}

func TestCompareWithAndWithoutSpills(t *testing.T) {
	type row struct {
		key  string
		a, b int64
	}
	rng, all := rand.New(rand.NewPCG(7, 8)), make([]row, 120_000)
	var inA, inB []mr.Pair
	var total sizes
	for i := range all {
		r := row{fmt.Sprintf("%06d%x", i, rng.Uint64()), rng.Int64N(9), 1 + rng.Int64N(5)}
		all[i], total = r, sizes{total.a + float64(r.a), total.b + float64(r.b)}
		if inB = append(inB, pair(r.key, r.b)); r.a > 0 {
			inA = append(inA, pair(r.key, r.a))
		}
	}
	slices.SortStableFunc(all, func(x, y row) int { return cmp.Compare(total.g2(y.a, y.b), total.g2(x.a, x.b)) })
	a, b := storeOf(t, inA...), storeOf(t, inB...)
	for _, memory := range []int64{1 << 30, mr.MinMemory} {
		for _, top := range []int{0, 1500, 20_000} {
			var out strings.Builder
			j := mr.Job{Memory: memory, Threads: 3, TempDir: t.TempDir(), Monitor: new(mr.Monitor)}
			must(Compare(t.Context(), &out, j, a, b, Options{Query: mr.Query{Top: top}}))(t)
			if spilled := j.Monitor.Stats().SpilledBytes; top == 0 && (spilled > 0) != (memory == mr.MinMemory) {
				t.Errorf("memory %d: %d bytes were spilled", memory, spilled)
			}
			want := all[:cmp.Or(top, len(all))]
			for line := range strings.Lines(out.String()) {
				if w := want[0]; !strings.HasPrefix(line, fmt.Sprintf("%s\t%d\t%d\t", w.key, w.a, w.b)) {
					t.Fatalf("memory %d, top %d: got %q, want %v", memory, top, line, w)
				}
				want = want[1:]
			}
			if left := must(os.ReadDir(j.TempDir))(t); len(want) > 0 || len(left) > 0 {
				t.Errorf("memory %d, top %d: %d rows are missing, and %v is left", memory, top, len(want), left)
			}
		}
	}
}

func TestCompareSpellsLongKeysInPieces(t *testing.T) {
	const n = 100_000
	a, b := storeOf(t, pair(strings.Repeat("é\x01\"", n), 1)), storeOf(t, pair("b", 1))
	for want, o := range map[string]Options{
		`"` + strings.Repeat(`é\x01""`, n) + `",1,0,1.0000,1.3863` + "\n":                                                 {Format: CSV, Terminal: true},
		`{"key":"` + strings.Repeat(`é\u0001\"`, n) + `","count_a":1,"count_b":0,"log2_ratio":1.0000,"g2":1.3863}` + "\n": {Format: JSONL},
	} {
		var out strings.Builder
		must(Compare(t.Context(), &out, mr.Job{}, a, b, o))(t)
		if !strings.HasSuffix(out.String(), "\n"+want) {
			t.Errorf("%+v: got %.80q, want %.80q", o, &out, want)
		}
	}
}
