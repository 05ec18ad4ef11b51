package tokenize

import "example.com/wordcount/mr/internal/kernel"

const startMarker, endMarker = "<s>", "</s>"

// A marker puts startMarker before the first token of each record, and endMarker
// after its last. A chunk has one text, so the tokens are copied to join them.
type marker struct {
	next stage
	text *buffer
	out  chunk

	isOpen     bool // a record awaits its endMarker
	tag, place int64
}

func newMarker(m *Mapper, next stage) *marker {
	k := &marker{next: next, text: m.newBuffer("a long token")}
	k.out = chunk{spans: make([]kernel.Span, 0, chunkLen), tags: make([]int64, 0, chunkLen)}
	if m.plan.config.Tokens.Phrases {
		k.out.places = make([]int64, 0, chunkLen)
	}
	return k
}

func (k *marker) put(c chunk) error {
	for i, s := range c.spans {
		if len(k.out.spans) > chunkLen-3 || len(k.text.bytes) > pieceLen {
			if err := k.flush(); err != nil {
				return err
			}
		}
		if err := k.text.reserve(len(endMarker+startMarker) + int(s.End-s.Start)); err != nil {
			return err
		}
		if c.tags[i] != k.tag {
			k.closeRecord()
		}
		if k.tag = c.tags[i]; c.places != nil {
			k.place = c.places[i]
		}
		if !k.isOpen {
			k.add([]byte(startMarker), k.place-1)
			k.isOpen = true
		}
		k.add(spanned(c.text, s), k.place)
	}
	return k.flush()
}

func (k *marker) reset() { k.isOpen, k.out = false, k.out.first(0) }

// finish ends the last record.
func (k *marker) finish() error {
	k.closeRecord()
	return k.flush()
}

func (k *marker) closeRecord() {
	if k.isOpen {
		k.add([]byte(endMarker), k.place+1)
		k.isOpen = false
	}
}

func (k *marker) add(token []byte, place int64) {
	start := len(k.text.bytes)
	k.text.bytes = append(k.text.bytes, token...)
	k.out.spans = append(k.out.spans, kernel.Span{Start: uint32(start), End: uint32(len(k.text.bytes))})
	if k.out.tags = append(k.out.tags, k.tag); k.out.places != nil {
		k.out.places = append(k.out.places, place)
	}
}

func (k *marker) flush() error {
	c := k.out
	c.text = k.text.padded()
	k.text.bytes, k.out = k.text.bytes[:0], k.out.first(0)
	return c.passOn(len(c.spans), k.next)
}
