package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"unicode"
	"unicode/utf8"

	"example.com/wordcount/bench/internal/measure"
)

// copyClean copies a file through appendClean, without a byte order mark.
func copyClean(from, to string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewReader(f)
	return measure.WriteFile(to, func(w io.Writer) error {
		var text []byte
		for mark := []byte("\ufeff"); ; mark = nil {
			line, readErr := lines.ReadBytes('\n')
			if readErr != nil && readErr != io.EOF {
				return readErr
			}
			text = appendClean(text[:0], bytes.TrimPrefix(line, mark))
			if _, err := w.Write(text); err != nil || readErr == io.EOF {
				return err
			}
		}
	})
}

// appendClean appends text without what the peers would tokenize in different
// ways. It drops invalid UTF-8 and the control bytes other than TAB, LF and
// form feed, and turns non-ASCII white space into a space.
func appendClean(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == utf8.RuneError && size == 1:
		case r == 0x7f, r < ' ' && r != '\t' && r != '\n' && r != '\f':
		case r < utf8.RuneSelf:
			dst = append(dst, byte(r))
		case unicode.IsSpace(r):
			dst = append(dst, ' ')
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}

// appendHan appends each run of what jieba takes for Han as a line. It has rules of its own for all else.
func appendHan(dst, text []byte) []byte {
	for run := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r < 0x4e00 || r > 0x9fd5 }) {
		dst = append(append(dst, run...), '\n')
	}
	return dst
}
