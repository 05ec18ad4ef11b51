package tokenize

import (
	"encoding/binary"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/lexicon"
)

// With a dictionary, the runs of the scripts that it serves are cut by it. In a
// copy of the piece they become line ends, and the word tokenizer finds the rest there.

func dictionaryGrammar(k kernel.Kernel, words *lexicon.Lexicon) grammar {
	others := wordGrammar(k)
	runs := flagTable(lexicon.InRun)
	runs.lookup(0) // takeKnown reads this entry for any short character
	inRun := func(r rune) bool { return byte(runs.lookup(r)) == flagged }
	cut := others.cut
	cut.within = func(a, b rune) bool { return inRun(a) != inRun(b) || !inRun(a) && others.cut.within(a, b) }
	return grammar{cut: cut, holdsUncut: true, newTokenizer: func(m *Mapper) tokenizer {
		t := &dictionaryTokenizer{
			mapper: m, kernel: k, inRun: runs, others: others.newTokenizer(m), cutter: lexicon.Cutter{Lexicon: words},
			rest: m.newBuffer(longRun), usual: newRunText(pieceLen),
		}
		t.merge = t.mergeWords
		return t
	}}
}

const longRun = "a long run of characters without punctuation"

type dictionaryTokenizer struct {
	mapper *Mapper
	kernel kernel.Kernel
	inRun  *runeTable
	others tokenizer
	cutter lexicon.Cutter
	merge  func([]kernel.Span) error // t.mergeWords, bound once

	fours, masks [windowLen / maskLen]uint64
	leads        positions
	rest         *buffer // the piece without its runs
	runs, usual  runText
	done         int // the characters of runs that have been yielded
	found        spanList
}

// A runText holds the runs of a piece as [lexicon.Cutter] takes them.
type runText struct {
	runes   []rune
	offsets []uint32 // in the piece; for the zero after a run, where that ends
	lengths []uint8
	n       int
}

// runeCost is the bytes that a runText has for each character.
const runeCost = 4 + 4 + 1

// mostRunes counts a character and a zero for every four bytes.
func mostRunes(size int) int { return size/2 + 3 + lexicon.Padding }

func newRunText(size int) runText {
	n := mostRunes(size)
	return runText{runes: make([]rune, n), offsets: make([]uint32, n), lengths: make([]uint8, n)}
}

func (t *dictionaryTokenizer) Scan(piece []byte, yield func([]kernel.Span) error) error {
	t.rest.bytes = t.rest.bytes[:0]
	if err := t.rest.append(piece); err != nil {
		return err
	}
	if t.runs = t.usual; len(piece) > pieceLen {
		lease, err := t.mapper.memory.Reserve(int64(mostRunes(len(piece)))*runeCost, longRun)
		if err != nil {
			return t.mapper.locate(err)
		}
		defer func() {
			t.runs = t.usual
			lease.Release()
		}()
		t.runs = newRunText(len(piece))
	}
	t.takeRuns(piece)
	t.cutter.Cut(t.runs.lengths, t.runs.runes[:t.runs.n+1+lexicon.Padding])
	t.done, t.found.yield = 0, yield
	err := t.others.Scan(t.rest.bytes, t.merge)
	t.addRunWords(uint32(len(piece)))
	return t.found.finish(err)
}

// takeRuns moves the runs of a piece from t.rest to t.runs. It visits only the
// characters of three or four bytes, as all those of runs are, and the one after each.
func (t *dictionaryTokenizer) takeRuns(piece []byte) {
	n, carry := 0, uint64(0)
	for at := 0; at < len(piece); at += windowLen {
		window := piece[at:min(at+windowLen, len(piece))]
		masks := masksFor(t.masks[:], len(window))
		t.kernel.AtLeast(masks, window, 0xe0)
		t.kernel.AtLeast(t.fours[:], window, 0xf0)
		for i, leads := range masks {
			threes, fours := leads&^t.fours[i], t.fours[i]
			masks[i], carry = leads|threes<<3|fours<<4|carry, threes>>(maskLen-3)|fours>>(maskLen-4)
		}
		offsets := t.kernel.Positions(t.leads[:], masks, uint32(at))
		runes := t.runs.runes[n:][:len(offsets)]
		n += copy(t.runs.offsets[n:], offsets)
		for i := 0; i < len(offsets); i++ {
			if i += t.inRun.takeKnown(runes[i:], offsets[i:], t.rest.bytes, piece); i == len(offsets) {
				break
			}
			r, size := utf8.DecodeRune(piece[offsets[i]:])
			if runes[i] = 0; byte(t.inRun.lookup(r)) == flagged {
				runes[i] = r
				copy(t.rest.bytes[offsets[i]:], "\n\n\n\n"[:size])
			}
		}
	}
	t.runs.n, t.runs.offsets[n] = n, uint32(len(piece))
	clear(t.runs.runes[n:][:1+lexicon.Padding])
}

// takeKnown does the work of takeRuns without a branch, up to the first character that
// is not already in the table, is of four bytes or is near the end, and returns its index.
func (t *runeTable) takeKnown(runes []rune, offsets []uint32, rest, piece []byte) int {
	runes, rest = runes[:len(offsets)], rest[:len(piece)]
	for i, offset := range offsets {
		at := int(offset)
		if at+utf8.UTFMax > len(piece) {
			return i
		}
		w := binary.LittleEndian.Uint32(piece[at : at+4 : at+4])
		r := threeByteRune(w) & uint32(-one(byte(w) >= 0xe0))
		entry := t.entries[r].Load()
		if entry == 0 || byte(w) >= 0xf0 {
			return i
		}
		taken := uint32(-one(byte(entry) == flagged))
		runes[i] = rune(r & taken)
		binary.LittleEndian.PutUint32(rest[at:at+4:at+4], w^(w^repeated('\n'))&taken&0xffffff)
	}
	return len(offsets)
}

func (t *dictionaryTokenizer) mergeWords(words []kernel.Span) error {
	for _, word := range words {
		t.addRunWords(word.Start)
		t.found.add(word)
	}
	return t.found.err
}

// addRunWords adds the words of runs that start before a place of the piece.
func (t *dictionaryTokenizer) addRunWords(before uint32) {
	runes, offsets, lengths, found := t.runs.runes[:t.runs.n], t.runs.offsets, t.runs.lengths, &t.found
	i, n := t.done, found.n
	for i < len(runes) && offsets[i] < before {
		next := i + int(lengths[i])
		found.spans[uint(n)%chunkLen] = kernel.Span{Start: offsets[i], End: offsets[next]}
		if n += one(runes[i] != 0); n == chunkLen {
			found.n, n = n, 0
			found.flush()
		}
		i = next
	}
	t.done, found.n = i, n
}
