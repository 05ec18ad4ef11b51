// Package json takes one string out of each record of JSON Lines.
//
// A general decoder spends its time on the bytes inside strings, which are
// nearly all of a corpus. Here the structure of a record is checked by plain
// recursive descent, and every string goes through a vector kernel that finds
// its end, checks it and decodes it in one pass. The kernel always writes to the
// free end of the output. Keeping a string is then a matter of moving that end,
// and names are compared there after their escapes are decoded.
//
// A line end is no white space to the parser, so nothing searches for line ends
// beforehand: only after an error is the next one looked for.
package json

import (
	"bytes"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/memory"
)

// Format reads JSON Lines.
var Format = format.Format{Name: "json", Open: open}

func open(in format.Input) (format.Layout, error) {
	if len(in.Fields) == 0 {
		return format.Layout{}, format.NoField(nil, listFields(in.Head))
	}
	return format.Layout{Lines: func(out *format.Builder, lines []byte, offset int64) error {
		p := parser{kernel: in.Kernel, path: in.Fields[0], src: lines}
		return p.lines(out, offset)
	}}, nil
}

func (p *parser) lines(out *format.Builder, offset int64) (err error) {
	for at := skipBlank(p.src, 0); at < len(p.src); at = skipBlank(p.src, at) {
		start, size := at, len(p.src)-at
		if size > memory.BufferSize/2 {
			size = lineEnd(p.src, at) - at
		}
		if err = out.Begin(offset + int64(start)); err != nil {
			return err
		}
		if p.free, err = out.Room(size); err != nil {
			return err
		}
		whole := p.src
		p.src = whole[:start+size]
		at, err = p.record(start)
		p.src = whole
		switch {
		case err != nil:
			out.Drop()
			at, err = lineEnd(p.src, start), out.Bad(offset+int64(start), err)
		case p.found.state == isText:
			err = out.End(0, p.found.size)
			fallthrough
		case p.found.state == isNull:
			out.Search.Found(0)
		case !out.Search.Done():
			out.Search.Lacking(func() []string { return listFields(p.src[start:]) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// skipBlank skips white space and line ends, and the byte order marks that
// joining files leaves between records.
func skipBlank(lines []byte, at int) int {
	const mark = "\xef\xbb\xbf"
	for at < len(lines) {
		switch b := lines[at]; {
		case b == '\n' || b == '\r' || b == ' ' || b == '\t':
			at++
		case b == mark[0] && bytes.HasPrefix(lines[at:], []byte(mark)):
			at += len(mark)
		default:
			return at
		}
	}
	return at
}

func lineEnd(lines []byte, at int) int {
	for at < len(lines) && lines[at] != '\n' && lines[at] != '\r' {
		at++
	}
	return at
}
