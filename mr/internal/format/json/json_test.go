package json

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
)

// outcome is all that Extract says about some lines.
type outcome struct {
	Texts        []string
	Offsets, Bad []int64
}

func start(t testing.TB, k kernel.Kernel, field string) (format.Parser, *format.Builder) {
	t.Helper()
	layout, err := Format.Open(format.Input{Kernel: k, Fields: []record.Path{record.ParsePath(field)}})
	if err != nil {
		t.Fatal(err)
	}
	out := format.NewBuilder(memory.NewBudget(1<<30, 1), 1<<30)
	out.Search = format.NewSearch(1)
	return layout.Lines, out
}

func extract(t *testing.T, k kernel.Kernel, field, lines string) (o outcome, causes []error) {
	t.Helper()
	parse, out := start(t, k, field)
	out.Bad = func(offset int64, cause error) error {
		o.Bad, causes = append(o.Bad, offset-100), append(causes, cause)
		return nil
	}
	if err := parse(out, []byte(lines), 100); err != nil {
		t.Fatal(err)
	}
	for i, row := range out.Batch.Rows {
		o.Texts, o.Offsets = append(o.Texts, string(out.Batch.Value(i))), append(o.Offsets, out.Batch.Offsets[row]-100)
	}
	return o, causes
}

var cases = []struct {
	name, field, lines string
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
	{name: "a number", field: "t", lines: `{"t":-1.5e+3}`, fault: `field "t" is a number, not a string`},
	{name: "an array on the way", field: "m.t", lines: `{"m":[{"t":"no"}]}`, fault: `field "m" is an array, not an object`},
	{name: "no object", field: "t", lines: `["t"]`, fault: "the record is an array"},
	{name: "an indented array", field: "t", lines: "[ \r\n{\"t\":\"a\"}", want: []string{"a"}, fault: "spans several lines"},
	{name: "an indented object", field: "t", lines: "{", fault: "spans several lines"},
	{name: "a broken record", field: "t", lines: "{\"t\":\"a\"}\n{\"t\":\"b\n{\"t\":\"c\"}", want: []string{"a", "c"}, fault: "7 bytes into the record: expected text or a closing quote, found the end of the line"},
	{name: "a fault after the field", field: "t", lines: `{"t":"no","n":01}`, fault: `expected "," or "}", found "1"`},
	{name: "two on a line", field: "t", lines: `{"t":"no"}{"t":"no"}`, fault: "expected the end of the line"},
	{name: "a bad escape", field: "t", lines: `{"u":"\u12g4","t":"no"}`, fault: "expected a valid escape"},
	{name: "a raw tab", field: "t", lines: "{\"t\":\"a\tb\"}", fault: `found "\t"`},
	{name: "too deep", field: "t", lines: `{"u":` + strings.Repeat("[", maxDepth), fault: "less nesting"},
}

func TestExtract(t *testing.T) {
	for _, c := range cases {
		for _, k := range kernel.Available() {
			got, causes := extract(t, k, c.field, c.lines)
			err := errors.Join(causes...)
			if !slices.Equal(got.Texts, c.want) || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
				t.Errorf("%s, %v: got %q and %v, want %q and %q", c.name, k, got.Texts, err, c.want, c.fault)
			}
		}
	}
}

func TestFields(t *testing.T) {
	got := listFields([]byte("\n" + `{"id":1,"meta":{"url":"u","a.b":[{"x":1}]},"id":2,"text":"cut` + "\n" + `{"other":1}`))
	if want := []string{"id", "meta.url", `meta.a\.b`, "text"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// reference is Extract on a general decoder.
func reference(field, lines string) (o outcome) {
	offset := 0
	for line := range strings.SplitSeq(strings.ReplaceAll(lines, "\r", "\n"), "\n") {
		text := strings.TrimLeft(line, " \t\ufeff")
		start := int64(offset + len(line) - len(text))
		if offset += len(line) + 1; text == "" {
			continue
		}
		value := jsontext.Value(text)
		ok := value.IsValid(lenient...) && value.Kind() == '{'
		for _, name := range record.ParsePath(field) {
			if ok = ok && (value == nil || value.Kind() == '{' || value.Kind() == 'n'); ok {
				value = lastMember(value, name)
			}
		}
		isText := value.Kind() == '"'
		if !ok || isText && !utf8.Valid(value) || !isText && value != nil && value.Kind() != 'n' {
			o.Bad = append(o.Bad, start)
			continue
		}
		if isText {
			text, _ := jsontext.AppendUnquote(nil, value) // the error is for lone surrogates
			o.Texts, o.Offsets = append(o.Texts, string(text)), append(o.Offsets, start)
		}
	}
	return o
}

// lastMember needs valid JSON, and so drops the errors.
func lastMember(object jsontext.Value, name string) (found jsontext.Value) {
	d := jsontext.NewDecoder(bytes.NewReader(object), lenient...)
	for _, _ = d.ReadToken(); d.PeekKind() == '"'; {
		token, _ := d.ReadToken()
		matches := token.String() == name
		if value, _ := d.ReadValue(); matches {
			found = value.Clone()
		}
	}
	return found
}

func compare(t *testing.T, field, lines string) {
	t.Helper()
	want := reference(field, lines)
	for _, k := range kernel.Available() {
		if got, causes := extract(t, k, field, lines); !reflect.DeepEqual(got, want) {
			t.Fatalf("%v, field %q of %q:\n got %#v %v\nwant %#v", k, field, lines, got, causes, want)
		}
	}
}

func randomValue(r *rand.Rand, depth int) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	list := func(most int, separator string, item func() string) string {
		items := make([]string, r.IntN(most+1))
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, separator)
	}
	switch kind := r.IntN(10); {
	case depth == 0 || depth < 3 && kind < 3:
		return "{" + list(4, pick(",", " ,\t"), func() string {
			return pick(`"a"`, `"b"`, `"\u0061"`, `"ab"`, `""`) + pick(":", " : ") + randomValue(r, depth+1)
		}) + "}"
	case depth < 3 && kind == 3:
		return "[" + list(3, ", ", func() string { return randomValue(r, depth+1) }) + "]"
	case kind == 4:
		return pick("null", "null", "true", "false", "0", "-0.5", "12E-3", "1e5")
	}
	return `"` + list(30, "", func() string {
		return pick("a few words ", " ", "é", "词", `\n`, `\\`, `\"`, `\u0416`, `\u8bcd`, `\u0020`, `\ud83d`, `\ude00`)
	}) + `"`
}

func TestRandomRecordsAgainstReference(t *testing.T) {
	const stray = "\"\\{}[],:u0e.- \t\n\r\x00\xff\xc3"
	r := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		var lines []byte
		for range 4 {
			record := []byte(randomValue(r, 0) + []string{"\n", "\r\n", "\r", " \n\n"}[r.IntN(4)])
			if r.IntN(3) == 0 {
				record[r.IntN(len(record))] = stray[r.IntN(len(stray))]
			}
			lines = append(lines, record...)
		}
		compare(t, "a", string(lines))
		compare(t, "a.b", string(lines[:len(lines)-r.IntN(4)]))
	}
}

func FuzzExtract(f *testing.F) {
	for _, c := range cases[:len(cases)-1] {
		f.Add(c.field, c.lines+"\n"+c.lines+strings.Repeat(" ", 64))
	}
	f.Fuzz(func(t *testing.T, field, lines string) {
		if !utf8.ValidString(field) || strings.ContainsRune(field, utf8.RuneError) {
			t.Skip("the reference replaces invalid bytes in names")
		}
		compare(t, field, lines)
		listFields([]byte(lines))
	})
}

func BenchmarkExtract(b *testing.B) {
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
		for _, k := range kernel.Available() {
			b.Run(fmt.Sprint(shape.name, "/", k), func(b *testing.B) {
				b.SetBytes(int64(len(lines)))
				b.ReportAllocs()
				parse, out := start(b, k, "text")
				for b.Loop() {
					out.Reset()
					if err := parse(out, lines, 0); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
