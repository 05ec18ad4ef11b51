package json

import (
	"unicode/utf16"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/format"
)

const (
	unicodeEscapeLen = len(`\u0000`)
	// leastRoom is enough for decode to get on.
	leastRoom = 256
)

// keepText makes the string whose quote is at start a value of n.
func (p *parser) keepText(start int, n *node) int {
	var room []byte
	var err error
	at, size := start+1, 0
	for closed := false; !closed; {
		if room, err = p.out.MoreRoom(size, leastRoom); !p.ok(err) {
			return failed
		}
		var written int
		if at, written, closed = p.decode(room[size:], at); at == failed {
			return failed
		}
		size += written
	}
	if p.wrong == nil && !p.kernel.ValidUTF8(room[:size]) {
		p.wrong = format.NotUTF8(n.path)
	}
	if !p.ok(p.out.End(n.column, size)) {
		return failed
	}
	return at
}

// skipText checks the string whose quote is at start. text is what it stands for,
// until the next call, or nil if it is too long for the scratch.
func (p *parser) skipText(start int) (end int, text []byte) {
	// Most names are short and have no escape, and are read sooner than the kernel is called.
	const short = 12
	for n, b := range p.src[start+1 : min(start+1+short, len(p.src))] {
		if b == '"' {
			return start + n + 2, p.src[start+1:][:n]
		} else if b < ' ' || b == '\\' {
			break
		}
	}
	end, size, closed := p.decode(p.scratch, start+1)
	if closed {
		return end, p.scratch[:size]
	}
	for !closed && end != failed {
		end, _, closed = p.decode(p.scratch, end)
	}
	return end, nil
}

// decode decodes the inside of a string until it is closed or dst may be full.
func (p *parser) decode(dst []byte, at int) (end, size int, closed bool) {
	// No escape is shorter than what it stands for. The last may reach past the limit.
	limit := min(at+len(dst)-2*utf8.UTFMax, len(p.src))
	for at < limit {
		written, read := p.kernel.Unquote(dst[size:], p.src[at:limit])
		size, at = size+written, at+read
		if p.peek(at) == '"' {
			return at + 1, size, true
		}
		if at+1 >= limit && limit < len(p.src) { // the limit may have split an escape
			break
		}
		if written, read = unescape(dst[size:], p.src[at:], limit-at); read == 0 {
			return p.failInText(at), 0, false
		}
		size, at = size+written, at+read
	}
	if at == len(p.src) {
		return p.failInText(at), 0, false
	}
	return at, size, false
}

func (p *parser) failInText(at int) int {
	if p.peek(at) == '\\' {
		return p.fail(at+1, "a valid escape")
	}
	return p.fail(at, "text or a closing quote")
}

// unescape decodes a run of \u escapes. It takes single spaces between them
// too, since writers that escape all but ASCII make whole texts of such runs.
// It takes only those that start before limit.
func unescape(dst, src []byte, limit int) (written, read int) {
	for read < limit {
		r := codeUnit(src[read:])
		if r < 0 {
			break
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
	return written, read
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
