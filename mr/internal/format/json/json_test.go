package json

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/formattest"
)

var cases = []struct {
	name, field, lines string // spaces separate fields
	want               []string
	fault              string
}{
	{name: "only the named member", field: "t", lines: `{"m":{"t":"no"},"t":"yes","T":"no","a":[{"t":"no"}],"tt":"no"}`, want: []string{"yes"}},
	{name: "nested", field: "m.t", lines: `{"t":"no","m":{"x":{"t":"no"},"t":"yes"},"m.t":"no"}`, want: []string{"yes"}},
	{name: "a dot in a name", field: `m\.t`, lines: `{"m":{"t":"no"},"m.t":"yes"}`, want: []string{"yes"}},
	{name: "escapes", field: "t", lines: `{"t":"a\nb \u00e9\u8BCD \"q\" \\n\/\u0000"}`, want: []string{"a\nb é词 \"q\" \\n/\x00"}},
	{name: "escapes in names", field: "té", lines: `{"\u0074\u00e9":"yes"}`, want: []string{"yes"}},
	{name: "surrogates", field: "t", lines: `{"t":"\ud83d b \ud83d\ude00\ude00\ud83d\u0041\ud83d\ud83d\ude00\ud83d\n"}`, want: []string{"\ufffd b 😀\ufffd\ufffdA\ufffd😀\ufffd\n"}},
	{name: "line ends", field: "t", lines: "\n {\"t\" : \"a\"}\t\r\n\r\n{\"t\":\"b\"}\r\ufeff{\"t\":\"\"}\n \n{\"t\":\"c\"}", want: []string{"a", "b", "", "c"}},
	{name: "null and missing", field: "m.t", lines: "{\"m\":{\"t\":null}}\n{\"m\":null}\n{\"m\":{}}\n{}"},
	{name: "the last duplicate counts", field: "t", lines: "{\"t\":\"no\",\"t\":1,\"t\":\"\xff\",\"t\":\"yes\"}\n{\"t\":\"no\",\"t\":null}", want: []string{"yes"}},
	{name: "a duplicate parent", field: "m.t", lines: `{"m":{"t":"no"},"m":{}}`},
	{name: "invalid bytes elsewhere", field: "t", lines: "{\"u\xff\":\"\xff\",\"t\":\"yes\"}", want: []string{"yes"}},
	{name: "invalid bytes", field: "t", lines: "{\"t\":\"\xff\"}", fault: `field "t" is not valid UTF-8`},
	{name: "a number", field: "t", lines: `{"t":-1.5e+3}`, want: []string{"-1.5e+3"}},
	{name: "what Python writes", field: "t", lines: `{"u":NaN,"t":[Infinity,-Infinity,NaN,true,false,null]}`, want: []string{"Infinity", "-Infinity", "NaN", "true", "false"}},
	{name: "an object", field: "t", lines: `{"t":["a",{"u":1}]}`, fault: `field "t" is an object, not text`},
	{name: "a string on the way", field: "m.t", lines: `{"m":"t"}`, fault: `field "m" is a string, not an object`},
	{name: "several fields", field: "t m.a m.b", lines: `{"m":{"b":2,"a":1},"t":"x"}`, want: []string{"x", "1", "2"}},
	{name: "text or parts", field: "c c.t", lines: `{"c":"a"}` + "\n" + `{"c":[{"t":"b"}]}`, want: []string{"a", "b"}},
	{name: "a duplicate among several fields", field: "a b", lines: `{"a":[1,2],"b":3,"a":4}`, want: []string{"4", "3"}},
	{name: "a broken first line", field: "t", lines: "no\"}\n{\"t\":\"a\"}", want: []string{"a"}, fault: "expected a value"},
	{name: "no JSON", field: "t", lines: "import os\n{ print $1 }\n", fault: "holds no records"},
	{name: "a table", field: "t", lines: "n,t\n1,a\n", fault: "Input.Format"},
	{name: "a list of words", field: "t", lines: `["a","b"]`, fault: "holds no records"},
	{name: "a misspelt field", field: "txt", lines: `{"id":NaN,"m":[{"a.b":1},{"c":[]}],"id":2,"text":"a"}`, fault: `it has "id", "m.a\\.b", "text"`},
	{name: "no field", lines: "[\n{\"id\":1,\n\"text\":\"cut", fault: `needs Input.Field; it has "id", "text"`},
	{name: "lists on the way", field: "m.t", lines: `{"m":[{"t":"a"},null,{},[{"t":["b",[],["c"]]}]]}`, want: []string{"a", "b", "c"}},
	{name: "no object", field: "t", lines: `["t"]` + "\n" + `{"t":"a"}`, want: []string{"a"}, fault: "the record is an array"},
	{name: "an array", field: "t", lines: "\ufeff[ \r\n{\"t\":\"]\\\\\"} ,\n{\"t\":\n\"\\\"}\"}\n]\n", want: []string{`]\`, `"}`}},
	{name: "joined arrays", field: "t", lines: `[][{"t":"a"}] {"t":"b"} [{"t":"c"}]`, want: []string{"a", "b", "c"}},
	{name: "indented objects", field: "t", lines: "{}\n{\n \"t\": \"a\"\n}{\n \"t\": \"b\"\n}", want: []string{"a", "b"}},
	{name: "bad elements", field: "t", lines: `[null,{"t":"a"},{"t":x},{"t":"b"},]`, want: []string{"a", "b"}, fault: "the record is null"},
	{name: "a missing comma", field: "t", lines: `[{"t":"a"} {"t":"no"},{"t":"b"}]`, want: []string{"a", "b"}, fault: `expected "," or "]"`},
	{name: "an array cut after a record", field: "t", lines: `[{"t":"a"},`, want: []string{"a"}, fault: `no closing "]"`},
	{name: "an array cut in a record", field: "t", lines: `[{"t":"a"},{"t":"b`, want: []string{"a"}, fault: "closing quote, found the end of the input"},
	{name: "a broken record", field: "t", lines: "{\"t\":\"a\"}\n{\"t\":\"b\n{\"t\":\"c\"}", want: []string{"a", "c"}, fault: "7 bytes into the record: expected text or a closing quote, found the end of the line"},
	{name: "a fault after the field", field: "t", lines: `{"t":"no","n":01}`, fault: `expected "," or "}", found "1"`},
	{name: "two on a line", field: "t", lines: `{"t":"a"}{"t":"b"}`, want: []string{"a", "b"}},
	{name: "text after a record", field: "t", lines: `{"t":"no"},`, fault: "expected the end of the line"},
	{name: "a bad escape", field: "t", lines: `{"u":"\u12g4","t":"no"}`, fault: "expected a valid escape"},
	{name: "a raw tab", field: "t", lines: "{\"t\":\"a\tb\"}", fault: `found "\t"`},
	{name: "too deep", field: "t", lines: `{"u":` + strings.Repeat("[", maxDepth), fault: "less nesting"},
}

func TestCases(t *testing.T) {
	for _, c := range cases {
		got, err := formattest.Check(t, Format, []byte(c.lines), strings.Fields(c.field)...)
		err = errors.Join(append(got.Bad, err)...)
		if !slices.Equal(got.Values(), c.want) || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: got %q and %v, want %q and %q", c.name, got.Values(), err, c.want, c.fault)
		}
	}
}

func TestLayout(t *testing.T) {
	const sound = `{"t":"a"}` + "\n"
	long := strings.Repeat("a", format.HeadSize)
	for text, inLines := range map[string]bool{
		"":                                 true,
		sound + sound:                      true,
		`{"t":"` + long + `"}`:             true,
		long + `"}` + "\n" + sound:         true,
		"\"}\n" + `{"t":"` + long:          true,
		"{\n" + sound:                      true,
		`{"t":` + "\n" + sound + sound:     true,
		`{"t":"a` + "\nb\"}\n" + sound:     true,
		`{"t":"a",` + "\noops\n" + sound:   true,
		"[INFO] started\n" + sound:         true,
		"[\n" + sound + "]":                false,
		"{\n\"t\":\"" + long:               false,
		`{"t":` + "\n" + sound + "}":       false,
		`{"t":[` + "\n{\n\"u\":\"" + long:  false,
		`{"t":[` + "\n" + sound + sound:    true,
		"{\n\"t\": oops\n}":                false,
		strings.Repeat(`{} `, len(long)/2): false,
	} {
		layout, err := Format.Open(formattest.Input([]byte(text), "t"))
		if err != nil || (layout.Lines != nil) != inLines {
			t.Errorf("%.40q: in lines is %v, error %v", text, layout.Lines != nil, err)
		}
	}
}

// Long strings are decoded in pieces, which may end anywhere in an escape.
func TestLongStrings(t *testing.T) {
	const written, meant = `\ud83d\ude00 \u0416\n\\ é`, "😀 Ж\n\\ é"
	const repeats = 100_000
	for pad := range len(written) {
		lead := strings.Repeat("x", pad)
		text := `"` + lead + strings.Repeat(written, repeats) + `"`
		got, err := formattest.Read(Format, []byte(`[{`+text+`:`+text+`,"t":`+text+`}]`), 1<<30, "t")
		if err != nil || !slices.Equal(got.Values(), []string{lead + strings.Repeat(meant, repeats)}) {
			t.Fatalf("after %d bytes: %.60q, %v, %v", pad, got.Values(), got.Bad, err)
		}
	}
}

func TestUnclosedRecordIsRefusedEarly(t *testing.T) {
	rest := strings.Repeat(`{"t":"a"},`+"\n", longRecord/8)
	for start, cause := range map[string]string{
		`[{"t":"a},` + "\n": "closing quote",
		`[{"t":"a",`:        "a name in quotes",
		`[{"t":` + strings.Repeat("[", longRecord): "less nesting",
	} {
		data := []byte(start + rest)
		layout, err := Format.Open(formattest.Input(data, "t"))
		if err == nil {
			_, _, err = layout.Framer.Frame(data, 0, false)
		}
		if !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%.20q: got %v, want %q", start, err, cause)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for _, shape := range []struct {
		name  string
		words []string
		count int
	}{
		{"english", []string{"the ", "of ", "dictionary ", "word ", "counted ", `\"so\" `, "and ", `line\n`}, 500},
		{"russian", []string{"слово ", "и ", "словарь ", "частота ", "в ", `строка\n`}, 250},
		{"escaped", []string{`\u0441\u043b\u043e\u0432\u043e `, `\u0438 `, `\u8bcd\u9891`, `\u0432\u043e\u0442,\n`}, 150},
		{"short", []string{"a ", "few ", "words "}, 6},
	} {
		r := rand.New(rand.NewPCG(5, 6))
		var lines []byte
		for len(lines) < 512<<10 {
			lines = fmt.Appendf(lines, `{"id":%d,"text":"`, len(lines))
			for range 1 + r.IntN(2*shape.count) {
				lines = append(lines, shape.words[r.IntN(len(shape.words))]...)
			}
			lines = append(lines, `","url":"https://example.com/page"}`+"\n"...)
		}
		b.Run(shape.name+"/lines", func(b *testing.B) { formattest.Benchmark(b, Format, lines, "text") })
		array := slices.Concat([]byte("["), bytes.ReplaceAll(lines, []byte("\n"), []byte(",\n")), []byte("{}]"))
		b.Run(shape.name+"/array", func(b *testing.B) { formattest.Benchmark(b, Format, array, "text") })
	}
}
