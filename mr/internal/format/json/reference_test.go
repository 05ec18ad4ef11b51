package json

import (
	"bytes"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/formattest"
)

var (
	lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	fields  = []string{"a", "a.b", "b.a"}
)

// reference is what a general decoder finds of the fields in a valid value.
type reference struct {
	values [][]string
	bad    bool
}

func (r *reference) visit(value jsontext.Value, path string) {
	column, leadsOn := -1, false
	for i, field := range fields {
		if "."+field == path {
			column = i
		}
		leadsOn = leadsOn || strings.HasPrefix("."+field, path+".")
	}
	switch kind := value.Kind(); {
	case column < 0 && !leadsOn, kind == 'n':
	case kind == '[':
		for _, element := range elements(value) {
			r.visit(element, path)
		}
	case kind == '{' && leadsOn:
		last, members := map[string]jsontext.Value{}, elements(value)
		for i := 0; i < len(members); i += 2 {
			last[unquote(members[i])] = members[i+1]
		}
		for _, name := range []string{"a", "b"} {
			if member, ok := last[name]; ok {
				r.visit(member, path+"."+name)
			}
		}
	case kind == '{', column < 0, !utf8.Valid(value):
		r.bad = true
	case kind == '"':
		r.values[column] = append(r.values[column], unquote(value))
	default:
		r.values[column] = append(r.values[column], string(value))
	}
}

func unquote(value jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, value) // the error is for lone surrogates
	return string(text)
}

// elements returns those of a valid array, or the names and values of an object.
func elements(value jsontext.Value) (all []jsontext.Value) {
	d := jsontext.NewDecoder(bytes.NewReader(value), lenient...)
	for _, err := d.ReadToken(); err == nil; {
		if value, err = d.ReadValue(); err == nil {
			all = append(all, value.Clone())
		}
	}
	return all
}

// sequence returns the values that text starts with, and whether they are all of it.
func sequence(text string) (values []jsontext.Value, whole bool) {
	for d := jsontext.NewDecoder(strings.NewReader(text), lenient...); ; {
		value, err := d.ReadValue()
		if err != nil {
			return values, err == io.EOF
		}
		values = append(values, value.Clone())
	}
}

// expect gives the values of the sound records, and whether all are sound.
func expect(records []jsontext.Value) (want [][][]string, sound bool) {
	for _, value := range records {
		r := reference{values: make([][]string, len(fields))}
		if r.visit(value, ""); !r.bad && value.Kind() == '{' {
			want = append(want, r.values)
		}
	}
	return want, len(want) == len(records)
}

// compare reads text in both layouts, whichever its head suggests.
func compare(t *testing.T, text string) {
	t.Helper()
	records, whole := sequence(text)
	var entered []jsontext.Value
	for _, value := range records {
		if value.Kind() == '[' {
			entered = append(entered, elements(value)...)
		} else {
			entered = append(entered, value)
		}
	}
	want, sound := expect(entered)
	if got, clean := readAs(t, "[", text); clean != (whole && sound) || whole && !reflect.DeepEqual(got, want) {
		t.Fatalf("framed %q:\n got %q, clean %v\nwant %q", text, got, clean, want)
	}

	records, whole = nil, true
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		values, valid := sequence(line)
		if len(values) > 1 || len(values) == 1 && !valid && strings.Count(line, "{") > strings.Count(string(values[0]), "{") {
			return // several records on a line
		}
		if whole = whole && valid; valid {
			records = append(records, values...)
		}
	}
	want, sound = expect(records)
	if got, clean := readAs(t, "", text); clean != (whole && sound) || !reflect.DeepEqual(got, want) {
		t.Fatalf("lines %q:\n got %q, clean %v\nwant %q", text, got, clean, want)
	}
}

func readAs(t *testing.T, head, text string) (values [][][]string, clean bool) {
	t.Helper()
	f := format.Format{Open: func(in format.Input) (format.Layout, error) {
		_, _ = open(in) // it must not panic
		in.Head = []byte(head)
		return open(in)
	}}
	result, err := formattest.Check(t, f, []byte(text), fields...)
	for _, r := range result.Records {
		values = append(values, r.Values)
	}
	_, lacksField := err.(format.Mismatch) //nolint:errorlint // it is not wrapped
	return values, result.Bad == nil && (err == nil || lacksField)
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
	for range 600 {
		var records []string
		for range 4 {
			text := []byte(randomValue(r, 0))
			if r.IntN(6) == 0 {
				text[r.IntN(len(text))] = stray[r.IntN(len(stray))]
			}
			records = append(records, string(text))
		}
		compare(t, strings.Join(records, []string{"\n", "\r\n", "\r", " \n\n", ""}[r.IntN(5)]))
		array := "[" + strings.ReplaceAll(strings.Join(records, ","), "\t", "\n\t") + "]\n"
		compare(t, array[:len(array)-r.IntN(3)])
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range cases[:len(cases)-1] {
		f.Add(strings.NewReplacer(`"t"`, `"a"`, `"m"`, `"b"`).Replace(c.lines) + strings.Repeat(" ", 64))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, "NI\ufeff") {
			t.Skip("the reference knows no NaN, Infinity or byte order mark")
		}
		compare(t, text)
	})
}
