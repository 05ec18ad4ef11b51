package kernel

// Unicode white space outside ASCII is seven patterns of two or three bytes.
// Each pattern owns one bit in six tables, one table for each nibble of each
// byte, and matches where all six agree. A lead byte never continues another
// character, so a match is a character even amid invalid UTF-8.

// patterns[i] holds the tables for the low and the high nibble of byte i.
type patterns [3][2][16]byte

const (
	// twoBytePatterns are the bits of the patterns that ignore the third byte.
	twoBytePatterns = 0b11
	// lookahead is how far the patterns read past the byte that they start at.
	lookahead = 2
)

var (
	asciiSpaces = NewByteSet(" \t\n\v\f\r")
	wideSpaces  = newPatterns([][3]string{
		{"\xc2", "\x85"},
		{"\xc2", "\xa0"},
		{"\xe1", "\x9a", "\x80"},
		{"\xe2", "\x80", "\x80\x81\x82\x83\x84\x85\x86\x87\x88\x89\x8a"},
		{"\xe2", "\x80", "\xa8\xa9\xaf"},
		{"\xe2", "\x81", "\x9f"},
		{"\xe3", "\x80", "\x80"},
	})
)

// newPatterns takes the choices for each byte of each pattern; none means any.
func newPatterns(list [][3]string) *patterns {
	p := new(patterns)
	for bit, pattern := range list {
		for i, choices := range pattern {
			for _, b := range []byte(choices) {
				p[i][0][b&15] |= 1 << bit
				p[i][1][b>>4] |= 1 << bit
			}
			for nibble := 0; choices == "" && nibble < 16; nibble++ {
				p[i][0][nibble] |= 1 << bit
				p[i][1][nibble] |= 1 << bit
			}
		}
	}
	return p
}

// Spaces is [Kernel.Classify] for every byte of Unicode white space.
func (k Kernel) Spaces(masks []uint64, text []byte) {
	if !k.Classify(masks, text, asciiSpaces) {
		return
	}
	var carry uint64
	whole := max(len(text)-lookahead, 0) / blockLen
	if whole > 0 {
		carry = k.markPatterns(masks[:whole], text, wideSpaces)
	}
	var tail [2*blockLen + lookahead]byte
	n := copy(tail[:], text[whole*blockLen:])
	masks[whole] |= carry
	k.markPatterns(masks[whole:whole+(n+blockLen-1)/blockLen], tail[:], wideSpaces)
}

// markPatternsPortable adds the bytes of each match to masks, and returns the
// bits that fall into the next mask.
func markPatternsPortable(masks []uint64, text []byte, p *patterns) (carry uint64) {
	for i := range masks {
		block := (*[blockLen + lookahead]byte)(text[i*blockLen:])
		mask := carry
		carry = 0
		for j := range blockLen {
			match := p[0][0][block[j]&15] & p[0][1][block[j]>>4]
			if match == 0 {
				continue
			}
			match &= p[1][0][block[j+1]&15] & p[1][1][block[j+1]>>4] & p[2][0][block[j+2]&15] & p[2][1][block[j+2]>>4]
			var run uint64
			if match&twoBytePatterns != 0 {
				run = 0b11
			} else if match != 0 {
				run = 0b111
			}
			mask |= run << j
			carry |= run >> (blockLen - j)
		}
		masks[i] |= mask
	}
	return carry
}
