package tokenize

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"

	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/tokens"
)

// A stretch with no cut that is longer than any key is never held. Either it is
// an error, or MaxLength drops it, window by window.
//
// Mostly such a stretch is one token. But under words or a normal form some
// boundaries are no cuts, since two characters cannot prove them, and a short
// token may hide in the stretch, like the 1 of "aaa…a.1". So each window is
// checked, and one that may hold the start of another token is an error.

var errAttached = errors.New("Tokens.MaxLength cannot tell where a token that is longer than the key limit ends; " +
	"put white space after it, or count with Tokens.Kind space or letters and no Tokens.Normalize")

// maxStretch is the longest stretch without a cut that is tokenized. Besides a
// key it may hold a separator.
func (p *Plan) maxStretch() int { return max(p.config.MaxKey, pieceLen) + cutContext }

// Overlong implements record.Cutter. Its verdict does not depend on how much of
// the stretch the caller happened to read.
func (p *Plan) Overlong(stretch []byte) error {
	o := p.config.Tokens
	head := wholeRunes(stretch, p.maxStretch())
	if o.NeedsUTF8() && !p.config.Kernel.ValidUTF8(head) {
		// Under SkipBad only a line that is one token gets here.
		if err := notUTF8(head); !p.skip(fmt.Errorf("a very long line: %w", err)) {
			return withUTF8Advice(err)
		}
		return nil
	}
	isGap := o.Kind == tokens.Words && len(bytes.TrimSpace(head)) == 0
	if !isGap && (o.MaxLength == 0 || p.leastLength(head) <= o.MaxLength) {
		return p.tooLong(head)
	}
	if o.Kind == tokens.Words { // leastLength has seen that the head is one word
		stretch = stretch[len(head)-record.ResumeOverlap:]
	}
	for ; len(stretch) > pieceLen; stretch = stretch[pieceLen-record.ResumeOverlap:] {
		if err := p.checkDropped(stretch[:pieceLen]); err != nil {
			return err
		}
	}
	return p.checkDropped(stretch)
}

// leastLength returns a number of characters that the token that starts with
// head is sure to reach, or 0 if head may be several tokens.
func (p *Plan) leastLength(head []byte) int {
	const mostComposed = 4 // characters that normalization can make into one
	o := p.config.Tokens
	if o.Normalize == tokens.NFKC && !norm.NFKC.IsNormal(head) ||
		o.Normalize == tokens.Fold && bytes.ContainsFunc(head, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return 0
	}
	if o.Kind == tokens.Words {
		found, whole := 0, head
		for word := range segmentWords(whole) {
			if found++; found > 1 {
				return 0
			}
			head = whole[word.Start:word.End]
		}
	}
	if o.Normalize == tokens.NFC {
		return countRunes(head) / mostComposed
	}
	return countRunes(head)
}

// Resume implements record.Cutter. A line end is left to end the record, unless
// it belongs to the token.
func (p *Plan) Resume(text []byte) (int, error) {
	n := p.batchCut.next(text, 0)
	if n < 0 {
		return n, p.checkDropped(text)
	}
	if p.config.Tokens.Kind != tokens.Lines {
		n = len(trimLineEnd(text[:n]))
	}
	return n, p.checkDropped(text[:n])
}

// checkDropped checks a window of a stretch, which may start and end inside characters.
func (p *Plan) checkDropped(window []byte) error {
	c := &p.config
	if !c.Tokens.NeedsUTF8() || c.Tokens.Kind == tokens.Lines && c.SkipBad {
		return nil
	}
	if window = trimPartialRunes(window); !c.Kernel.ValidUTF8(window) {
		return withUTF8Advice(notUTF8(window))
	}
	if p.form != nil {
		window = []byte(p.form.name.Apply(string(window)))
	}
	if n := p.grammar.cut.next(window, 0); n >= 0 && n < len(trimLineEnd(window)) {
		return errAttached
	}
	if classes := p.grammar.classes; classes != nil && mayStartWord(classes, window) {
		return errAttached
	}
	return nil
}

// trimPartialRunes returns text without the parts of characters at its ends.
func trimPartialRunes(text []byte) []byte {
	for i := 1; i < utf8.UTFMax && len(text) > 0 && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	for n := 1; n < utf8.UTFMax && n <= len(text); n++ {
		if tail := text[len(text)-n:]; !utf8.FullRune(tail) {
			return text[:len(text)-n]
		}
	}
	return text
}

// mayStartWord reports whether window has a character that could belong to a new
// word, for all that the two before it show. More context only ever joins more.
// The first few characters lack theirs, and are left to the window before.
func mayStartWord(classes *runeTable, window []byte) bool {
	const unjudged = 5
	var starts [3]int // of the last characters
	wasPlain := false
	for at, seen := 0, 0; at < len(window); seen++ {
		r, size := utf8.DecodeRune(window[at:])
		starts, at = [3]int{starts[1], starts[2], at}, at+size
		class := wordClass(classes.lookup(r))
		isPlain := class == classLetter || class == classDigit || class == classConnector
		isSafe := seen < unjudged || wasPlain && isPlain || class.isMid() || class == classSpace || class == classOther
		if wasPlain = isPlain; isSafe {
			continue
		}
		// Its segment must have begun earlier and, unless it is a mere mark, be a word already.
		segment := lastSegment(window[starts[0]:at])
		joined := segment[:len(segment)-size]
		if len(joined) == 0 || isWordRune(r) && !bytes.ContainsFunc(joined, isWordRune) && !bytes.ContainsRune(joined, '_') {
			return true
		}
	}
	return false
}

func lastSegment(text []byte) (segment []byte) {
	for segments := words.FromBytes(text); segments.Next(); {
		segment = segments.Value()
	}
	return segment
}

func (p *Plan) tooLong(token []byte) error {
	advice := "Tokens.MaxLength drops such tokens"
	if p.config.Tokens.MaxLength > 0 {
		advice = "Tokens.MaxLength is too high to drop it, or cannot tell where it ends"
	}
	return fmt.Errorf("the token %s is longer than the key limit of %d bytes; %s", excerpt(token), p.config.MaxKey, advice)
}

// limitKeys refuses tokens that are longer than a key may be.
func (m *Mapper) limitKeys(next stage) stage {
	limit := m.plan.config.MaxKey
	return func(c chunk) error {
		if len(c.text) > limit {
			for _, s := range c.spans {
				if int(s.End-s.Start) > limit {
					return m.locate(m.plan.tooLong(spanned(c.text, s)))
				}
			}
		}
		return next(c)
	}
}
