package counts

import (
	"bytes"
	"fmt"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/record"
)

// A line does not show whether its key has escapes or starts with a group: C:\new may
// be meant as it stands. So the job says it, by the options that it would write them with.

const (
	errMixed = format.Mismatch(`some keys hold line ends, and tsv, space or uniq input has escapes such as \n that may stand for them; ` +
		"give the Tokens.Kind that they were counted with, or convert that input to jsonl first")
	errNoGroup = format.Mismatch("with Input.Counts, Input.By says that each key has a group, and this one has none")
	errSpaces  = format.Mismatch("the line has several spaces, so nothing shows where its group ends; write such counts in another format")
)

// MayHaveEscapes reports whether lines were read as they stand, though each backslash in them could be an escape.
func (r *Reader) MayHaveEscapes() bool { return r.sawEscape.Load() && !r.sawBackslash.Load() }

// rewriteLines returns the Rewrite of a line format, whose groups end with that byte.
func (r *Reader) rewriteLines(groupEnd byte) func(*format.Builder) error {
	return func(out *format.Builder) error {
		if err := r.decode(out, groupEnd, r.Escaped); err != nil || r.Escaped || r.sawEscape.Load() && r.sawBackslash.Load() {
			return err
		}
		r.noteEscapes(out.Batch.Text)
		return r.checkMixed()
	}
}

// rewriteCells returns the Rewrite of a format that has keys as they are.
func (r *Reader) rewriteCells(s schema, countColumn int) func(*format.Builder) error {
	join := s.rewriter(countColumn)
	return func(out *format.Builder) error {
		if err := join(out); err != nil {
			return err
		} else if err := r.decode(out, '\t', false); err != nil || r.Escaped {
			return err
		}
		if b := &out.Batch; bytes.Count(b.Text, []byte{'\n'}) > len(b.Ends) || bytes.IndexByte(b.Text, '\r') >= 0 {
			r.sawLineEnd.Store(true)
		}
		return r.checkMixed()
	}
}

func (r *Reader) noteEscapes(text []byte) {
	for i := bytes.IndexByte(text, '\\'); i >= 0; i = bytes.IndexByte(text, '\\') {
		saw := &r.sawEscape
		if _, ok := record.Unescape(text[i+1]); !ok { // an LF follows each value
			saw = &r.sawBackslash
		}
		if text = text[i+2:]; !saw.Load() {
			saw.Store(true)
		}
	}
}

func (r *Reader) checkMixed() error {
	if r.sawLineEnd.Load() && r.sawEscape.Load() {
		return errMixed
	}
	return nil
}

// decode takes the group off each value if the job has groups, and the escapes off
// its key if it has them. It works in place, since no value grows.
func (r *Reader) decode(out *format.Builder, groupEnd byte, isEscaped bool) error {
	b := &out.Batch
	if !r.Grouped && (!isEscaped || bytes.IndexByte(b.Text, '\\') < 0) {
		return nil
	}
	keys, start := b.Text[:0], uint32(0)
	var groups []byte
	for i, end := range b.Ends {
		key, ok := b.Text[start:end], true
		if start = end + 1; r.Grouped {
			var group []byte
			if group, key, ok = bytes.Cut(key, []byte{groupEnd}); !ok {
				return errNoGroup
			} else if groupEnd == ' ' && bytes.IndexByte(key, ' ') >= 0 {
				return errSpaces
			}
			from := len(groups)
			group, ok = record.AppendUnescaped(group[:0], group)
			groups = record.AppendGroup(groups, group)
			b.Groups = append(b.Groups, groups[from:])
		}
		// An escaped key has no TAB, so what comes before one is a group that stays in the key.
		plain := len(key)
		if isEscaped {
			plain = bytes.LastIndexByte(key, '\t') + 1
		}
		var keyOK bool
		if keys, keyOK = record.AppendUnescaped(append(keys, key[:plain]...), key[plain:]); !ok || !keyOK {
			return format.Mismatch(fmt.Sprintf(`the line at byte %d has a backslash that is none of \\, \t, \n and \r, `+
				"so it was not written with this Tokens.Kind and Input.By", b.Offsets[i]))
		}
		b.Ends[i], keys = uint32(len(keys)), append(keys, '\n')
	}
	b.Text = keys
	return nil
}
