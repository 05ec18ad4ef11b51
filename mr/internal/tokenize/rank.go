package tokenize

import (
	"math/bits"

	"example.com/wordcount/mr/internal/kernel"
)

// A rankIndex counts, without a branch, the marked bytes of a piece before any place in it.
type rankIndex struct {
	// Twice what a piece needs covers its end, and lets a remainder stand for a bounds check.
	masks  [2 * pieceLen / maskLen]uint64
	before [2 * pieceLen / maskLen]int32
}

// build prepares the index once the masks of n bytes are set.
func (x *rankIndex) build(n int) {
	total := 0
	for i, mask := range x.masks[:n/maskLen+1] {
		x.before[i] = int32(total)
		total += bits.OnesCount64(mask)
	}
}

func (x *rankIndex) rank(at uint32) int {
	i := at % (2 * pieceLen) / maskLen
	return int(x.before[i]) + bits.OnesCount64(x.masks[i]&(1<<(at%maskLen)-1))
}

// A lineIndex tells which line of a piece a token is on by the line ends before
// it. A CRLF counts as two, which does no harm, since numbers are only compared.
type lineIndex struct {
	kernel kernel.Kernel
	ends   rankIndex
	// oneLine is set for an oversize piece, which has a line end only at its end.
	oneLine bool
}

// build indexes piece, and returns the number of its line ends.
func (x *lineIndex) build(piece []byte) int64 {
	if x.oneLine = len(piece) > pieceLen; x.oneLine {
		return int64(one(isLineEnd(piece[len(piece)-1])))
	}
	x.kernel.Classify(x.ends.masks[:], piece, lineEndSet)
	x.ends.build(len(piece))
	return int64(x.ends.rank(uint32(len(piece))))
}

// number sets the line of each token, given that of the start of the piece.
func (x *lineIndex) number(lines []int64, spans []kernel.Span, first int64) {
	if x.oneLine {
		fill(lines, first)
		return
	}
	lines = lines[:len(spans)]
	for i, s := range spans {
		lines[i] = first + int64(x.ends.rank(s.Start))
	}
}

func fill(tags []int64, tag int64) {
	for i := range tags {
		tags[i] = tag
	}
}
