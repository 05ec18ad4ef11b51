package rows

// Escapes can make a line six times as long as its key, and a key may be a sixteenth of all
// the memory there is. So each format has a second form, for one huge key, that passes the
// same line to write in small pieces.

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"unicode/utf8"

	"example.com/wordcount/spill"
)

// pieceLen is a multiple of 3, so that pieces of base64 join without padding.
const pieceLen = 3 << 10

// A Line is the line of one pair, in a form that takes no memory beyond the key.
type Line struct {
	before, after string
	key           []byte
	spell         func(dst, piece []byte) []byte // nil leaves the key as it is
}

// DelimitedLine is the line that Delimited makes.
func DelimitedLine(p spill.Pair, separator string) Line {
	return Line{key: p.Key, after: fmt.Sprintf("%s%d\n", separator, p.Value)}
}

// UniqLine is the line that Uniq makes.
func UniqLine(p spill.Pair) Line {
	return Line{before: fmt.Sprintf("%7d ", p.Value), key: p.Key, after: "\n"}
}

// JSONLine is the line that JSON makes.
func JSONLine(p spill.Pair) Line {
	l := Line{keyField, fmt.Sprintf(`",%s%d}`+"\n", countField, p.Value), p.Key, appendJSONText}
	if !utf8.Valid(p.Key) {
		l.before, l.spell = base64Field, base64.StdEncoding.AppendEncode
	}
	return l
}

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

// CSVLine is the line that CSV makes.
func CSVLine(p spill.Pair) Line {
	l := DelimitedLine(p, ",")
	if len(p.Key) > 0 && startsFormula(p.Key[0]) {
		l.before = "'"
	}
	if len(p.Key) == 0 || bytes.ContainsAny(p.Key, quotedInCSV) {
		l.before, l.after = `"`+l.before, `"`+l.after
		l.spell = func(dst, piece []byte) []byte {
			return append(dst, bytes.ReplaceAll(piece, []byte(`"`), []byte(`""`))...)
		}
	}
	return l
}

// Stream passes the line to write, in pieces.
func (l Line) Stream(write func([]byte) error) error {
	buf := []byte(l.before)
	for piece := range slices.Chunk(l.key, pieceLen) {
		if l.spell == nil {
			buf = append(buf, piece...)
		} else {
			buf = l.spell(buf, piece)
		}
		if err := write(buf); err != nil {
			return err
		}
		buf = buf[:0]
	}
	return write(append(buf, l.after...))
}
