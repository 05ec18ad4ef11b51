package counts

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/csv"
	"example.com/wordcount/mr/internal/format/formattest"
	"example.com/wordcount/mr/internal/format/json"
)

var (
	TSV, Space, Uniq = new(Reader).Lines()
	ofCSV, ofJSON    = new(Reader).Of(csv.Format), new(Reader).Of(json.Format)
)

// read gives each record as key=amount, with "|" between them.
func read(t *testing.T, f format.Format, text string) (pairs string, bad, err error) {
	t.Helper()
	result, err := formattest.Check(t, f, []byte(text))
	var all []string
	for _, r := range result.Records {
		if len(r.Values[0]) != 1 || len(r.Amounts) != 1 {
			t.Fatalf("%q gave the record %v", text, r)
		}
		all = append(all, fmt.Sprintf("%s=%d", r.Values[0][0], r.Amounts[0]))
	}
	return strings.Join(all, "|"), errors.Join(result.Bad...), err
}

func TestCases(t *testing.T) {
	for _, c := range []struct {
		f               format.Format
		text, want, bad string
	}{
		{TSV, "a b\t3\r\n\n\t-4\rx\ty\t+9223372036854775807", "a b=3|=-4|x\ty=9223372036854775807", ""},
		{TSV, "\nword\tFreq\ncount\t1\n", "count=1", ""},
		{TSV, "a\t1\nword\tcount\n", "a=1", `wants key<TAB>integer, and "count" is no integer`},
		{TSV, "a 1\nb\t2\n", "b=2", `the line "a 1" has no TAB`},
		{TSV, "key,count\na,1\n", "a=1", ""},
		{TSV, `{"key":"a","count":1}`, "a=1", ""},
		{TSV, "{\"key\":\t1\n", `{"key":=1`, ""},
		{TSV, "\"a\t1\n", `"a=1`, ""},
		{Space, "word frequency\na b 3\ng\tk -1\n", "a b=3|g\tk=-1", ""},
		{Uniq, "      3 count\n12345678  a 1\n     -1 \n", "count=3| a 1=12345678|=-1", ""},
		{Uniq, "a 1\n", "", `"a" is no integer`},

		{ofCSV, "key,count\n\"a,\"\"\n\",1\n'=x,2\n''=x,6\n'x,3\n\"\",4\n\xff,5\n", "a,\"\n=1|=x=2|'=x=6|'x=3|=4|\xff=5", ""},
		{ofCSV, "group,key,count\n\"'-\t\\\n\",'@,1\n,b,2\n", "-\\t\\\\\\n\t@=1|\tb=2", ""},
		{ofCSV, "Word;Frequency\n'-,;7\n", "'-,=7", ""},
		{ofCSV, "of,the, 7\nto\nin,a,x\nin,a,1\n", "of\tthe=7|in\ta=1", "no cell 2"},
		{ofCSV, "a,b\t1\n\"\t2\n", `a,b=1|"=2`, ""},
		{ofCSV, "", "", ""},

		{ofJSON, `{"key":"a\n","count":1}` + "\n" + `{"key_base64":"/w==","count":-2}`, "a\n=1|\xff=-2", ""},
		{ofJSON, `[{"count":1,"key":"","group":"\t"},{"group_base64":"CQk=","key_base64":"YQ==","count":2}]`, "\\t\t=1|\\t\\t\ta=2", ""},
		{ofJSON, `{"word":"a","count":1}{"key":"b","count":2}`, "b=2", "has no key"},
		{ofJSON, `{"key":"a"}`, "", "has no count"},
		{ofJSON, `{"key":["a","b"],"count":1}`, "", "has a list"},
		{ofJSON, `{"key":"a","count":1.5}`, "", "no integer"},
		{ofJSON, `{"key_base64":"?","count":1}`, "", "base64"},
		{ofJSON, "{}\t1\n", "{}=1", ""},
	} {
		got, bad, err := read(t, c.f, c.text)
		if got != c.want || err != nil || (bad == nil) != (c.bad == "") || !strings.Contains(fmt.Sprint(bad), c.bad) {
			t.Errorf("%s %q: got %q, %v and %v, want %q and %q", c.f.Name, c.text, got, bad, err, c.want, c.bad)
		}
	}
}

func TestOverflowIsNeverSkipped(t *testing.T) {
	for text, f := range map[string]format.Format{"a\t%s": TSV, "a %s": Space, "%s a": Uniq, "a,%s": ofCSV, `{"key":"a","count":%s}`: ofJSON} {
		_, bad, err := read(t, f, fmt.Sprintf(text, "9223372036854775808"))
		if _, ok := errors.AsType[format.Mismatch](err); !ok || bad != nil || !strings.Contains(err.Error(), "overflows 64 bits") {
			t.Errorf("%s: got %v and %v", f.Name, bad, err)
		}
	}
}

func TestRandomLinesAgainstStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	pick := func(from string, most int) (text string) {
		for range r.IntN(most) {
			text += from[r.IntN(len(from)):][:1]
		}
		return text
	}
	var text strings.Builder
	var want []string
	for range 20_000 {
		line := pick("ab\t1/:\xb1", 3+r.IntN(50)) + pick("\t", 3) + pick("0123456789012345678901234567890123456789-:/\xb0", 11)
		text.WriteString(line + "\n" + pick("\r\n", 2))
		tab := strings.LastIndexByte(line, '\t')
		if amount, err := strconv.ParseInt(line[tab+1:], 10, 64); err == nil && tab >= 0 {
			want = append(want, fmt.Sprintf("%s=%d", line[:tab], amount))
		}
	}
	if got, _, err := read(t, TSV, text.String()); got != strings.Join(want, "|") || err != nil {
		t.Errorf("got %.200q and %v, want %.200q", got, err, want[:10])
	}
}

var lineOf = map[string]format.Format{"%s\t%d\n": TSV, "%[2]d %[1]s\n": Uniq, "%s,%d\n": ofCSV, `{"key":"%s","count":%d}` + "\n": ofJSON}

func TestManyBatchesAndAHugeKey(t *testing.T) {
	for line, f := range lineOf {
		var text strings.Builder
		var want []string
		for i := range 20_000 {
			key := fmt.Sprint("k", i)
			if i == 9000 {
				key = strings.Repeat("k", 3<<20)
			}
			fmt.Fprintf(&text, line, key, i)
			want = append(want, fmt.Sprintf("%s=%d", key, i))
		}
		if got, bad, err := read(t, f, text.String()); got != strings.Join(want, "|") || bad != nil || err != nil {
			t.Errorf("%s: got %.80q, %v and %v", f.Name, got, bad, err)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for line, f := range lineOf {
		var data []byte
		for i := range 50_000 {
			data = fmt.Appendf(data, line, fmt.Sprint("key", i*i), 1+i%7*i%30)
		}
		b.Run(f.Name, func(b *testing.B) { formattest.Benchmark(b, f, data) })
	}
}
