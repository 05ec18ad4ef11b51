package warc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/formattest"
)

func write(kind, headers, content string) string {
	return fmt.Sprintf("WARC/1.0\r\nWARC-Type: %s\r\n%scontent-length: %d\r\n\r\n%s\r\n\r\n", kind, headers, len(content), content)
}

var (
	page   = write("conversion", "WARC-Target-URI: https://me@Example.org:8080/a?b=c:d\r\nTag: x\r\nTag: y\r\n  z\r\n", "low\r\n\r\nWARC/1.0\r\ntide")
	sample = write("warcinfo", "", "about") + page + write("metadata", "", "no") + write("conversion", "WARC-Target-URI: <http://[::1]/>\r\n", "")
)

func TestFields(t *testing.T) {
	for field, want := range map[string][]string{
		"text": {"low\r\n\r\nWARC/1.0\r\ntide", ""},
		"url":  {"https://me@Example.org:8080/a?b=c:d", "http://[::1]/"},
		"host": {"example.org", "[::1]"},
		"TAG":  {"x", "y z"},
	} {
		if got, err := formattest.Check(t, Format, []byte(sample), field); err != nil || !slices.Equal(got.Values(), want) {
			t.Errorf("%s: got %q and %v, want %q", field, got.Values(), err, want)
		}
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		text, field, fault string
		mismatch           bool
	}{
		{page, "lang", `it has "text", "url", "host", "WARC-Type"`, true},
		{page + write("response", "", "HTTP/1.1 200 OK"), "text", "WET", true},
		{write("metadata", "", "{}"), "text", "no record has", true},
		{page + "junk", "text", "no WARC record starts", false},
		{strings.Replace(page, "tide", "tides", 1), "text", "does not end after", false},
		{strings.Replace(page, "length: ", "length: -", 1), "text", "not a number", false},
		{strings.Replace(page, "length: ", "length: 99999999999", 1), "text", "within the limit", false},
		{strings.Replace(page, "WARC-Type", "Type", 1), "text", "no WARC-Type", false},
		{"WARC/1.0\r\n" + strings.Repeat("a: b\r\n", maxHeaders/4), "text", "do not end within", false},
	} {
		_, err := formattest.Check(t, Format, []byte(c.text), c.field)
		if _, mismatch := errors.AsType[format.Mismatch](err); !strings.Contains(fmt.Sprint(err), c.fault) || mismatch != c.mismatch {
			t.Errorf("%.60q: got %v, want %q", c.text, err, c.fault)
		}
	}
}

func TestNoCutReadsAsAnEnd(t *testing.T) {
	for n := 1; n < len(page); n++ {
		if got, err := formattest.Read(Format, []byte(page+page[:n]), 50, "text"); !errors.Is(err, errCutShort) || len(got.Records) != 1 {
			t.Fatalf("cut at %d: %d records and %v", n, len(got.Records), err)
		}
	}
}

func TestSignature(t *testing.T) {
	for head, want := range map[string]bool{sample: true, "WARC/1.1\r\n": true, "WARC/1.0 is a format\nof: note": false, "WARC/1.0\nis a format: see": false, "WARC": false} {
		if isWARC([]byte(head)) != want {
			t.Errorf("%.30q: want %v", head, want)
		}
	}
}

// readStandard reads the texts with net/textproto. ok is false if the file is not plainly valid.
func readStandard(text string) (texts []string, ok bool) {
	r := textproto.NewReader(bufio.NewReader(strings.NewReader(text)))
	for {
		version, err := r.ReadLine()
		if err != nil || version != "WARC/1.0" {
			return texts, err == io.EOF
		}
		headers, err := r.ReadMIMEHeader()
		size, sizeErr := strconv.ParseUint(headers.Get("Content-Length"), 10, 16)
		kind := strings.Join(headers.Values("WARC-Type"), ",")
		if err != nil || sizeErr != nil || len(headers.Values("Content-Length")) > 1 || kind != "conversion" && kind != "warcinfo" {
			return nil, false
		}
		block := make([]byte, size+4)
		if _, err := io.ReadFull(r.R, block); err != nil || string(block[size:]) != "\r\n\r\n" {
			return nil, false
		}
		if kind == "conversion" {
			texts = append(texts, string(block[:size]))
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add(write("warcinfo", "", "about") + write("conversion", "A: b\r\n", "text") + write("conversion", "", ""))
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = formattest.Check(t, Format, []byte(text), "host", "tag")
		got, err := formattest.Check(t, Format, []byte(text), "text")
		isFolded := strings.Contains(text, "\n ") || strings.Contains(text, "\n\t") // the framer unfolds no length or type
		if want, ok := readStandard(text); ok && !isFolded && (err != nil || !slices.Equal(got.Values(), want)) {
			t.Fatalf("%q: got %q and %v, want %q", text, got.Values(), err, want)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	headers := strings.Repeat("WARC-Some-Header: <urn:uuid:00000000-0000-0000-0000-000000000000>\r\n", 8)
	formattest.Benchmark(b, Format, []byte(strings.Repeat(write("conversion", headers, strings.Repeat("some words ", 400)), 100)), "text")
}
