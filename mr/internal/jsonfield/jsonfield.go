// Package jsonfield takes one string out of each record of JSON Lines.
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
package jsonfield

import (
	"bytes"
	"slices"
	"strings"

	"example.com/wordcount/mr/internal/kernel"
)

// Records is the texts of several records, each followed by a line feed.
type Records struct {
	Text    []byte
	Ends    []uint32 // where each of those line feeds is in Text
	Offsets []int64  // where each record starts in its source
	Seen    int      // valid records
	Found   int      // those that have the field, even if it is null
}

// Reset empties r and keeps its memory.
func (r *Records) Reset() {
	*r = Records{Text: r.Text[:0], Ends: r.Ends[:0], Offsets: r.Offsets[:0]}
}

// End makes a record of what has been added to Text since the last one.
func (r *Records) End(offset int64) {
	r.Ends = append(r.Ends, uint32(len(r.Text)))
	r.Offsets = append(r.Offsets, offset)
	r.Text = append(r.Text, '\n')
}

// Extractor takes one field out of records. It serves one goroutine.
type Extractor struct{ parser parser }

// New returns an extractor of field, in which a dot leads into a nested object.
// A dot or backslash after a backslash is part of a name.
func New(field string, k kernel.Kernel) *Extractor {
	return &Extractor{parser{kernel: k, path: splitField(field)}}
}

// Extract appends the field of each record in lines to out. base is the offset
// of lines in their source. Text needs room for len(lines) more bytes.
//
// Blank lines, and records whose field is missing or null, add nothing. If a
// name occurs twice in an object, the last counts. A record is bad if it is not
// one JSON object, or if its field is of another type or not UTF-8. Extract
// reports it to bad, and drops it if that returns nil.
func (e *Extractor) Extract(out *Records, lines []byte, base int64, bad func(offset int64, cause error) error) error {
	out.Text = slices.Grow(out.Text, len(lines))
	p := &e.parser
	p.src = lines
	defer func() { p.src, p.free = nil, nil }()
	for at := skipBlank(lines, 0); at < len(lines); at = skipBlank(lines, at) {
		p.free = out.Text[len(out.Text):cap(out.Text)]
		end, err := p.record(at)
		if err != nil {
			if err := bad(base+int64(at), err); err != nil {
				return err
			}
			at = lineEnd(lines, at)
			continue
		}
		out.Seen++
		if p.found.state != missing {
			out.Found++
		}
		if p.found.state == isText {
			out.Text = out.Text[:len(out.Text)+p.found.size]
			out.End(base + int64(at))
		}
		at = end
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

func splitField(field string) []string {
	var path []string
	var name []byte
	for i := 0; i < len(field); i++ {
		switch {
		case field[i] == '.':
			path, name = append(path, string(name)), nil
		case strings.HasPrefix(field[i:], `\.`), strings.HasPrefix(field[i:], `\\`):
			i++
			fallthrough
		default:
			name = append(name, field[i])
		}
	}
	return append(path, string(name))
}

// Name returns the field that names a path of nested members.
func Name(path []string) string {
	names := make([]string, len(path))
	for i, name := range path {
		names[i] = strings.ReplaceAll(strings.ReplaceAll(name, `\`, `\\`), ".", `\.`)
	}
	return strings.Join(names, ".")
}
