package tokenize

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"example.com/wordcount/mr/internal/kernel"
)

// Almost every character has a lower case of its own width that does not depend
// on its neighbours. So the text under a chunk is lowered whole, into a mirror
// where the same spans hold. Only a token with one of the few other characters,
// such as Σ or İ, goes to the library.

func newLowerTable() *runeTable {
	return &runeTable{substitute: func(r rune) uint32 {
		lower := unicode.ToLower(r)
		if r == 'Σ' || utf8.RuneLen(lower) != utf8.RuneLen(r) {
			return repeated(flagged)
		}
		return encoded(lower)
	}}
}

type lowerer struct {
	next    stage
	patcher patcher
	caser   cases.Caser
	mirror  [pieceLen + slack]byte
	rebuilt *buffer
}

func newLowerer(m *Mapper, next stage) *lowerer {
	return &lowerer{
		next:    next,
		patcher: patcher{kernel: m.plan.config.Kernel, table: m.plan.lowers},
		caser:   cases.Lower(language.Und),
		rebuilt: m.newBuffer("the lower case of a long token"),
	}
}

func (l *lowerer) put(c chunk) error {
	extent := c.extent()
	if extent.End > pieceLen {
		return l.rebuild(c, nil)
	}
	text, lowered := spanned(c.text, extent), spanned(l.mirror[:], extent)
	if l.patcher.kernel.LowerASCII(lowered, text) {
		l.patcher.patch(lowered, text)
		if bytes.IndexByte(lowered, flagged) >= 0 {
			return l.rebuild(c, l.mirror[:])
		}
	}
	c.text = l.mirror[:]
	return l.next(c)
}

// rebuild lays the lowered tokens end to end, taking from the mirror, if there
// is one, those that are right in it.
func (l *lowerer) rebuild(c chunk, mirror []byte) error {
	size := c.size()
	l.rebuilt.bytes = l.rebuilt.bytes[:0]
	// At worst two bytes become three.
	if err := l.rebuilt.reserve(size + size/2); err != nil {
		return err
	}
	out, at := l.rebuilt.bytes[:cap(l.rebuilt.bytes)], 0
	for i, s := range c.spans {
		var n int
		if mirror != nil && bytes.IndexByte(spanned(mirror, s), flagged) < 0 {
			n = copy(out[at:], spanned(mirror, s))
		} else {
			var err error
			l.caser.Reset()
			if n, _, err = l.caser.Transform(out[at:], spanned(c.text, s), true); err != nil {
				return err
			}
		}
		c.spans[i] = kernel.Span{Start: uint32(at), End: uint32(at + n)}
		at += n
	}
	if len(out) > scratchLen {
		// The library holds on to its arguments, which must go with the batch.
		l.caser = cases.Lower(language.Und)
	}
	c.text = out[:at+slack]
	return l.next(c)
}
