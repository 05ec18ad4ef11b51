package tokenize

import (
	"example.com/wordcount/mr/internal/kernel"
)

func charGrammar(k kernel.Kernel) grammar {
	return grammar{
		cut:          cutAfter(func(rune) bool { return true }),
		newTokenizer: func(*Mapper) tokenizer { return &charTokenizer{kernel: k} },
	}
}

// A charTokenizer makes a token of each character but white space.
type charTokenizer struct {
	kernel        kernel.Kernel
	masks, spaces [windowLen / maskLen]uint64
	starts        positions
	spans         [windowLen]kernel.Span
}

// runeWidths is the width of a character, by the high half of its first byte.
var runeWidths = [16]uint32{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4}

func (t *charTokenizer) Scan(piece []byte, yield func([]kernel.Span) error) error {
	for at := 0; at < len(piece); {
		window := wholeRunes(piece[at:], windowLen)
		masks := masksFor(t.masks[:], len(window))
		markRuneStarts(t.kernel, masks, t.spaces[:], window)
		t.kernel.Spaces(t.spaces[:], window)
		for i := range masks {
			masks[i] &^= t.spaces[i]
		}
		masks[len(masks)-1] &= ^uint64(0) >> (len(masks)*maskLen - len(window))
		starts := t.kernel.Positions(t.starts[:], masks, uint32(at))
		spans := t.spans[:len(starts)]
		for i, start := range starts {
			spans[i] = kernel.Span{Start: start, End: start + runeWidths[piece[start]>>4]}
		}
		if err := yield(spans); err != nil {
			return err
		}
		at += len(window)
	}
	return nil
}
