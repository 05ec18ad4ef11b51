package tokenize

import (
	"math/bits"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
)

// Word segmentation (UAX #29) as mask logic.
//
// Among letters, digits and underscores no rule breaks, and a mid joins only
// between two letters or two digits. So with a bit for each byte, words are the
// runs of
//
//	letters | digits | underscores | midLetters & letters<<1 & letters>>1 | midDigits & digits<<1 & digits>>1
//
// less those of underscores alone. Text outside ASCII is first replaced by
// substitutes, where a letter reads "aa" and a digit "00". Three things remain.
// A single is a word, found from its own masks. A mid that is wider than a byte
// is settled one at a time. And around each hard character, the stretch between
// two certain breaks goes to the library and is blanked out.
//
// Words can touch, so they are kept as a mask of starts and a mask of ends.

const (
	asciiLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	asciiDigits  = "0123456789"
	// hardShare is the part of a piece that may be hard before the library alone is faster.
	hardShare = 8
)

// wordRules are the tables of the word grammar.
type wordRules struct {
	classes                                             *runeTable
	cut                                                 cutter
	letters, digits, underscores, midLetters, midDigits *kernel.ByteSet
}

func wordGrammar(k kernel.Kernel) grammar {
	classes := newClassTable()
	rules := &wordRules{
		classes: classes,
		cut: cutter{
			within:     func(a, b rune) bool { return alwaysBreaks(classes, a, b) },
			looksAhead: true,
			uncut:      uncutBytes(func(r rune) bool { return r == '_' || isWordRune(r) }),
		},
		letters:     kernel.NewByteSet(asciiLetters),
		digits:      kernel.NewByteSet(asciiDigits),
		underscores: kernel.NewByteSet("_"),
		midLetters:  kernel.NewByteSet(".':"),
		midDigits:   kernel.NewByteSet(".',;"),
	}
	return grammar{cut: rules.cut, classes: classes, newTokenizer: func(*Mapper) tokenizer {
		return &wordTokenizer{rules: rules, kernel: k, patcher: patcher{kernel: k, table: classes}}
	}}
}

// A bitmap has a bit for each byte of a piece, one for its end, and a mask to look ahead into.
type bitmap [pieceLen/maskLen + 2]uint64

func (m *bitmap) set(i int)   { m[i/maskLen] |= 1 << (i % maskLen) }
func (m *bitmap) unset(i int) { m[i/maskLen] &^= 1 << (i % maskLen) }

type wordTokenizer struct {
	rules   *wordRules
	kernel  kernel.Kernel
	patcher patcher

	substitutes                                         [pieceLen]byte
	letters, digits, underscores, midLetters, midDigits bitmap
	marked, tails                                       bitmap
	starts, ends                                        bitmap
	startList, endList                                  positions
	spans                                               [windowLen + 1]kernel.Span
}

func (t *wordTokenizer) Scan(piece []byte, yield func([]kernel.Span) error) error {
	if len(piece) > pieceLen {
		return t.scanByLibrary(piece, yield)
	}
	used := len(piece)/maskLen + 1
	clear(t.starts[:used])
	clear(t.ends[:used])
	text := piece
	if t.classify(&t.letters, piece, t.rules.letters) {
		text = t.substitutes[:copy(t.substitutes[:], piece)]
		t.patcher.patch(text, piece)
		if !t.markHard(text, piece) {
			return t.scanByLibrary(piece, yield)
		}
		t.joinWideMids(text, piece)
		t.markSingles(text)
		t.classify(&t.letters, text, t.rules.letters)
	}
	t.markRuns(text)
	return t.yieldMarked(used, yield)
}

// classify is Kernel.Classify with nothing set past the text.
func (t *wordTokenizer) classify(m *bitmap, text []byte, set *kernel.ByteSet) (nonASCII bool) {
	m[len(text)/maskLen], m[len(text)/maskLen+1] = 0, 0
	return t.kernel.Classify(m[:], text, set)
}

// atLeast is Kernel.AtLeast, and returns the masks of the text and its end.
func (t *wordTokenizer) atLeast(m *bitmap, text []byte, floor wordClass) []uint64 {
	m[len(text)/maskLen] = 0
	t.kernel.AtLeast(m[:], text, byte(floor))
	return m[:len(text)/maskLen+1]
}

// markHard marks the words around hard characters, and blanks them out of the
// substitutes. It does nothing, and returns false, if there are too many.
func (t *wordTokenizer) markHard(substitutes, piece []byte) bool {
	masks, hard := t.atLeast(&t.marked, substitutes, classHard), 0
	for _, mask := range masks {
		hard += bits.OnesCount64(mask)
	}
	if hard > len(piece)/hardShare {
		return false
	}
	to := 0
	for i, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			at := i*maskLen + bits.TrailingZeros64(mask)
			if at < to {
				continue
			}
			from := at
			for from > to && !t.rules.cut.at(piece, from) {
				from--
			}
			if to = t.rules.cut.next(piece, at); to < 0 {
				to = len(piece)
			}
			for word := range segmentWords(piece[from:to]) {
				t.starts.set(from + int(word.Start))
				t.ends.set(from + int(word.End))
			}
			clear(substitutes[from:to])
		}
	}
	return true
}

// joinWideMids turns each wide mid that is inside a word into its neighbours' class.
func (t *wordTokenizer) joinWideMids(substitutes, piece []byte) {
	classAt := func(i int) wordClass {
		if i < 0 || i >= len(substitutes) || substitutes[i] >= utf8.RuneSelf {
			return classOther
		}
		return wordClass(t.rules.classes.lookup(rune(substitutes[i])))
	}
	for i, mask := range t.atLeast(&t.marked, substitutes, classQuote) {
		for ; mask != 0; mask &= mask - 1 {
			at := i*maskLen + bits.TrailingZeros64(mask)
			end := at + int(runeWidths[piece[at]>>4])
			side := classAt(at - 1)
			if !wordClass(substitutes[at]).holds(side) || classAt(end) != side {
				side = classOther
			}
			for ; at < end; at++ {
				substitutes[at] = byte(side)
			}
		}
	}
}

// markSingles relies on singles being the only substitutes left outside ASCII.
func (t *wordTokenizer) markSingles(substitutes []byte) {
	t.atLeast(&t.tails, substitutes, singleTail)
	var previous uint64
	for i, leads := range t.atLeast(&t.marked, substitutes, classSingle) {
		tails := t.tails[i] &^ leads
		t.starts[i] |= leads
		t.ends[i] |= (tails<<1 | previous>>63) &^ tails
		previous = tails
	}
}

// markRuns marks the words that the formula at the top of this file gives.
func (t *wordTokenizer) markRuns(text []byte) {
	t.classify(&t.digits, text, t.rules.digits)
	t.classify(&t.underscores, text, t.rules.underscores)
	t.classify(&t.midLetters, text, t.rules.midLetters)
	t.classify(&t.midDigits, text, t.rules.midDigits)
	var lastLetters, lastDigits, lastInside, carry uint64
	for i := range len(text)/maskLen + 1 {
		letters, digits, underscores := t.letters[i], t.digits[i], t.underscores[i]
		inside := letters | digits | underscores |
			t.midLetters[i]&(letters<<1|lastLetters>>63)&(letters>>1|t.letters[i+1]<<63) |
			t.midDigits[i]&(digits<<1|lastDigits>>63)&(digits>>1|t.digits[i+1]<<63)
		follows := inside<<1 | lastInside>>63
		starts, ends := inside&^follows, follows&^inside
		t.starts[i] |= starts

		// Adding a run's start to its underscores carries to the first byte
		// that is not one. If that is the run's end, the run is no word.
		var reached uint64
		reached, carry = bits.Add64(underscores, starts&underscores, carry)
		t.ends[i] |= ends &^ reached
		for bare := ends & reached; bare != 0; bare &= bare - 1 {
			start := i*maskLen + bits.TrailingZeros64(bare)
			for start > 0 && text[start-1] == '_' {
				start--
			}
			t.starts.unset(start)
		}
		lastLetters, lastDigits, lastInside = letters, digits, inside
	}
}

// yieldMarked pairs the starts with the ends, a window at a time.
func (t *wordTokenizer) yieldMarked(used int, yield func([]kernel.Span) error) error {
	const step = windowLen / maskLen
	open := 0 // 1 while spans[0] has a start and awaits its end
	for i := 0; i < used; i += step {
		last, base := min(i+step, used), uint32(i*maskLen)
		starts := t.kernel.Positions(t.startList[:], t.starts[i:last], base)
		ends := t.kernel.Positions(t.endList[:], t.ends[i:last], base)
		if len(ends) < open {
			continue
		}
		if open == 1 {
			t.spans[0].End = ends[0]
		}
		closed := ends[open:]
		spans, paired := t.spans[open:][:len(closed)], starts[:len(closed)]
		for j, end := range closed {
			spans[j] = kernel.Span{Start: paired[j], End: end}
		}
		if err := yield(t.spans[:len(ends)]); err != nil {
			return err
		}
		if open = len(starts) - len(closed); open == 1 {
			t.spans[0].Start = starts[len(closed)]
		}
	}
	return nil
}

func (t *wordTokenizer) scanByLibrary(piece []byte, yield func([]kernel.Span) error) error {
	spans := t.spans[:0]
	for word := range segmentWords(piece) {
		if spans = append(spans, word); len(spans) == chunkLen {
			if err := yield(spans); err != nil {
				return err
			}
			spans = spans[:0]
		}
	}
	return yield(spans)
}
