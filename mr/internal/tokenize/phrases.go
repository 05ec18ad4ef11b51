package tokenize

import (
	"bytes"

	"example.com/wordcount/mr/internal/kernel"
)

// A placer numbers tokens so that two have successive places only if nothing but
// white space is between them. A token that a filter drops leaves a gap by itself.
type placer struct {
	last   int64  // place of the last token, or of the punctuation after it
	end    uint32 // of the last token in the current piece
	places [chunkLen]int64
}

func (p *placer) number(piece []byte, spans []kernel.Span) []int64 {
	places := p.places[:len(spans)]
	for i, s := range spans {
		p.pass(piece[p.end:s.Start])
		p.last++
		places[i], p.end = p.last, s.End
	}
	return places
}

func (p *placer) endPiece(piece []byte) {
	p.pass(piece[p.end:])
	p.end = 0
}

// pass takes a place for what lies between tokens, unless it is white space.
func (p *placer) pass(gap []byte) {
	if (len(gap) != 1 || gap[0] != ' ') && len(bytes.TrimSpace(gap)) > 0 {
		p.last++
	}
}
