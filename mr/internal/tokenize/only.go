package tokenize

import "example.com/wordcount/mr/internal/kernel"

// A Selector appends to dst the indexes of the spans whose keys are to be
// counted, in order. It must be safe for concurrent use.
type Selector func(dst []uint16, text []byte, spans []kernel.Span) []uint16

// filter drops the other keys. It comes before doc-freq, which then need not remember them.
func (selected Selector) filter(next stage) stage {
	indexes := make([]uint16, 0, chunkLen)
	return func(c chunk) error {
		kept := selected(indexes, c.text, c.spans)
		for n, i := range kept {
			if c.spans[n] = c.spans[i]; len(c.tags) > 0 {
				c.tags[n] = c.tags[i]
			}
		}
		return c.passOn(len(kept), next)
	}
}
