package tokenize

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/tokens"
)

// A filter drops tokens in no pattern that a processor could predict, so these
// loops copy every token and advance by one or by none.

// newLengthFilter keeps tokens by their length in characters, where a byte that
// is not UTF-8 is one.
func newLengthFilter(k kernel.Kernel, o tokens.Options, next stage) stage {
	least, most := o.MinLength, o.MaxLength
	if most == 0 {
		most = math.MaxInt
	}
	masks := new([pieceLen / maskLen]uint64)
	return func(c chunk) error {
		text := spanned(c.text, c.extent())
		ascii := len(text) <= pieceLen && isASCII(k, masks, text)
		kept := 0
		for i, s := range c.spans {
			length := int(s.End - s.Start)
			// Counting is needed only if the bytes leave the answer open.
			if !ascii && length >= least && (length > most || length/utf8.UTFMax < least) {
				length = countRunes(c.text, s)
			}
			c.move(kept, i)
			kept += one(uint(length-least) <= uint(most-least))
		}
		return c.passOn(kept, next)
	}
}

func countRunes(text []byte, s kernel.Span) (n int) {
	const tops = 0x8080808080808080
	token := spanned(text, s)
	if len(token) <= 8 && firstBytes(text, s, 8)&tops == 0 {
		return len(token)
	}
	for ; len(token) > 0; n++ {
		_, size := utf8.DecodeRune(token)
		token = token[size:]
	}
	return n
}

// firstBytes returns up to n bytes of a token, at most eight, as a number.
func firstBytes(text []byte, s kernel.Span, n uint32) uint64 {
	var word uint64
	if rest := text[s.Start:]; len(rest) >= 8 {
		word = binary.LittleEndian.Uint64(rest)
	} else {
		for i, b := range rest {
			word |= uint64(b) << (8 * i)
		}
	}
	return word & (1<<(8*min(s.End-s.Start, n)) - 1)
}

// A stopSet holds stop words. A short word fits a slot together with its
// length, so that one compare decides. A slot that two words want, or a long
// one, is contested, and sends its tokens to the map.
type stopSet struct {
	slots []uint64
	shift int
	words map[string]struct{}
}

const (
	shortWord = 7
	// No print is an empty or a contested slot, since its top byte is from 1 to 9.
	contested = math.MaxUint64
)

func newStopSet(words []string) *stopSet {
	const slotsPerWord, mostBits = 64, 16
	size := min(bits.Len(uint(len(words)*slotsPerWord)), mostBits)
	s := &stopSet{slots: make([]uint64, 1<<size), shift: 64 - size, words: make(map[string]struct{}, len(words))}
	for _, word := range words {
		s.words[word] = struct{}{}
		key := wordPrint([]byte(word), kernel.Span{End: uint32(len(word))})
		if slot := s.slot(key); *slot == 0 && len(word) <= shortWord {
			*slot = key
		} else {
			*slot = contested
		}
	}
	return s
}

// wordPrint is all of a short token, and the start of a long one.
func wordPrint(text []byte, s kernel.Span) uint64 {
	return firstBytes(text, s, shortWord) | uint64(min(s.End-s.Start, shortWord+1)+1)<<(8*shortWord)
}

func (s *stopSet) slot(key uint64) *uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return &s.slots[key*goldenRatio>>(s.shift&63)]
}

func (s *stopSet) filter(next stage) stage {
	return func(c chunk) error {
		kept := 0
		for i, span := range c.spans {
			key := wordPrint(c.text, span)
			slot := *s.slot(key)
			stops := slot == key
			if slot == contested {
				_, stops = s.words[string(spanned(c.text, span))]
			}
			c.move(kept, i)
			kept += one(!stops)
		}
		return c.passOn(kept, next)
	}
}
