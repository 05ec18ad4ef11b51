package json

import (
	"unicode/utf16"
	"unicode/utf8"
)

const unicodeEscapeLen = len(`\u0000`)

// text decodes the string whose quote is at start into free, after the field
// if that has been found, and returns its size too. No escape is shorter than
// what it stands for, so the room always suffices.
func (p *parser) text(start int) (end, size int) {
	dst, at := p.free[p.found.size:], start+1
	for {
		written, read := p.kernel.Unquote(dst[size:], p.src[at:])
		size, at = size+written, at+read
		if p.peek(at) == '"' {
			return at + 1, size
		}
		if written, read = unescape(dst[size:], p.src[at:]); read == 0 {
			return p.failInText(at), 0
		}
		size, at = size+written, at+read
	}
}

func (p *parser) failInText(at int) int {
	if p.peek(at) == '\\' {
		return p.fail(at+1, "a valid escape")
	}
	return p.fail(at, "text or a closing quote")
}

// unescape decodes a run of \u escapes. It takes single spaces between them
// too, since writers that escape all but ASCII make whole texts of such runs.
func unescape(dst, src []byte) (written, read int) {
	for {
		r := codeUnit(src[read:])
		if r < 0 {
			return written, read
		}
		read += unicodeEscapeLen
		if utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, codeUnit(src[read:])); r != utf8.RuneError {
				read += unicodeEscapeLen
			}
		}
		switch out := dst[written : written+3]; {
		case r >= 0x80 && r < 0x800:
			out[0], out[1] = 0xc0|byte(r>>6), 0x80|byte(r)&0x3f
			written += 2
		case r >= 0x800 && r < 0x10000:
			out[0], out[1], out[2] = 0xe0|byte(r>>12), 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f
			written += 3
		default:
			written += utf8.EncodeRune(dst[written:], r)
		}
		if read < len(src) && src[read] == ' ' {
			dst[written] = ' '
			written, read = written+1, read+1
		}
	}
}

// hexDigits holds one more than the value of each digit, and 0 for other bytes.
var hexDigits = [256]int8{
	'0': 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
	'A': 11, 12, 13, 14, 15, 16,
	'a': 11, 12, 13, 14, 15, 16,
}

// codeUnit returns the value of the \u escape that src starts with, or a
// negative number.
func codeUnit(src []byte) rune {
	if len(src) < unicodeEscapeLen || string(src[:2]) != `\u` {
		return -1
	}
	return rune(hexDigits[src[2]]-1)<<12 | rune(hexDigits[src[3]]-1)<<8 | rune(hexDigits[src[4]]-1)<<4 | rune(hexDigits[src[5]]-1)
}
