// Package warc reads the text that a WARC file (ISO 28500) holds in conversion
// records, which is what Common Crawl's WET files are.
//
// A record is a version line, headers, an empty line, as many bytes as its
// Content-Length says, and two line ends. The framer reads the headers and jumps
// over the rest.
package warc

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"example.com/wordcount/mr/internal/format"
)

// Format reads WET files.
var Format = format.Format{Name: "warc", Signature: isWARC, Field: "text", Open: open}

const (
	magic = "WARC/"
	// maxHeaders bounds the headers of one record, and maxContent its text.
	maxHeaders = 1 << 20
	maxContent = 1 << 30
)

// isWARC wants a whole version line and a header, since a text may start with the same letters.
func isWARC(head []byte) bool {
	if !bytes.HasPrefix(head, []byte(magic)) {
		return false
	}
	version, rest, _ := cutLine(head[len(magic):])
	header, _, _ := cutLine(rest)
	name, _, isHeader := bytes.Cut(header, []byte(":"))
	return len(version) >= len("1.0") && len(bytes.Trim(version, "0123456789.")) == 0 && (isHeader && !bytes.Contains(name, []byte(" ")) || len(rest) == 0)
}

func open(in format.Input) (format.Layout, error) {
	if len(in.Fields) == 0 {
		return format.Layout{}, format.NoField(nil, derivedFields)
	}
	var f framer
	for _, field := range in.Fields {
		f.fields = append(f.fields, field.Flat())
	}
	return format.Layout{Framer: &f}, nil
}

type framer struct{ fields []string }

func (f *framer) Frame(data []byte, _ int64, atEOF bool) (n int, parse format.Parser, err error) {
	for n = skipLineEnds(data, 0); n < len(data); n = skipLineEnds(data, n) {
		var e entry
		if e, err = readEntry(data[n:]); err != nil {
			break
		}
		n += e.size
	}
	if errors.Is(err, errCutShort) && !atEOF {
		err = nil
	}
	return n, f.parse, err
}

func skipLineEnds(data []byte, at int) int {
	for at < len(data) && (data[at] == '\r' || data[at] == '\n') {
		at++
	}
	return at
}

// An entry is one WARC record.
type entry struct {
	kind    []byte // its WARC-Type
	headers []byte
	content []byte
	size    int
}

var errCutShort = errors.New("the WARC record is cut short")

// readEntry reads the record at the start of data.
func readEntry(data []byte) (e entry, err error) {
	if !bytes.HasPrefix([]byte(magic), data[:min(len(data), len(magic))]) {
		return e, errors.New(`no WARC record starts here: the line "WARC/1.0" is missing`)
	}
	head := data[:min(len(data), maxHeaders)]
	_, e.headers, _ = cutLine(head)
	var length []byte
	line, rest, whole := cutLine(e.headers)
	for ; whole && len(line) > 0; line, rest, whole = cutLine(rest) {
		if value, ok := headerValue(line, "Content-Length"); ok {
			length = value
		} else if value, ok := headerValue(line, "WARC-Type"); ok {
			e.kind = value
		}
	}
	if !whole && len(head) == maxHeaders {
		return e, fmt.Errorf("the headers of the WARC record do not end within the limit of %d bytes", maxHeaders)
	} else if !whole {
		return e, fmt.Errorf("%w, in its headers", errCutShort)
	}
	switch string(e.kind) {
	case "request", "response", "revisit", "resource":
		return e, format.Mismatch(fmt.Sprintf("it holds WARC %s records, which are web pages and not their text; "+
			"count the crawl's WET files, or extract the text with Input.Pre", e.kind))
	case "":
		return e, errors.New("the WARC record has no WARC-Type")
	}
	size, err := strconv.ParseUint(string(length), 10, 64)
	if err != nil || size > maxContent {
		return e, fmt.Errorf("the Content-Length of the WARC record is %.30q, and not a number within the limit of %d", length, maxContent)
	}
	e.headers, rest = e.headers[:len(e.headers)-len(rest)], data[len(head)-len(rest):]
	if len(rest) < int(size) {
		return e, fmt.Errorf("%w: it has %d of the %d bytes of its Content-Length", errCutShort, len(rest), size)
	}
	e.content, rest = rest[:size], rest[size:]
	for range 2 {
		if rest = bytes.TrimPrefix(rest, []byte("\r")); len(rest) == 0 {
			return e, fmt.Errorf("%w, before the empty line that ends it", errCutShort)
		} else if rest[0] != '\n' {
			return e, fmt.Errorf("the WARC record does not end after the %d bytes of its Content-Length", size)
		}
		rest = rest[1:]
	}
	e.size = len(data) - len(rest)
	return e, nil
}

// cutLine returns the first line without its end, and whether it has one.
func cutLine(text []byte) (line, rest []byte, whole bool) {
	i := bytes.IndexByte(text, '\n')
	if i < 0 {
		return text, nil, false
	}
	return bytes.TrimSuffix(text[:i], []byte("\r")), text[i+1:], true
}

// headerValue returns the value of a line, if it is the header of that name in any case.
func headerValue(line []byte, name string) (value []byte, ok bool) {
	if len(line) <= len(name) || line[len(name)] != ':' || !bytes.EqualFold(line[:len(name)], []byte(name)) {
		return nil, false
	}
	return bytes.TrimSpace(line[len(name)+1:]), true
}
