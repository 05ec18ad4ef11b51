package output

import (
	"fmt"
	"unicode/utf8"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/rows"
)

// escapeKeys makes a format safe for a terminal by escaping the keys before it sees them.
func escapeKeys(format lines) lines {
	var shown [1]mr.Pair
	return func(dst []byte, pairs []mr.Pair) (_ []byte, valid bool) {
		valid = true
		for _, p := range pairs {
			valid = valid && utf8.Valid(p.Key)
			shown[0] = mr.Pair{Key: rows.Escape(shown[0].Key[:0], p.Key), Value: p.Value}
			dst, _ = format(dst, shown[:])
		}
		return dst, valid
	}
}

// escapeJSON makes JSON Lines safe for a terminal with JSON's own escapes, so they mean the same.
func escapeJSON(format lines) lines {
	var text []byte
	return func(dst []byte, pairs []mr.Pair) (_ []byte, valid bool) {
		text, valid = format(text[:0], pairs)
		for _, r := range string(text) {
			if r != '\n' && rows.Hazard(r) {
				dst = fmt.Appendf(dst, `\u%04x`, r)
			} else {
				dst = utf8.AppendRune(dst, r)
			}
		}
		return dst, valid
	}
}
