package kernel

import "unicode/utf8"

// blockLen is the number of bytes that one mask describes.
const blockLen = 64

// ByteSet is a set of ASCII bytes.
type ByteSet struct {
	rows   [16]byte  // bit h of rows[l] stands for the byte h<<4 | l, for a vector shuffle
	member [256]byte // 1 for a member, for the portable loop
}

// NewByteSet returns the set of the bytes in ascii, which must all be ASCII.
func NewByteSet(ascii string) *ByteSet {
	set := new(ByteSet)
	for _, b := range []byte(ascii) {
		if b >= utf8.RuneSelf {
			panic("kernel: ByteSet holds only ASCII")
		}
		set.rows[b&15] |= 1 << (b >> 4)
		set.member[b] = 1
	}
	return set
}

// Classify sets bit i of masks if text[i] is in the set and clears it if not,
// up to the end of the last mask that text reaches. It reports whether text
// holds a byte outside ASCII.
func (k Kernel) Classify(masks []uint64, text []byte, set *ByteSet) (nonASCII bool) {
	whole := len(text) / blockLen
	if whole > 0 {
		nonASCII = k.classify(masks[:whole], text, set)
	}
	if rest := text[whole*blockLen:]; len(rest) > 0 {
		var block [blockLen]byte
		copy(block[:], rest)
		nonASCII = k.classify(masks[whole:whole+1], block[:], set) || nonASCII
		masks[whole] &= 1<<len(rest) - 1
	}
	return nonASCII
}

func classifyPortable(masks []uint64, text []byte, set *ByteSet) bool {
	var seen byte
	m := &set.member
	for i := range masks {
		var mask uint64
		block := (*[blockLen]byte)(text[i*blockLen:])
		for j := 0; j < blockLen; j += 8 {
			b := (*[8]byte)(block[j:])
			seen |= b[0] | b[1] | b[2] | b[3] | b[4] | b[5] | b[6] | b[7]
			mask |= uint64(m[b[0]]|m[b[1]]<<1|m[b[2]]<<2|m[b[3]]<<3|m[b[4]]<<4|m[b[5]]<<5|m[b[6]]<<6|m[b[7]]<<7) << j
		}
		masks[i] = mask
	}
	return seen >= utf8.RuneSelf
}
