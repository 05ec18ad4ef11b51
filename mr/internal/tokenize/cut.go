package tokenize

import (
	"bytes"
	"iter"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/record"
)

const (
	// pieceLen keeps a piece, and what the stages make of it, in the cache.
	pieceLen = 16 << 10
	// cutContext covers the two characters that decide a cut.
	cutContext = 2 * utf8.UTFMax

	lineEnds = "\r\n"
)

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }

// A cutter finds cuts: places where text gives the same tokens apart as
// together. The zero cutter knows only the place after each line end.
type cutter struct {
	// spansLines leaves that place to within, like any other.
	spansLines bool
	// within judges the place between two characters of a line.
	within func(before, after rune) bool
	// looksAhead says that within looks at the character after, so that the end of a
	// text that goes on is no cut.
	looksAhead bool
	// uncut holds bytes with no cut between any two of them, so that a search
	// passes a long token without judging each place. It goes with within.
	uncut *[256]bool
}

// uncutBytes returns the set of the ASCII characters chosen, without the line ends.
func uncutBytes(chosen func(rune) bool) *[256]bool {
	var uncut [256]bool
	for b := range byte(utf8.RuneSelf) {
		uncut[b] = chosen(rune(b)) && !isLineEnd(b)
	}
	return &uncut
}

// cutAfter returns the cutter that cuts after each separator.
func cutAfter(isSeparator func(rune) bool) cutter {
	return cutter{
		within: func(before, _ rune) bool { return isSeparator(before) },
		uncut:  uncutBytes(func(r rune) bool { return !isSeparator(r) }),
	}
}

// at reports whether i, which is positive, is a cut of a text that goes on.
func (c cutter) at(text []byte, i int) bool {
	before := rune(text[i-1])
	switch {
	case before == '\n' && !c.spansLines:
		return true
	case before == '\r' && !c.spansLines:
		return i < len(text) && text[i] != '\n'
	case c.within == nil:
		return false
	case before >= utf8.RuneSelf:
		var size int
		if before, size = utf8.DecodeLastRune(text[:i]); size == 1 {
			return false
		}
	}
	if !c.looksAhead {
		return c.within(before, 0)
	}
	after, size := utf8.DecodeRune(text[i:])
	return (after != utf8.RuneError || size > 1) && c.within(before, after)
}

// last returns the last cut, or 0 if there is none.
func (c cutter) last(text []byte) int {
	if c.within == nil {
		return record.CutLines(text)
	}
	i := len(text)
	for i > 0 && !c.at(text, i) {
		if i--; c.uncut[text[i]] {
			for i > 0 && c.uncut[text[i-1]] {
				i--
			}
		}
	}
	return i
}

// next returns the first cut past from, or -1 if there is none.
func (c cutter) next(text []byte, from int) int {
	if c.within == nil {
		skip := bytes.IndexAny(text[from:], lineEnds)
		if skip < 0 {
			return -1
		}
		from += skip
	}
	for i := from + 1; i <= len(text); i++ {
		if c.within != nil && c.uncut[text[i-1]] {
			for i < len(text) && c.uncut[text[i]] {
				i++
			}
		}
		if c.at(text, i) {
			return i
		}
	}
	return -1
}

// pieces divides a whole text at cuts. A piece is longer than pieceLen only if
// it has no cut inside.
func (c cutter) pieces(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(text) > 0 {
			n := c.pieceEnd(text)
			if !yield(text[:n]) {
				return
			}
			text = text[n:]
		}
	}
}

func (c cutter) pieceEnd(text []byte) int {
	if len(text) <= pieceLen {
		return len(text)
	}
	if n := c.last(text[:pieceLen]); n > 0 {
		return n
	}
	if n := c.next(text, pieceLen-cutContext); n > 0 {
		return n
	}
	return len(text)
}

// trimLineEnd returns text without a final LF, CRLF or CR.
func trimLineEnd(text []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(text, []byte{'\n'}), []byte{'\r'})
}

// wholeRunes returns the longest prefix of at most n bytes that does not end
// inside a character.
func wholeRunes(text []byte, n int) []byte {
	if len(text) <= n {
		return text
	}
	for back := range min(utf8.UTFMax, n) {
		if utf8.RuneStart(text[n-back]) {
			return text[:n-back]
		}
	}
	return text[:n]
}
