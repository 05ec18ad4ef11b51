package csv

import (
	standard "encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/formattest"
	"example.com/wordcount/mr/internal/memory"
)

var cases = []struct {
	name, fields, text string // spaces separate fields, and "|" the wanted values
	want, fault        string
	tsv                bool
}{
	{name: "quotes", fields: "t", text: "n,t\r\n1,\"a, \"\"b\"\"\r\nc\"\r\n2,\"\"\r\n3,d", want: "a, \"b\"\r\nc||d"},
	{name: "line ends", fields: "t", text: "t\ra\r\rb\n \n\"\"\nc\r\n", want: "a|b|c"},
	{name: "a quote within a cell", fields: "t", text: "t,n\n5\" disk,1\na\"\"b\",2\n\"c\n\",3\n", want: "5\" disk|a\"\"b\"|c\n"},
	{name: "a spreadsheet's", fields: "answer", text: "Poll, final;;\n;;\nID; Answer ;Score\n1;\"a; b\";1,5\n\n;;\n2;c;2,5\n", want: "a; b|c"},
	{name: "a separator line", fields: "t", text: "sep=;\nn;t\n1;a\n", want: "a"},
	{name: "notes above", fields: "t", text: "Exported,2026-03-01\nBy:,me\nn,t\n1,a\n", want: "a"},
	{name: "a table above", fields: "t", text: "name,value\nsite,north\n\nn,t\n1,a\n", want: "a"},
	{name: "a title like the field", fields: "t", text: "T,\nn,t\n1,a\n", want: "a"},
	{name: "a title that is the field", fields: "t", text: "T\n\nn,t\n1,a\n", want: "a"},
	{name: "such a title with a note", fields: "t", text: "t\nby me\n\nn;t\n1;a\n", want: "a"},
	{name: "the field in a note", fields: "t", text: "T,France\nn,t,u\n1,a,b\n", want: "a"},
	{name: "the field in a padded note", fields: "t", text: "T,France,\nn,t,u\n1,a,b\n", want: "a"},
	{name: "the field in wide rows of data", fields: "t", text: "n,t\nx,a\n\ny,t,b\nz,c,d\n", want: "a", fault: "has 3 cells"},
	{name: "one column with semicolons", fields: "t", text: "t\na\nb;t\nc;d\n", want: "a|b;t|c;d"},
	{name: "tabs", fields: "t", text: "n\tt\n1\t\"a\tb\"\n", want: "a\tb"},
	{name: "one column", fields: "t", text: "t\na; t\nb\n", want: "a; t|b"},
	{name: "several fields", fields: "b a.x B", text: "a.x,b\n1,2\n", want: "2|1|2"},
	{name: "the exact name wins", fields: "t", text: "T,t\n1,2\n", want: "2"},
	{name: "a short row", fields: "t", text: "n,t\n1\n2,a\n", want: "a"},
	{name: "only a header", fields: "t", text: "n,t"},
	{name: "empty", fields: "t", text: "\n"},
	{name: "no quoting", fields: "t", text: "title\nt\tn\n\"a\t1\nb\"\t2", want: `"a|b"`, tsv: true},
	{name: "doubled quotes", fields: "t", text: "n\tt\n1\t\"a, b\"\n2\t\"5\"\" disk\"\n", want: `a, b|5" disk`, tsv: true},
	{name: "a line end in quotes", fields: "t", text: "n\tt\n1\t\"a\nb\"\n", want: "a\nb", tsv: true},
	{name: "quotes as text", fields: "t", text: "n\tt\n1\t\"a, b\"\n2\t\"c,\" d\n", want: `"a, b"|"c," d`, tsv: true},
	{name: "quotes of either kind", fields: "t", text: "n\tt\n1\t\"a, b\"\n", fault: "may be text", tsv: true},
	{
		name: "a line end in quotes past the head", fields: "t", tsv: true,
		text: "n\tt\n" + strings.Repeat("\n", format.HeadSize) + "\"a\nb\"\t1\n", fault: "may be text",
	},
	{name: "a header in quotes", fields: "t", text: "\"t\"\t\"n\"\n\"a\"\t1\n", want: "a", tsv: true},
	{name: "commas under the other name", fields: "t", text: "t,n\n\"a,b\",1\n", want: "a,b", tsv: true},

	{name: "no field", text: "Poll\nn;t\n1;a\n", fault: `needs Input.Field; it has "n", "t"`},
	{name: "an unknown field", fields: "t u", text: "n;t\n1;a\n", fault: `"u"; it has "n", "t"`},
	{name: "the name in a row", fields: "t", text: ",body\n1,t\n", fault: `it has "", "body"`},
	{name: "the name in a list", fields: "t", text: "word\na\nt\nb\n", fault: `it has "word"`},
	{name: "the name between commas", fields: "t", text: "n\tbody\nx\ta, t, b\n", fault: `it has "n", "body"`},
	{name: "two such names", fields: "t", text: "T, t\n1,2\n", fault: "could be column 1"},
	{name: "too many cells", fields: "t", text: "n,t\n1,a,b\n2,c\n", want: "c", fault: "has 3 cells"},
	{name: "an open quote", fields: "t", text: "n,t\n1,a\n2,\"b\n3,c\n", want: "a", fault: "never closed"},
	{name: "an open quote before another", fields: "t", text: "n,t\n1,\"a\n2,\"b c\"\n3,d\n", want: "d", fault: "cell 2 goes on"},
	{name: "a cut row", fields: "t", text: "t,n\na,1\nb", want: "a", fault: "cut short"},
	{name: "another encoding", fields: "t", text: "t,n\na,\xe9\n\xe9,1\n", want: "a", fault: "Input.Encoding"},
	{name: "a header past the limit", fields: "t", text: strings.Repeat("n,", format.HeadSize) + "t\n", fault: "no header within"},
}

func TestCases(t *testing.T) {
	for _, c := range cases {
		f := Format
		if c.tsv {
			f = SavedTSV
		}
		got, err := formattest.Check(t, f, []byte(c.text), strings.Fields(c.fields)...)
		err = errors.Join(append(got.Bad, err)...)
		if strings.Join(got.Values(), "|") != c.want || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: got %q and %v, want %q and %q", c.name, got.Values(), err, c.want, c.fault)
		}
	}
}

func TestRowLimit(t *testing.T) {
	const limit = 1000
	small := format.Format{Open: func(in format.Input) (format.Layout, error) {
		in.Budget = memory.NewBudget(limit*rowShare, 1)
		return Format.Open(in)
	}}
	rows := strings.Repeat("a\n", 2*limit)
	for row, fault := range map[string]string{
		strings.Repeat("b", limit-1): "<nil>",
		strings.Repeat("b", limit):   "does not end within 1000 bytes",
		`"b`:                         "not closed within 1000 bytes",
	} {
		got, err := formattest.Check(t, small, []byte("t\n"+rows+row+"\n"+rows), "t")
		if !strings.Contains(fmt.Sprint(err), fault) || len(got.Records) < 2*limit {
			t.Errorf("%.10q: %d records and %v, want %q", row, len(got.Records), err, fault)
		}
	}
}

// compare holds rows of two cells against encoding/csv. That makes LF of CR LF
// within quotes, and takes no lone CR for a line end, so it sees none.
func compare(t *testing.T, rows string) {
	t.Helper()
	text := "a,b\n" + rows + "\n"
	got, err := formattest.Check(t, Format, []byte(text), "a", "b")
	if strings.Contains(rows, "\r") || !utf8.ValidString(rows) {
		return
	}
	all, strictErr := readStandard(text, false)
	if errors.Is(strictErr, standard.ErrBareQuote) { // which is text to us, and to its lazy mode
		if all, strictErr = readStandard(text, true); err != nil || got.Bad != nil {
			return
		}
	}
	var want []string
	bad := 0
	for _, row := range all[min(1, len(all)):] {
		switch {
		case strings.Trim(strings.Join(row, ""), " ") == "":
		case len(row) > 2:
			bad++
		default:
			want = append(want, row...)
		}
	}
	if strictErr != nil && err == nil && got.Bad == nil || strictErr == nil && (err != nil || len(got.Bad) != bad || !slices.Equal(got.Values(), want)) {
		t.Fatalf("%q:\n got %q, %v, %v\nwant %q, %d bad, %v", text, got.Values(), got.Bad, err, want, bad, strictErr)
	}
}

func readStandard(text string, lazy bool) ([][]string, error) {
	r := standard.NewReader(strings.NewReader(text))
	r.FieldsPerRecord, r.LazyQuotes = -1, lazy
	return r.ReadAll()
}

func randomRows(r *rand.Rand, rows, words int) string {
	pieces := []string{"a few words ", "and then some more ", " ", "é", "词", ",", "\n", `"`}
	var text strings.Builder
	w := standard.NewWriter(&text)
	for range rows {
		row := make([]string, 2)
		for range r.IntN(words) {
			row[r.IntN(2)] += pieces[r.IntN(len(pieces))]
		}
		_ = w.Write(row) // a Builder cannot fail
	}
	w.Flush()
	return text.String()
}

func TestRandomRowsAgainstStandard(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		rows := []byte(randomRows(r, 1+r.IntN(5)*r.IntN(40), 12))
		for range r.IntN(3) {
			rows[r.IntN(len(rows))] = "\"\",\n\rx"[r.IntN(6)]
		}
		compare(t, string(rows))
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range cases[:len(cases)-1] {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		compare(t, text)
		_, _ = formattest.Check(t, TSV, []byte(text), "t") // any header, read alike in any steps
	})
}

func BenchmarkParse(b *testing.B) {
	for name, row := range map[string]string{
		"short": "12345,some words,0.5,\"a, b\"\n",
		"long":  "12345,\"" + strings.Repeat("A line of a document, with now and then a word in it\nthat is \"\"quoted\"\". ", 50) + "\",0.5,b\n",
	} {
		data := []byte("id,text,score,note\n" + strings.Repeat(row, 512<<10/len(row)))
		b.Run(name, func(b *testing.B) { formattest.Benchmark(b, Format, data, "text") })
	}
}
