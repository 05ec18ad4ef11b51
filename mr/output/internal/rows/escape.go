package rows

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// Hazard reports whether showing r could command a terminal, break a line or reorder it:
// the C0 and C1 controls, DEL, the line and paragraph separators, and the bidirectional controls.
func Hazard(r rune) bool {
	return unicode.IsControl(r) || r >= 0x61c && (r == 0x2028 || r == 0x2029 || unicode.Is(unicode.Bidi_Control, r))
}

// Escape appends key with each hazard, and each byte that is not UTF-8, spelled as in Go:
// \t, \n, \r, \x1b, \u202e. It is for people to read: a backslash stays as it is.
func Escape(dst, key []byte) []byte {
	for len(key) > 0 {
		r, size := utf8.DecodeRune(key)
		switch {
		case r == '\t':
			dst = append(dst, `\t`...)
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case size == 1 && (r < ' ' || r > '~'):
			dst = fmt.Appendf(dst, `\x%02x`, key[0])
		case size > 1 && Hazard(r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = append(dst, key[:size]...)
		}
		key = key[size:]
	}
	return dst
}

// Head returns at most the first n bytes of key, without cutting a character in two.
func Head(key []byte, n int) []byte {
	if len(key) <= n {
		return key
	}
	for end := n; end > max(n-utf8.UTFMax, 0); end-- {
		if utf8.RuneStart(key[end]) {
			return key[:end]
		}
	}
	return key[:n]
}
