package record

import (
	"bytes"
	"strings"
)

var escapeLetters = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

// AppendEscaped appends a group or key as the line formats spell it, with backslash,
// TAB, LF and CR as \\, \t, \n and \r.
func AppendEscaped(dst, text []byte) []byte {
	from := 0
	for i, c := range text {
		if letter := escapeLetters[c]; letter != 0 {
			dst, from = append(append(dst, text[from:i]...), '\\', letter), i+1
		}
	}
	return append(dst, text[from:]...)
}

// Unescape returns the byte that a letter stands for after a backslash.
func Unescape(letter byte) (c byte, ok bool) {
	i := strings.IndexByte(`\tnr`, letter)
	return "\\\t\n\r"[max(i, 0)], i >= 0
}

// AppendUnescaped is the inverse of AppendEscaped, and reports whether that could
// have written text. dst may end at or before text in the same array.
func AppendUnescaped(dst, text []byte) (_ []byte, ok bool) {
	for {
		plain, rest, found := bytes.Cut(text, []byte{'\\'})
		if dst = append(dst, plain...); len(rest) == 0 {
			return dst, !found
		}
		c, ok := Unescape(rest[0])
		if !ok {
			return dst, false
		}
		dst, text = append(dst, c), rest[1:]
	}
}
