package tokenize

import (
	"bytes"
	"iter"
	"unicode"

	"github.com/clipperhouse/uax29/v2/words"

	"example.com/wordcount/mr/internal/kernel"
)

// A wordClass is as much of a character's Word_Break property as the mask
// logic tells apart. It is also the first byte of the character's substitute, so
// a class that ASCII has is named by one of its members.
type wordClass byte

const (
	classLetter    wordClass = 'a'
	classDigit     wordClass = '0'
	classConnector wordClass = '_' // the underscore alone
	classSpace     wordClass = ' '
	classOther     wordClass = '!' // joins nothing, and is no word

	// A single is a letter that is a word by itself, such as an ideograph.
	singleTail            = 0xf8 // fills its substitute after the first byte
	classSingle wordClass = 0xf9

	// A mid is punctuation that stays inside a word between two of a kind.
	classQuote     wordClass = 0xfa // between Hebrew letters, which are hard
	classMidLetter wordClass = 0xfb
	classMidDigit  wordClass = 0xfc
	classMidBoth   wordClass = 0xfd

	// Hard characters are left to the library: marks, format characters,
	// Hebrew, katakana, flags, and whatever joins words without being a letter.
	classHard wordClass = flagged
)

// classify finds the class of r by asking the library how it segments r beside
// known characters. The library exports no properties, and a second copy of
// them would drift from its version of Unicode.
func classify(r rune) wordClass {
	c := string(r)
	whole := func(text string) bool { return words.FromString(text).First() == text }
	pick := func(holds bool, yes, no wordClass) wordClass {
		if holds {
			return yes
		}
		return no
	}
	switch {
	case r == '_':
		return classConnector
	case whole("!"+c) || whole(c+"'") || whole("ア"+c):
		return classHard
	case whole("a" + c):
		return pick(isWordRune(r), pick(whole("a:"+c), classLetter, classDigit), classHard)
	case whole("a" + c + "a"):
		return pick(whole("1"+c+"1"), classMidBoth, classMidLetter)
	case whole("1" + c + "1"):
		return classMidDigit
	case whole("א" + c + "א"):
		return classQuote
	case whole(c + c):
		return pick(whole(" "+c), classSpace, classHard)
	}
	return pick(isWordRune(r), classSingle, classOther)
}

func newClassTable() *runeTable {
	return &runeTable{substitute: func(r rune) uint32 {
		switch class := classify(r); {
		case class == classSingle:
			return repeated(singleTail)<<8 | uint32(class)
		case class.isMid():
			return repeated(byte(classOther))<<8 | uint32(class)
		default:
			return repeated(byte(class))
		}
	}}
}

func (c wordClass) isMid() bool { return classQuote <= c && c <= classMidBoth }

// standsAlone reports whether c joins nothing but a hard character or, for a
// space, another space.
func (c wordClass) standsAlone() bool {
	return c == classOther || c == classSingle || c == classSpace
}

// holds reports whether the mid c stays inside a word between two of class side.
func (c wordClass) holds(side wordClass) bool {
	return side == classLetter && (c == classMidLetter || c == classMidBoth) ||
		side == classDigit && (c == classMidDigit || c == classMidBoth)
}

// alwaysBreaks reports whether a segment ends between two characters, whatever
// is around them.
func alwaysBreaks(classes *runeTable, before, after rune) bool {
	const joiner = '\u200d' // holds on to a pictograph
	a, b := wordClass(classes.lookup(before)), wordClass(classes.lookup(after))
	switch {
	case before == joiner || b == classHard || a == classSpace && b == classSpace:
		return false
	case a.standsAlone() || b.standsAlone():
		return true
	case a.isMid():
		return !a.holds(b)
	}
	return b.isMid() && a != classHard && !b.holds(a)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// segmentWords yields the words of text as the library finds them.
func segmentWords(text []byte) iter.Seq[kernel.Span] {
	return func(yield func(kernel.Span) bool) {
		for at := 0; at < len(text); {
			n, segment, _ := words.SplitFunc(text[at:], true) // it cannot fail at the end of input
			if bytes.ContainsFunc(segment, isWordRune) && !yield(kernel.Span{Start: uint32(at), End: uint32(at + n)}) {
				return
			}
			at += n
		}
	}
}
