package tokenize

import (
	"cmp"
	"math"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/tokens"
)

// A lengthFilter keeps tokens by their length in characters, where a byte that
// is not UTF-8 is one.
type lengthFilter struct {
	next        stage
	kernel      kernel.Kernel
	least, most int
	selection   selection
	leads       [pieceLen / maskLen]uint64
	starts      rankIndex // of characters
}

func newLengthFilter(k kernel.Kernel, o tokens.Options, next stage) *lengthFilter {
	return &lengthFilter{next: next, kernel: k, least: o.MinLength, most: cmp.Or(o.MaxLength, math.MaxInt)}
}

func (f *lengthFilter) put(c chunk) error {
	extent := c.extent()
	text, keep := spanned(c.text, extent), f.selection.keep[:len(c.spans)]
	least, width := f.least, uint(f.most-f.least)
	fits := func(length int) uint8 { return uint8(one(uint(length-least) <= width)) }
	switch {
	case len(text) <= pieceLen && isASCII(f.kernel, &f.leads, text):
		for i, s := range c.spans {
			keep[i] = fits(int(s.End - s.Start))
		}
	case len(text) <= pieceLen && f.kernel.ValidUTF8(text):
		markRuneStarts(f.kernel, f.starts.masks[:], f.leads[:], text)
		f.starts.build(len(text))
		for i, s := range c.spans {
			keep[i] = fits(f.starts.rank(s.End-extent.Start) - f.starts.rank(s.Start-extent.Start))
		}
	default:
		for i, s := range c.spans {
			keep[i] = fits(countRunes(spanned(c.text, s)))
		}
	}
	return f.selection.passOn(c, f.next)
}

// countRunes is utf8.RuneCount without the copy that it makes of a long text.
func countRunes(text []byte) (n int) {
	for ; len(text) > 0; n++ {
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
	return n
}
