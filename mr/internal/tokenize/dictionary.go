package tokenize

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/lexicon"
)

// With a dictionary, the runs of the scripts that it serves are cut by it. In a
// copy of the piece they become line ends, and the word tokenizer finds the rest there.

func dictionaryGrammar(k kernel.Kernel, words *lexicon.Lexicon) grammar {
	others := wordGrammar(k)
	runs := &runeTable{substitute: func(r rune) uint32 {
		if lexicon.InRun(r) {
			return repeated(flagged)
		}
		return encoded(r) | uint32(one(r == 0))
	}}
	inRun := func(r rune) bool { return byte(runs.lookup(r)) == flagged }
	cut := others.cut
	cut.within = func(a, b rune) bool { return inRun(a) != inRun(b) || !inRun(a) && others.cut.within(a, b) }
	return grammar{cut: cut, holdsUncut: true, newTokenizer: func(m *Mapper) tokenizer {
		return &dictionaryTokenizer{
			mapper: m, words: words, others: others.newTokenizer(m), patcher: patcher{kernel: k, table: runs},
			rest: m.newBuffer("a long stretch without a word boundary"),
		}
	}}
}

type dictionaryTokenizer struct {
	mapper  *Mapper
	words   *lexicon.Lexicon
	others  tokenizer
	patcher patcher
	rest    *buffer // the piece without its runs
	masks   bitmap
	steps   [pieceLen/3 + 1]lexicon.Step // a character of a run has at least 3 bytes

	piece []byte
	done  int // the runs before this place have been cut
	found spanList
}

func (t *dictionaryTokenizer) Scan(piece []byte, yield func([]kernel.Span) error) error {
	t.rest.bytes = t.rest.bytes[:0]
	if err := t.rest.append(piece); err != nil {
		return err
	}
	t.patcher.patch(t.rest.bytes, piece)
	t.blankRuns(t.rest.bytes)
	t.piece, t.done, t.found.yield = piece, 0, yield
	err := t.others.Scan(t.rest.bytes, func(words []kernel.Span) error {
		for _, word := range words {
			if err := t.cutRunsBefore(int(word.Start)); err != nil {
				return err
			}
			t.found.add(word)
			t.done = int(word.End)
		}
		return t.found.err
	})
	if err == nil {
		err = t.cutRunsBefore(len(piece))
	}
	t.piece = nil
	return t.found.finish(err)
}

// blankRuns turns each flagged byte into LF.
func (t *dictionaryTokenizer) blankRuns(text []byte) {
	for len(text) > 0 {
		window := text[:min(len(text), pieceLen)]
		masks := masksFor(t.masks[:], len(window))
		t.patcher.kernel.AtLeast(masks, window, flagged)
		for i, mask := range masks {
			for mask != 0 {
				start := bits.TrailingZeros64(mask)
				n := bits.TrailingZeros64(^(mask >> start))
				copy(window[i*maskLen+start:][:n], lineFeeds)
				mask &= mask + 1<<start
			}
		}
		text = text[len(window):]
	}
}

var lineFeeds = bytes.Repeat([]byte{'\n'}, maskLen)

func (t *dictionaryTokenizer) cutRunsBefore(end int) error {
	piece, rest := t.piece[:end], t.rest.bytes[:end]
	for at := t.done; at < end; {
		if rest[at] == piece[at] {
			at++
			continue
		}
		start := at
		for at < end && rest[at] != piece[at] {
			at += int(runeWidths[piece[at]>>4])
		}
		if err := t.cutRun(piece[start:at], uint32(start)); err != nil {
			return err
		}
	}
	return nil
}

func (t *dictionaryTokenizer) cutRun(run []byte, at uint32) error {
	steps := t.steps[:0]
	if most := len(run)/3 + 1; most > len(t.steps) {
		lease, err := t.mapper.memory.Reserve(int64(most)*lexicon.StepSize, "a long run of characters without punctuation")
		if err != nil {
			return t.mapper.locate(err)
		}
		defer lease.Release()
		steps = make([]lexicon.Step, 0, most)
	}
	for len(run) > 0 {
		r, size := rune(run[0]&0x0f)<<12|rune(run[1]&0x3f)<<6|rune(run[2]&0x3f), 3
		if run[0] >= 0xf0 {
			r, size = utf8.DecodeRune(run)
		}
		steps, run = append(steps, lexicon.Step{Rune: r}), run[size:]
	}
	t.words.Cut(append(steps, lexicon.Step{}))
	for i := 0; i < len(steps); {
		start := at
		for end := i + int(steps[i].Length); i < end; i++ {
			at += 3 + uint32(one(steps[i].Rune > 0xffff))
		}
		t.found.add(kernel.Span{Start: start, End: at})
	}
	return t.found.err
}
