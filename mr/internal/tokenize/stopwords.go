package tokenize

import (
	"math"
	"math/bits"

	"example.com/wordcount/mr/internal/kernel"
)

// A stopSet holds stop words. A short word fits a slot together with its
// length, so that one compare decides. A slot that two words want, or a long
// one, is marked as collided, and sends its tokens to the map.
type stopSet struct {
	slots []uint64
	shift uint
	words map[string]bool
}

const (
	shortWord = wordLen - 1
	// collided is no stamp, and neither is 0, since the top byte of one is from 1 to 9.
	collided = math.MaxUint64
	// goldenRatio spreads the bits of a word over the top of the product.
	goldenRatio = 0x9e3779b97f4a7c15
)

func newStopSet(words []string) *stopSet {
	const slotsPerWord, mostBits = 64, 16
	size := uint(min(bits.Len(uint(len(words)*slotsPerWord)), mostBits))
	s := &stopSet{slots: make([]uint64, 1<<size), shift: 64 - size, words: make(map[string]bool, len(words))}
	for _, word := range words {
		s.words[word] = true
		var head [wordLen]byte
		copy(head[:], word)
		length := uint32(len(word))
		key := stamp(wordAt(head[:], 0, min(length, shortWord)), length)
		if slot := s.slot(key); *slot == 0 && length <= shortWord {
			*slot = key
		} else {
			*slot = collided
		}
	}
	return s
}

// stamp joins the first bytes of a word to its length, which names a short word exactly.
func stamp(head uint64, length uint32) uint64 {
	return head | uint64(min(length, shortWord+1)+1)<<(8*shortWord)
}

func (s *stopSet) slot(key uint64) *uint64 { return &s.slots[key*goldenRatio>>(s.shift%64)] }

func (s *stopSet) filter(next stage) stage {
	selection := new(selection)
	return func(c chunk) error {
		for _, i := range s.classify(selection, c.text, c.spans) {
			selection.keep[i] = uint8(one(!s.words[string(spanned(c.text, c.spans[i]))]))
		}
		return selection.passOn(c, next)
	}
}

func (s *stopSet) classify(selection *selection, text []byte, spans []kernel.Span) (unsure []uint16) {
	n := 0
	for i, span := range spans {
		length := span.End - span.Start
		key := stamp(wordAt(text, span.Start, min(length, shortWord)), length)
		slot := *s.slot(key)
		n = selection.classify(i, slot != key, n, slot == collided)
	}
	return selection.unsure[:n]
}
