package tokenize

import (
	"math/bits"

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

// A lineIndex tells which line of a piece a token is on, without a branch: it
// counts the line ends before it. A CRLF counts as two, which does no harm,
// since numbers are only compared.
type lineIndex struct {
	kernel kernel.Kernel
	ends   [pieceLen / maskLen]uint64
	before [pieceLen / maskLen]int64 // line ends before each mask
	// oneLine is set for an oversize piece, which has a line end only at its end.
	oneLine bool
}

// build indexes piece, and returns the number of its line ends.
func (x *lineIndex) build(piece []byte) (total int64) {
	if x.oneLine = len(piece) > pieceLen; x.oneLine {
		return int64(one(isLineEnd(piece[len(piece)-1])))
	}
	x.kernel.Classify(x.ends[:], piece, lineEndSet)
	for i, ends := range masksFor(x.ends[:], len(piece)) {
		x.before[i] = total
		total += int64(bits.OnesCount64(ends))
	}
	return total
}

// number sets the line of each token, given that of the start of the piece.
func (x *lineIndex) number(lines []int64, spans []kernel.Span, first int64) {
	if x.oneLine {
		fill(lines, first)
		return
	}
	lines = lines[:len(spans)]
	for i, s := range spans {
		mask := s.Start % pieceLen / maskLen
		lines[i] = first + x.before[mask] + int64(bits.OnesCount64(x.ends[mask]&(1<<(s.Start%maskLen)-1)))
	}
}

func fill(tags []int64, tag int64) {
	for i := range tags {
		tags[i] = tag
	}
}
