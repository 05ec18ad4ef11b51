package rows

import (
	"encoding/base64"
	"unicode/utf8"

	"example.com/wordcount/spill"
)

const (
	keyField    = `{"key":"`
	base64Field = `{"key_base64":"`
	countField  = `"count":`
)

// JSON writes JSON Lines. One goroutine may use it.
type JSON struct{ block *Block }

// NewJSON returns a writer of JSON Lines.
func NewJSON() JSON {
	var escaped []byte
	for c := range byte(utf8.RuneSelf) {
		if escapedInJSON(c) {
			escaped = append(escaped, c)
		}
	}
	return JSON{newBlock(string(escaped))}
}

func escapedInJSON(c byte) bool { return c < ' ' || c == '"' || c == '\\' }

// Append appends {"key":…,"count":…} for each pair, with key_base64 for a key that is not UTF-8.
func (j JSON) Append(dst []byte, pairs []spill.Pair) (_ []byte, valid bool) {
	const overhead = len(base64Field+`====",`+countField+"}\n") + maxDigits
	b := j.block
	valid = true
	for len(pairs) > 0 {
		loaded := b.load(pairs)
		pairs = pairs[len(loaded):]
		size := len(b.text) + len(b.text)/3 + 5*b.escapes.count()
		if len(loaded) == 1 && !b.valid {
			size = base64.StdEncoding.EncodedLen(len(b.text))
		}
		dst = j.appendLoaded(reserve(dst, size+len(loaded)*overhead), len(dst), loaded)
		valid = valid && b.valid
	}
	return dst, valid
}

func (j JSON) appendLoaded(out []byte, at int, pairs []spill.Pair) []byte {
	b := j.block
	from, special := 0, b.escapes.next(0)
	for i := range pairs {
		end := from + len(pairs[i].Key)
		if b.valid || utf8.Valid(b.text[from:end]) {
			copy(out[at:at+len(keyField)], keyField)
			at += len(keyField)
			for ; special < end; from, special = special+1, b.escapes.next(special+1) {
				at = putKey(out, at, b.text[from:special])
				at = putEscape(out, at, b.text[special])
			}
			at = putKey(out, at, b.text[from:end])
		} else {
			at += copy(out[at:], base64Field)
			at = len(base64.StdEncoding.AppendEncode(out[:at], b.text[from:end]))
			special = b.escapes.next(end)
		}
		from = end + 1

		tail := (*[2 + len(countField)]byte)(out[at:])
		tail[0], tail[1] = '"', ','
		copy(tail[2:], countField)
		at = putCount(out, at+len(tail), pairs[i].Value)
		copy(out[at:at+2], "}\n")
		at += 2
	}
	return out[:at]
}

func putEscape(out []byte, at int, c byte) int {
	const hex = "0123456789abcdef"
	to := (*[6]byte)(out[at:])
	switch c {
	case '"', '\\':
		to[0], to[1] = '\\', c
	case '\t':
		to[0], to[1] = '\\', 't'
	case '\n':
		to[0], to[1] = '\\', 'n'
	case '\r':
		to[0], to[1] = '\\', 'r'
	default:
		*to = [6]byte{'\\', 'u', '0', '0', hex[c>>4], hex[c&15]}
		return at + 6
	}
	return at + 2
}
