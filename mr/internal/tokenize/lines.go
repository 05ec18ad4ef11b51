package tokenize

import (
	"example.com/wordcount/mr/internal/kernel"
)

var lineEndSet = kernel.NewByteSet(lineEnds)

// A lineTokenizer makes a token of each line, in a text of any length.
type lineTokenizer struct {
	kernel kernel.Kernel
	masks  [windowLen / maskLen]uint64
	ends   positions
	spans  []kernel.Span
}

// enoughLines is how many lines are worth passing on. A window holds few.
const enoughLines = 512

func newLineTokenizer(k kernel.Kernel) *lineTokenizer {
	return &lineTokenizer{kernel: k, spans: make([]kernel.Span, 0, enoughLines+windowLen)}
}

func (t *lineTokenizer) Scan(text []byte, yield func([]kernel.Span) error) error {
	lines, start := t.spans, uint32(0)
	for at := 0; at < len(text); at += windowLen {
		window := text[at:min(at+windowLen, len(text))]
		masks := masksFor(t.masks[:], len(window))
		t.kernel.Classify(masks, window, lineEndSet)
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
	if int(start) < len(text) {
		lines = append(lines, kernel.Span{Start: start, End: uint32(len(text))})
	}
	return yield(lines)
}
