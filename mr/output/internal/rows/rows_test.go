package rows

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/wordcount/spill"
)

// randomPairs makes keys of the pieces, of every length and spare capacity that has a path of its own.
func randomPairs(rng *rand.Rand, n int, pieces ...string) []spill.Pair {
	counts := []int64{0, 1, 9, 10, 99, 100, 999, 1000, 9999999, 10000000, -1, -1234567, math.MaxInt64, math.MinInt64}
	pairs := make([]spill.Pair, n)
	for i := range pairs {
		size := rng.IntN(80)
		if rng.IntN(100) == 0 {
			size = blockSize - 4 + rng.IntN(8)
		}
		var key []byte
		for len(key) < size {
			key = append(key, pieces[rng.IntN(len(pieces))]...)
		}
		padded := slices.Clip(append(key, strings.Repeat("\"\xff", rng.IntN(40))...))
		pairs[i] = spill.Pair{Key: padded[:len(key)], Value: counts[rng.IntN(len(counts))]}
	}
	return pairs
}

func TestFormatsAgainstReferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, pieces := range [][]string{
		{"a", "b"},
		{"\x00"},
		{`"`},
		{"\xff"},
		{"abc", "é", "日本", "😀", " "},
		{"word", `"`, ",", `\`, "\t", "\n", "\x1b", "=", "+", "-", "@", "é"},
		{"word", "long words", `"`, "\xc3", "\xa9", "é"},
	} {
		for _, n := range []int{0, 1, 2, 700} {
			checkFormats(t, randomPairs(rng, n, pieces...))
		}
	}
}

func TestEverySmallCount(t *testing.T) {
	pairs := make([]spill.Pair, 1100)
	for i := range pairs {
		pairs[i] = spill.Pair{Key: []byte("k"), Value: int64(i)}
	}
	checkFormats(t, pairs)
}

func FuzzFormats(f *testing.F) {
	f.Add([]byte("=a,\"b\"\r"), []byte("\\\x00"), int64(-5))
	f.Add([]byte("caf\xc3"), []byte("\xa9"), int64(999)) // valid only if joined
	f.Fuzz(func(t *testing.T, first, second []byte, count int64) {
		checkFormats(t, []spill.Pair{{Key: first, Value: count}, {Key: second, Value: 1}})
	})
}

func checkFormats(t *testing.T, pairs []spill.Pair) {
	t.Helper()
	allValid := !slices.ContainsFunc(pairs, func(p spill.Pair) bool { return !utf8.Valid(p.Key) })
	check := func(name string, got []byte, valid bool, line func(spill.Pair) string) {
		t.Helper()
		want := []byte("before")
		for _, p := range pairs {
			want = append(want, line(p)...)
		}
		if !bytes.Equal(got, want) || valid != allValid {
			t.Fatalf("%s: got %.200q, valid %v; want %.200q, valid %v", name, got, valid, want, allValid)
		}
	}
	checkStreamed := func(want []byte, spell func([]byte, bool) Key, after string) {
		t.Helper()
		var got []byte
		for _, p := range pairs {
			end, _ := spell(p.Key, false).Append(nil, func(piece []byte) error { got = append(got, piece...); return nil })
			got = fmt.Appendf(append(got, end...), after, p.Value)
		}
		if want = bytes.TrimPrefix(want, []byte("before")); !bytes.Equal(got, want) {
			t.Fatalf("streamed %.200q, want %.200q", got, want)
		}
	}
	for _, separator := range []string{"\t", "", " → "} {
		got, valid := Delimited([]byte("before"), nil, pairs, separator)
		checkStreamed(got, PlainKey, separator+"%d\n")
		check("delimited", got, valid, func(p spill.Pair) string { return fmt.Sprintf("%s%s%d\n", p.Key, separator, p.Value) })
	}
	got, valid := Uniq([]byte("before"), pairs)
	check("uniq", got, valid, func(p spill.Pair) string { return fmt.Sprintf("%7d %s\n", p.Value, p.Key) })

	got, valid = NewCSV().Append([]byte("before"), pairs)
	check("csv", got, valid, func(p spill.Pair) string {
		key := guarded(p.Key)
		if key == "" || strings.ContainsAny(key, "\",\r\n") {
			key = `"` + strings.ReplaceAll(key, `"`, `""`) + `"`
		}
		return fmt.Sprintf("%s,%d\n", key, p.Value)
	})
	checkStreamed(got, CSVKey, ",%d\n")
	checkCSVParses(t, got[len("before"):], pairs)

	got, valid = NewJSON().Append(nil, pairs)
	checkStreamed(bytes.ReplaceAll(append([]byte("\n"), got...), []byte("\n{"), []byte("\n"))[1:], JSONKey, `"count":%d}`+"\n")
	checkJSONParses(t, got, pairs)
	block := NewBlock()
	if valid != allValid || block.Valid(pairs) != allValid {
		t.Fatalf("JSON says valid is %v and a block %v; want %v", valid, block.Valid(pairs), allValid)
	}
	for len(pairs) > 0 {
		for _, n := range block.Lengths(nil, pairs) {
			if want := utf8.RuneCount(pairs[0].Key); n != want {
				t.Fatalf("length of %q is %d, want %d", pairs[0].Key, n, want)
			}
			pairs = pairs[1:]
		}
	}
}

func guarded(key []byte) string {
	if strings.IndexAny(strings.TrimLeft(string(key), "'"), "=+-@\t\r\n") == 0 {
		return "'" + string(key)
	}
	return string(key)
}

func checkCSVParses(t *testing.T, text []byte, pairs []spill.Pair) {
	t.Helper()
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(records) != len(pairs) {
		t.Fatalf("read %d CSV records of %d: %v", len(records), len(pairs), err)
	}
	for i, p := range pairs {
		want := []string{strings.ReplaceAll(guarded(p.Key), "\r\n", "\n"), strconv.FormatInt(p.Value, 10)}
		if !slices.Equal(records[i], want) {
			t.Fatalf("read CSV %q, want %q", records[i], want)
		}
	}
}

func checkJSONParses(t *testing.T, text []byte, pairs []spill.Pair) {
	t.Helper()
	lines := slices.Collect(bytes.Lines(text))
	if len(lines) != len(pairs) || !utf8.Valid(text) {
		t.Fatalf("%d JSON lines for %d pairs: %.200q", len(lines), len(pairs), text)
	}
	for i, p := range pairs {
		var row struct {
			Key    *string `json:"key"`
			Base64 []byte  `json:"key_base64"`
			Count  int64   `json:"count"`
		}
		err := json.Unmarshal(lines[i], &row)
		key := row.Base64
		if row.Key != nil {
			key = []byte(*row.Key)
		}
		if err != nil || !bytes.Equal(key, p.Key) || row.Count != p.Value || (row.Key != nil) != utf8.Valid(p.Key) {
			t.Fatalf("JSON %.200q for %.200q, %d: %v", lines[i], p.Key, p.Value, err)
		}
	}
}

func TestEscape(t *testing.T) {
	for key, want := range map[string]string{
		"plain \\ é 日本 \ufffd":       "plain \\ é 日本 \ufffd",
		"\t\n\r\x00\x1b[2J\x7f":      `\t\n\r\x00\x1b[2J\x7f`,
		"\u009b\u0085\x9b\xc3":       `\u009b\u0085\x9b\xc3`,
		"a\u202eb\u2066\u061c\u2028": `a\u202eb\u2066\u061c\u2028`,
	} {
		if got := Escape(nil, []byte(key)); string(got) != want {
			t.Errorf("Escape(%q) = %q, want %q", key, got, want)
		}
	}
}

func TestHeadKeepsCharactersWhole(t *testing.T) {
	for n, want := range []string{"", "a", "a", "a", "a日", "a日"} {
		if got := Head([]byte("a日"), n); string(got) != want {
			t.Errorf("Head(%d) = %q, want %q", n, got, want)
		}
	}
}

// sourceLike makes keys like those of source code: about 26 bytes, some with punctuation, mostly rare.
func sourceLike(letters []rune) []spill.Pair {
	rng := rand.New(rand.NewPCG(3, 4))
	arena := make([]byte, 0, 2<<20)
	pairs := make([]spill.Pair, 16<<10)
	for i := range pairs {
		start := len(arena)
		for size := 4 + rng.IntN(22) + rng.IntN(24); len(arena)-start < size; {
			arena = utf8.AppendRune(arena, letters[rng.IntN(len(letters))])
		}
		if n := rng.IntN(20); n < 5 {
			arena = append(arena, `,,,,"`[n])
		}
		pairs[i] = spill.Pair{Key: arena[start:], Value: int64(1 / (1.00001 - rng.Float64()))}
	}
	return pairs
}

func BenchmarkFormats(b *testing.B) {
	block := NewBlock()
	var lengths []int
	for _, format := range []struct {
		name   string
		append func([]byte, []spill.Pair) ([]byte, bool)
	}{
		{"tsv", func(dst []byte, pairs []spill.Pair) ([]byte, bool) { return Delimited(dst, nil, pairs, "\t") }},
		{"uniq", Uniq},
		{"jsonl", NewJSON().Append},
		{"csv", NewCSV().Append},
		{"lengths", func(dst []byte, pairs []spill.Pair) ([]byte, bool) {
			for ; len(pairs) > 0; pairs = pairs[len(lengths):] {
				lengths = block.Lengths(lengths, pairs)
			}
			return dst, true
		}},
	} {
		for _, script := range [][2]string{{"latin", "abcdefgh_"}, {"cyrillic", "абвгдежз_"}} {
			pairs := sourceLike([]rune(script[1]))
			b.Run(format.name+"/"+script[0], func(b *testing.B) {
				var buf []byte
				for b.Loop() {
					for batch := range slices.Chunk(pairs, 2048) {
						buf, _ = format.append(buf[:0], batch)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(pairs)), "ns/key")
			})
		}
	}
}
