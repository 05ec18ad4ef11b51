package rows

// Escapes can make a line six times as long as its key, and a key may be a sixteenth of all
// the memory there is. So each format has a second, slower form that spells one key in small
// pieces. It also serves where a line is not a key and a count, and where a terminal needs escapes.

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/record"
)

// pieceLen is a multiple of 3, so that pieces of base64 join without padding.
const pieceLen = 3 << 10

type speller func(dst, piece []byte) []byte

// A Key is a key and the way that a format spells it.
type Key struct {
	before, after string
	text          []byte
	binary        bool    // pieces need not end between characters
	spell         speller // for the format
	escape        speller // then for a terminal; may be nil
}

// PlainKey is the key as Delimited and Uniq write it.
func PlainKey(key []byte, terminal bool) Key {
	if terminal {
		return Key{text: key, spell: Escape}
	}
	return Key{text: key, spell: appendPlain}
}

func appendPlain(dst, piece []byte) []byte { return append(dst, piece...) }

// EscapedKey is PlainKey with backslash, TAB, LF and CR as \\, \t, \n and \r.
func EscapedKey(key []byte, terminal bool) Key {
	k := Key{text: key, spell: record.AppendEscaped}
	if terminal {
		k.escape = Escape
	}
	return k
}

// JSONGroup is the field that goes between the opening brace and the key.
func JSONGroup(group []byte, terminal bool) Key {
	k := JSONKey(group, terminal)
	if k.before = `"group":"`; k.binary {
		k.before = `"group_base64":"`
	}
	return k
}

// JSONKey is what JSON writes between the opening brace and the count's name. A terminal gets JSON's own escapes, so it means the same.
func JSONKey(key []byte, terminal bool) Key {
	k := Key{before: keyField[1:], after: `",`, text: key, spell: appendJSONText}
	if !utf8.Valid(key) {
		k.before, k.binary, k.spell = base64Field[1:], true, appendBase64
	} else if terminal {
		k.escape = escapeJSON
	}
	return k
}

func appendBase64(dst, piece []byte) []byte { return base64.StdEncoding.AppendEncode(dst, piece) }

func appendJSONText(dst, piece []byte) []byte {
	out, at := reserve(dst, 6*len(piece)), len(dst)
	for _, c := range piece {
		if escapedInJSON(c) {
			at = putEscape(out, at, c)
		} else {
			out[at] = c
			at++
		}
	}
	return out[:at]
}

func escapeJSON(dst, text []byte) []byte {
	for _, r := range string(text) {
		if Hazard(r) {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// CSVKey is the key as CSV writes it. A control byte that a terminal shows escaped needs no quotes or apostrophe.
func CSVKey(key []byte, terminal bool) Key {
	k, quoted := PlainKey(key, terminal), quotedInCSV
	if terminal {
		quoted = `",`
	}
	formula := needsApostrophe(key) && (!terminal || key[0] > ' ')
	if formula {
		k.before = "'"
	}
	if len(key) == 0 || bytes.ContainsAny(key, quoted) {
		k.before, k.after, k.spell = `"`, `"`, doubleQuotes
		if formula {
			k.before = `"'`
		}
		if terminal {
			k.escape = Escape
		}
	}
	return k
}

func doubleQuotes(dst, piece []byte) []byte {
	for _, c := range piece {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return dst
}

// Append appends the key to dst. Between the pieces of a long one it passes dst to flush, if
// that is not nil, and starts again from empty.
func (k Key) Append(dst []byte, flush func([]byte) error) ([]byte, error) {
	dst = append(dst, k.before...)
	for rest := k.text; len(rest) > 0; {
		piece := rest[:min(len(rest), pieceLen)]
		if !k.binary {
			piece = Head(rest, pieceLen)
		}
		if k.escape == nil {
			dst = k.spell(dst, piece)
		} else {
			dst = k.escape(dst, k.spell(nil, piece))
		}
		if rest = rest[len(piece):]; len(rest) > 0 && flush != nil {
			if err := flush(dst); err != nil {
				return dst, err
			}
			dst = dst[:0]
		}
	}
	return append(dst, k.after...), nil
}
