package tokenize

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
)

// This file holds the grammars whose tokens are the runs between separators.
// They differ only in the masks that they give to a kernel.Scanner.

func spaceGrammar(k kernel.Kernel) grammar {
	return grammar{
		cut:          cutAfter(unicode.IsSpace),
		newTokenizer: func(*Mapper) tokenizer { return kernel.NewScanner(k, k.Spaces) },
	}
}

func delimiterGrammar(k kernel.Kernel, delimiters string) grammar {
	set := kernel.NewByteSet(delimiters + lineEnds)
	mark := func(masks []uint64, window []byte) { k.Classify(masks, window, set) }
	cut := cutAfter(func(r rune) bool { return strings.ContainsRune(delimiters, r) })
	for b := utf8.RuneSelf; b < len(cut.uncut); b++ {
		cut.uncut[b] = true
	}
	return grammar{cut: cut, newTokenizer: func(*Mapper) tokenizer { return kernel.NewScanner(k, mark) }}
}

// runGrammar separates UTF-8 at line ends and at any class of characters.
func runGrammar(k kernel.Kernel, isSeparator func(rune) bool) grammar {
	ascii := []byte(lineEnds)
	for r := range rune(utf8.RuneSelf) {
		if isSeparator(r) {
			ascii = append(ascii, byte(r))
		}
	}
	set, table := kernel.NewByteSet(string(ascii)), flagTable(isSeparator)
	return grammar{
		cut: cutAfter(func(r rune) bool { return byte(table.lookup(r)) == flagged }),
		newTokenizer: func(*Mapper) tokenizer {
			s := &separatorMarker{ascii: set, patcher: patcher{kernel: k, table: table}}
			return kernel.NewScanner(k, s.mark)
		},
	}
}

// A separatorMarker finds the ASCII separators of a window in the text, and the
// others among their substitutes.
type separatorMarker struct {
	ascii       *kernel.ByteSet
	patcher     patcher
	substitutes []byte
	wide        []uint64
}

func (s *separatorMarker) mark(masks []uint64, window []byte) {
	k := s.patcher.kernel
	if !k.Classify(masks, window, s.ascii) {
		return
	}
	s.substitutes, s.wide = append(s.substitutes[:0], window...), append(s.wide[:0], masks...)
	s.patcher.patch(s.substitutes, window)
	k.AtLeast(s.wide, s.substitutes, flagged)
	for i, wide := range s.wide {
		masks[i] |= wide
	}
}

// letterGrammar takes the runs of letters and marks that hold a letter.
func letterGrammar(k kernel.Kernel) grammar {
	runs, marks := runGrammar(k, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }), flagTable(unicode.IsMark)
	return grammar{cut: runs.cut, newTokenizer: func(m *Mapper) tokenizer {
		t := &letterTokenizer{runs: runs.newTokenizer(m), kernel: k, marks: marks}
		t.filter = t.dropMarks
		return t
	}}
}

type letterTokenizer struct {
	runs   tokenizer
	kernel kernel.Kernel
	marks  *runeTable
	masks  [pieceLen / maskLen]uint64
	filter func([]kernel.Span) error // t.dropMarks, bound once

	piece []byte
	yield func([]kernel.Span) error
}

func (t *letterTokenizer) Scan(piece []byte, yield func([]kernel.Span) error) error {
	if len(piece) <= pieceLen && isASCII(t.kernel, &t.masks, piece) {
		return t.runs.Scan(piece, yield)
	}
	t.piece, t.yield = piece, yield
	err := t.runs.Scan(piece, t.filter)
	t.piece = nil
	return err
}

func (t *letterTokenizer) dropMarks(spans []kernel.Span) error {
	const firstMarkLead = 0xcc
	isLetter := func(r rune) bool { return byte(t.marks.lookup(r)) != flagged }
	return t.yield(slices.DeleteFunc(spans, func(s kernel.Span) bool {
		return t.piece[s.Start] >= firstMarkLead && !bytes.ContainsFunc(spanned(t.piece, s), isLetter)
	}))
}
