package tokenize

import (
	"example.com/wordcount/mr/internal/kernel"
)

var lineEndSet = kernel.NewByteSet(lineEnds)

// A cellTokenizer makes a token of what precedes each separator or line end, even
// if that is empty, in a text of any length.
type cellTokenizer struct {
	kernel     kernel.Kernel
	separators *kernel.ByteSet // the line ends among them
	masks      [windowLen / maskLen]uint64
	ends       positions
	spans      []kernel.Span
}

// enoughLines is how many lines are worth passing on. A window holds few.
const enoughLines = 512

func newCellTokenizer(k kernel.Kernel, separators *kernel.ByteSet) *cellTokenizer {
	return &cellTokenizer{kernel: k, separators: separators, spans: make([]kernel.Span, 0, enoughLines+windowLen)}
}

func newLineTokenizer(k kernel.Kernel) *cellTokenizer { return newCellTokenizer(k, lineEndSet) }

func (t *cellTokenizer) Scan(text []byte, yield func([]kernel.Span) error) error {
	lines, start := t.spans, uint32(0)
	for at := 0; at < len(text); at += windowLen {
		window := text[at:min(at+windowLen, len(text))]
		masks := masksFor(t.masks[:], len(window))
		t.kernel.Classify(masks, window, t.separators)
		for _, end := range t.kernel.Positions(t.ends[:], masks, uint32(at)) {
			if end > start || end == 0 || text[end] != '\n' || text[end-1] != '\r' {
				lines = append(lines, kernel.Span{Start: start, End: end})
			}
			start = end + 1
		}
		if len(lines) >= enoughLines {
			if err := yield(lines); err != nil {
				return err
			}
			lines = lines[:0]
		}
	}
	if len(text) > 0 && !isLineEnd(text[len(text)-1]) {
		lines = append(lines, kernel.Span{Start: start, End: uint32(len(text))})
	}
	return yield(lines)
}

// wholeGrammar makes one token of a text, so it has no cuts.
func wholeGrammar() grammar {
	cut := cutter{spansLines: true, within: func(_, _ rune) bool { return false }, uncut: new([256]bool)}
	for b := range cut.uncut {
		cut.uncut[b] = true
	}
	return grammar{cut: cut, newTokenizer: func(*Mapper) tokenizer { return new(wholeTokenizer) }}
}

type wholeTokenizer [1]kernel.Span

func (t *wholeTokenizer) Scan(text []byte, yield func([]kernel.Span) error) error {
	t[0] = kernel.Span{End: uint32(len(text))}
	return yield(t[:])
}
