package tokenize

import (
	"bytes"
	"math/bits"

	"example.com/wordcount/mr/tokens"
)

// gptMasks finds where the matches of a GPT pattern start.
//
// In all three patterns a match is mostly a run of letters, of numbers, of white
// space or of other characters, so the starts are the starts of runs, moved by a
// leading space or sign. That is shifts and ANDs. What a match takes from the
// next run, such as the 's of a contraction, is rare enough to find one at a
// time. It is taken out of its class first, so that it starts nothing, and what
// follows it starts a run.
type gptMasks struct {
	kind tokens.Kind
	text []byte

	letters, numbers, blanks, lineEnds, others bitset // every byte is in one, at first
	spaces, quotes                             bitset // U+0020 and U+0027
	upper, caseless, marks                     bitset // of the letters, for o200k
	tails                                      bitset // the bytes of a character after its first
	starts                                     bitset
}

const gptSets = 12

func newGPTMasks(kind tokens.Kind, text []byte, masks []uint64) gptMasks {
	clear(masks)
	size := len(masks) / gptSets
	set := func(i int) bitset { return masks[i*size : (i+1)*size] }
	return gptMasks{kind, text, set(0), set(1), set(2), set(3), set(4), set(5), set(6), set(7), set(8), set(9), set(10), set(11)}
}

// count is the number of masks that describe the text.
func (m *gptMasks) count() int { return len(m.starts) - 1 }

func (m *gptMasks) markStarts() {
	if m.kind != tokens.GPT2 {
		m.extendPunctuation()
	}
	m.takeContractions()
	m.markRuns()
	if m.kind != tokens.GPT2 {
		m.markIndents()
		m.markThousands()
	}
	if m.kind == tokens.O200K {
		m.markCapitals()
	}
}

// runeStart returns where the character that holds a byte starts.
func (m *gptMasks) runeStart(at int) int {
	for m.tails.has(at) {
		at--
	}
	return at
}

// opensMatch reports whether the punctuation that starts at a place is not joined to what is before it.
func (m *gptMasks) opensMatch(at int) bool { return !m.others.has(at-1) && !m.spaces.has(at-1) }

// extendPunctuation gives a run of punctuation the line ends after it. In o200k it
// takes slashes among those too, and marks, unless it is one sign that leads them as a word.
func (m *gptMasks) extendPunctuation() {
	end := 0
	for i := range m.count() {
		for at := range places(i, m.others[i]&(m.lineEnds.ahead(i)|m.marks.ahead(i))) {
			if at < end || m.marks.has(at+1) && m.opensMatch(m.runeStart(at)) {
				continue
			}
			for end = at + 1; m.others.has(end) || m.marks.has(end); end++ {
				m.others.set(end)
				m.letters.unset(end)
			}
			for ; m.lineEnds.has(end) || m.kind == tokens.O200K && m.others.has(end) && m.text[end] == '/'; end++ {
				m.lineEnds.unset(end)
				m.others.unset(end)
			}
		}
	}
}

// takeContractions finds 's, 'll and the like. In o200k one ends the word before
// it, and elsewhere it is a match of its own.
func (m *gptMasks) takeContractions() {
	for i := range m.count() {
		for at := range places(i, m.quotes[i]&m.letters.ahead(i)) {
			n := contractionLen(m.text[at+1:], m.kind != tokens.GPT2)
			switch {
			case n == 0:
				continue
			case m.kind != tokens.O200K && m.opensMatch(at):
				m.starts.set(at)
			case m.kind != tokens.O200K || !m.letters.has(at-1):
				continue
			}
			m.others.unset(at)
			for ; n > 0; n-- {
				m.letters.unset(at + n)
			}
		}
	}
}

// contractionLen returns the length of the contraction that follows an apostrophe, or 0.
func contractionLen(text []byte, ignoreCase bool) int {
	const longS = "ſ" // folds to s
	var pair [2]byte
	copy(pair[:], text)
	if ignoreCase {
		if bytes.HasPrefix(text, []byte(longS)) {
			return len(longS)
		}
		pair[0], pair[1] = pair[0]|0x20, pair[1]|0x20
	}
	switch string(pair[:]) {
	case "ll", "ve", "re":
		return 2
	}
	return one(pair[0] == 's' || pair[0] == 'd' || pair[0] == 'm' || pair[0] == 't')
}

// markRuns marks the start of each run that no character leads, and the last blank
// before a run, which leads it or stands alone.
func (m *gptMasks) markRuns() {
	var lastSigns, carry uint64
	for i := range m.count() {
		afterSpace, afterBlank := m.spaces.behind(i), m.blanks.behind(i)
		letters, numbers, signs := m.letters.runStarts(i), m.numbers.runStarts(i), m.others.runStarts(i)&^afterSpace
		if m.kind == tokens.GPT2 {
			letters, numbers = letters&^afterSpace, numbers&^afterSpace
		} else {
			// Any blank, or a single sign, leads letters. Adding carries a bit past the tail of its character.
			var afterSign uint64
			afterSign, carry = bits.Add64(signs<<1|lastSigns>>(maskLen-1), m.tails[i], carry)
			letters &^= afterSign | afterBlank
			lastSigns = signs
		}
		white := (m.blanks[i] | m.lineEnds[i]) &^ (afterBlank | m.lineEnds.behind(i))
		lastBlanks := m.blanks[i] &^ (m.blanks.ahead(i) | m.lineEnds.ahead(i))
		if last := len(m.text) - 1; i == last/maskLen {
			lastBlanks &^= 1 << (last % maskLen)
		}
		m.starts[i] |= letters | numbers | signs | white | lastBlanks&^m.tails[i]
		for at := range places(i, lastBlanks&m.tails[i]) {
			m.starts.set(m.runeStart(at))
		}
	}
}

// markIndents divides white space after its last line end. cl100k keeps it whole at the end of the text.
func (m *gptMasks) markIndents() {
	for i := range m.count() {
		for at := range places(i, m.blanks[i]&m.lineEnds.behind(i)) {
			if end := m.blanks.runEnd(at); !m.lineEnds.has(end) && (end < len(m.text) || m.kind == tokens.O200K) {
				m.starts.set(at)
			}
		}
	}
}

// markThousands divides numbers after every third character.
func (m *gptMasks) markThousands() {
	for i := range m.count() {
		fourth := m.numbers[i]>>3 | m.numbers[i+1]<<(maskLen-3)
		for at := range places(i, m.numbers.runStarts(i)&fourth) {
			for n, end := 0, m.numbers.runEnd(at); at < end; n, at = n+1, at+int(runeWidths[m.text[at]>>4]) {
				if n%3 == 0 {
					m.starts.set(at)
				}
			}
		}
	}
}

// markCapitals divides letters before a capital that comes after lower case, with
// only caseless letters between, and before the capitals that end a word after a caseless one.
func (m *gptMasks) markCapitals() {
	var carry uint64
	for i := range m.count() {
		m.upper[i] &= m.letters[i]
		m.caseless[i] &= m.letters[i]
		notUpper := m.letters[i] &^ m.upper[i]
		var reached uint64
		reached, carry = bits.Add64(notUpper, notUpper&^m.caseless[i], carry)
		m.starts[i] |= reached & m.upper[i]
	}
	for i := range m.count() {
		for at := range places(i, m.upper[i]&m.caseless.behind(i)) {
			if !m.letters.has(m.upper.runEnd(at)) {
				m.starts.set(at)
			}
		}
	}
}
