// Package json reads records from JSON: one object a line, objects one after
// another in any layout, or arrays of them.
//
// A general decoder spends its time on the bytes inside strings, which are
// nearly all of a corpus. Here the structure of a record is checked by plain
// recursive descent, and every string goes through a vector kernel that finds
// its end, checks it and decodes it in one pass.
//
// JSON Lines can be cut at any line end. Any other layout must be followed from
// its start, which a framer does by counting brackets.
package json

import (
	"bytes"
	"fmt"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/record"
)

// Format reads JSON in any of its layouts.
var Format = format.Format{Name: "json", Suffixes: []string{".json", ".jsonl", ".ndjson"}, Open: open}

func open(in format.Input) (format.Layout, error) {
	head := newParser(in.Kernel, nil, in.Head)
	start := skipBlank(in.Head, 0)
	first, next := head.peek(start), skipBlank(in.Head, start+1)
	isArray := first == '[' && (next >= len(in.Head) || bytes.IndexByte([]byte("{]"), in.Head[next]) >= 0 || head.has(next, "null"))
	switch {
	case !isArray && first != '{' && !head.mayHaveRecords(start):
		return format.Layout{}, noRecords(in.Head[start:lineEnd(in.Head, start)])
	case len(in.Fields) == 0:
		head.spansLines = true
		return format.Layout{}, format.NoField(nil, head.listFields(start))
	}
	fields := newFieldTree(in.Fields)
	if isArray || head.needsFramer(start) {
		return format.Layout{Framer: &framer{kernel: in.Kernel, fields: fields}}, nil
	}
	return format.Layout{Lines: func(out *format.Builder, lines []byte, offset int64) error {
		return newParser(in.Kernel, fields, lines).parseLines(out, offset)
	}}, nil
}

func noRecords(firstLine []byte) error {
	var hint string
	if bytes.ContainsAny(firstLine, ",;\t") {
		hint = "; if it is a table, set Input.Format to csv or tsv"
	}
	return fmt.Errorf("it holds no records: it starts with %.20q, and not with a JSON object or an array of them%s", firstLine, hint)
}

// mayHaveRecords reports whether a head that does not start like JSON may be
// JSON Lines with a broken first line.
func (p *parser) mayHaveRecords(start int) bool {
	if start == len(p.src) || p.isOneLongLine(start) {
		return true
	}
	for at := start; at < len(p.src); at = skipBlank(p.src, lineEnd(p.src, at)) {
		if p.src[at] == '{' && (p.value(at, 0) != failed || len(p.src) == format.HeadSize && p.ranOut()) {
			return true
		}
	}
	return false
}

func (p *parser) isOneLongLine(start int) bool {
	return len(p.src) == format.HeadSize && record.AfterLastLine(p.src[start:]) == 0
}

// needsFramer reports whether the first objects of a head are laid out otherwise than in lines.
func (p *parser) needsFramer(start int) bool {
	const sample = 16
	for i, at := 0, start; i < sample && p.peek(at) == '{'; i++ {
		end := p.value(at, 0)
		if end == failed {
			return p.continuesOnNextLine(at)
		}
		if at = skipBlank(p.src, end); i == 0 && p.peek(at) == '{' && p.isOneLongLine(start) {
			return true
		}
	}
	return false
}

// continuesOnNextLine tells an indented object, which failed as a line, from a broken line.
func (p *parser) continuesOnNextLine(start int) bool {
	next := skipBlank(p.src, lineEnd(p.src, start))
	if p.peek(next) == '{' { // a next record would pass for the value that a broken line lacks
		next = skipBlank(p.src, lineEnd(p.src, next))
	}
	p.spansLines = true
	return p.value(start, 0) != failed || p.faultAt > next
}

// parseLines adds the records of JSON Lines. A line end is no white space to the
// parser, so nothing searches for line ends: only after a fault is the next one looked for.
func (p *parser) parseLines(out *format.Builder, offset int64) error {
	p.out = out
	for at := skipBlank(p.src, 0); at < len(p.src); {
		end, err := p.record(at, offset)
		if err != nil {
			return err
		}
		if end == failed {
			end = lineEnd(p.src, at)
		}
		at = skipBlank(p.src, end)
	}
	return nil
}

const byteOrderMark = "\xef\xbb\xbf"

// skipBlank skips white space and line ends, and the byte order marks that
// joining files leaves between records.
func skipBlank(text []byte, at int) int {
	for at < len(text) {
		switch b := text[at]; {
		case b == '\n' || b == '\r' || b == ' ' || b == '\t':
			at++
		case b == byteOrderMark[0] && bytes.HasPrefix(text[at:], []byte(byteOrderMark)):
			at += len(byteOrderMark)
		default:
			return at
		}
	}
	return at
}

func lineEnd(text []byte, at int) int {
	for at < len(text) && text[at] != '\n' && text[at] != '\r' {
		at++
	}
	return at
}
