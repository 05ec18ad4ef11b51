package tokenize

import (
	"bytes"
	"errors"
	"fmt"

	"golang.org/x/text/unicode/norm"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/tokens"
)

// This file makes Plan a split.Cutter: it says where batches may meet, what
// passes from one to the next, and what becomes of a stretch with no cut.

// Cut implements split.Cutter.
func (p *Plan) Cut(text []byte) int {
	if p.most > 1 && p.config.Tokens.Record != tokens.File {
		// Nothing is carried past a line end, so one that is near is worth more.
		near := max(len(text)-pieceLen, 0)
		if n := (cutter{}).last(text[near:]); n > 0 {
			return near + n
		}
	}
	return p.batchCut.last(text)
}

// Carry implements split.Cutter. It maps ever longer tails of text, with the
// stages of any Mapper, until one settles which tokens the next n-gram starts with.
func (p *Plan) Carry(prev, text []byte) ([]byte, error) {
	if p.config.Tokens.Record != tokens.File && len(text) > 0 && isLineEnd(text[len(text)-1]) {
		return nil, nil
	}
	m, _ := p.carriers.Get().(*Mapper)
	if m == nil {
		m = p.NewMapper(nil, nil)
	}
	m.lender.budget = p.budget
	defer p.carriers.Put(m)
	defer m.Close()
	for start, reach := len(text), 16*p.most; ; reach *= 4 {
		start = p.batchCut.last(text[:max(start-reach, 0)])
		var carry []byte
		if start == 0 {
			carry = prev
		}
		carry, settled, err := m.rehearse(carry, text[start:])
		if refusal, ok := errors.AsType[*memory.TooLargeError](err); ok {
			return nil, refusal
		}
		// Any other error is in the text. The worker that maps it meets it too, and knows its place.
		if err != nil || settled || start == 0 {
			return carry, nil
		}
	}
}

// maxStretch is the longest stretch without a cut that is tokenized. Besides a
// key it may hold a separator.
func (p *Plan) maxStretch() int { return max(p.config.MaxKey, pieceLen) + cutContext }

// Overlong implements split.Cutter. Only a fixed prefix is judged, so that the
// verdict does not depend on how much the caller happened to read.
func (p *Plan) Overlong(head []byte) error {
	o := p.config.Tokens
	head = wholeRunes(head, p.maxStretch())
	if o.NeedsUTF8() && !p.config.Kernel.ValidUTF8(head) {
		// Under SkipBad only a line that is one token gets here.
		if err := notUTF8(head); !p.skip(fmt.Errorf("a very long line: %w", err)) {
			return withUTF8Advice(err)
		}
		return nil
	}
	if o.Kind == tokens.Words && len(bytes.TrimSpace(head)) == 0 {
		return nil
	}
	if o.MaxLength > 0 && p.leastLength(head) > o.MaxLength {
		return nil
	}
	return p.tooLong(head)
}

// leastLength returns a number of characters that the token that starts with
// head is sure to reach, or 0 if head may be several tokens.
func (p *Plan) leastLength(head []byte) int {
	const mostComposed = 4 // characters that normalization can make into one
	o := p.config.Tokens
	if o.Normalize == tokens.NFKC && !norm.NFKC.IsNormal(head) {
		return 0
	}
	if o.Kind == tokens.Words {
		words := 0
		whole := head
		for word := range segmentWords(whole) {
			if words++; words > 1 {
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

// Resume implements split.Cutter. A line end is left to end the record, unless
// it belongs to the token.
func (p *Plan) Resume(text []byte) int {
	n := p.batchCut.next(text, 0)
	if n < 0 || p.config.Tokens.Kind == tokens.Lines {
		return n
	}
	return len(trimLineEnd(text[:n]))
}

func (p *Plan) tooLong(token []byte) error {
	advice := "--max-length drops such tokens"
	if p.config.Tokens.MaxLength > 0 {
		advice = "--max-length is too high to drop it, or cannot tell where it ends"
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
