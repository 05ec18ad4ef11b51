package tokenize

import (
	"unicode"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/tokens"
)

// tiktoken splits a text with a regular expression before BPE. Its matches cover
// the text, so it is enough to find where each starts, and that follows from the
// classes of the characters near by: see gptMasks. This file classifies.

// Substitutes for the classes of o200k that ASCII lacks.
const (
	gptCaseless = 0xfe // a letter that serves as upper and as lower case
	gptMark     = 0xff // the same, unless it follows punctuation
)

// gptClass returns a byte that is in the same classes as r.
func gptClass(r rune, kind tokens.Kind) byte {
	switch {
	case r == ' ' || r == '\r' || r == '\n' || r == '\'':
		return byte(r)
	case unicode.IsSpace(r):
		return '\t'
	case unicode.IsNumber(r):
		return '0'
	case unicode.IsUpper(r) || unicode.IsTitle(r):
		return 'A'
	case unicode.IsLower(r) || unicode.IsLetter(r) && kind != tokens.O200K:
		return 'a'
	case unicode.IsLetter(r):
		return gptCaseless
	case unicode.IsMark(r) && kind == tokens.O200K:
		return gptMark
	}
	return '!'
}

// gptBreaks reports whether a text may be divided between two classes. That is
// never so after white space, which the patterns treat apart at the end of a text.
func gptBreaks(before, after byte) bool {
	switch before {
	case ' ', '\t', '\r', '\n':
		return false
	case '0':
		return after != '0'
	case 'a', 'A', gptCaseless:
		if after == '!' || after == '\r' || after == '\n' {
			return true
		}
	}
	return after == ' ' || after == '\t' || after == '0'
}

// gptRules are the tables of one pattern.
type gptRules struct {
	kind                                                      tokens.Kind
	classes                                                   *runeTable
	letters, upper, numbers, blanks, lineEnds, spaces, quotes *kernel.ByteSet
}

func gptGrammar(k kernel.Kernel, kind tokens.Kind) grammar {
	classes := &runeTable{substitute: func(r rune) uint32 { return repeated(gptClass(r, kind)) }}
	rules := &gptRules{
		kind: kind, classes: classes,
		letters: kernel.NewByteSet(asciiLetters), upper: kernel.NewByteSet(asciiLetters[26:]), numbers: kernel.NewByteSet(asciiDigits),
		blanks: kernel.NewByteSet(" \t\v\f"), lineEnds: lineEndSet, spaces: kernel.NewByteSet(" "), quotes: kernel.NewByteSet("'"),
	}
	if kind == tokens.GPT2 { // it has no rule for line ends
		rules.blanks, rules.lineEnds = kernel.NewByteSet(" \t\v\f"+lineEnds), &noBytes
	}
	cut := cutter{spansLines: true, looksAhead: true, uncut: uncutBytes(unicode.IsLetter), within: func(a, b rune) bool {
		return gptBreaks(byte(classes.lookup(a)), byte(classes.lookup(b)))
	}}
	return grammar{cut: cut, holdsUncut: true, newTokenizer: func(m *Mapper) tokenizer {
		return &gptTokenizer{mapper: m, rules: rules, patcher: patcher{kernel: k, table: classes}}
	}}
}

type gptTokenizer struct {
	mapper  *Mapper
	rules   *gptRules
	patcher patcher

	substitutes [pieceLen]byte
	masks       [gptSets * len(bitmap{})]uint64
	starts      positions
	spans       [windowLen + 1]kernel.Span
}

func (t *gptTokenizer) Scan(piece []byte, yield func([]kernel.Span) error) error {
	substitutes, masks, size := t.substitutes[:], t.masks[:], len(piece)/maskLen+2
	if len(piece) > pieceLen {
		lease, err := t.mapper.memory.Reserve(int64(len(piece)+gptSets*size*wordLen), "a long stretch of one kind of character")
		if err != nil {
			return t.mapper.locate(err)
		}
		defer lease.Release()
		substitutes, masks = make([]byte, len(piece)), make([]uint64, gptSets*size)
	}
	m := newGPTMasks(t.rules.kind, piece, masks[:gptSets*size])
	t.classify(&m, substitutes)
	m.markStarts()
	return t.yieldMarked(m.starts[:size-1], len(piece), yield)
}

func (t *gptTokenizer) classify(m *gptMasks, substitutes []byte) {
	k, r, text := t.patcher.kernel, t.rules, m.text
	if k.Classify(m.quotes, text, r.quotes) {
		k.AtLeast(m.tails, text, 0x80)
		k.AtLeast(m.others, text, firstLead)
		for i, leads := range m.others {
			m.tails[i] &^= leads
		}
		text = substitutes[:copy(substitutes, text)]
		t.patcher.patch(text, m.text)
		if r.kind == tokens.O200K {
			k.AtLeast(m.caseless, text, gptCaseless)
			k.AtLeast(m.marks, text, gptMark)
		}
	}
	if r.kind == tokens.O200K {
		k.Classify(m.upper, text, r.upper)
	}
	k.Classify(m.letters, text, r.letters)
	k.Classify(m.numbers, text, r.numbers)
	k.Classify(m.blanks, text, r.blanks)
	k.Classify(m.lineEnds, text, r.lineEnds)
	k.Classify(m.spaces, text, r.spaces)
	last := len(text) / maskLen
	for i := range last + 1 {
		m.letters[i] |= m.caseless[i]
		m.others[i] = ^(m.letters[i] | m.numbers[i] | m.blanks[i] | m.lineEnds[i])
	}
	m.others[last] &= 1<<(len(text)%maskLen) - 1
}

// yieldMarked yields the spans from each start to the next, a window at a time.
func (t *gptTokenizer) yieldMarked(starts bitset, end int, yield func([]kernel.Span) error) error {
	const step = windowLen / maskLen
	starts.set(end)
	starts.unset(0)
	var start uint32
	for i := 0; i < len(starts); i += step {
		ends := t.patcher.kernel.Positions(t.starts[:], starts[i:min(i+step, len(starts))], uint32(i*maskLen))
		spans := t.spans[:len(ends)]
		for j, end := range ends {
			spans[j], start = kernel.Span{Start: start, End: end}, end
		}
		if err := yield(spans); err != nil {
			return err
		}
	}
	return nil
}
