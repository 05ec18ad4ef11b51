package kernel

import (
	"encoding/binary"
	"unicode/utf8"
)

// blockLen is the number of bytes that one mask describes.
const blockLen = 64

// ByteSet is a set of ASCII bytes.
type ByteSet struct {
	rows [16]byte       // bit h of rows[l] stands for the byte h<<4 | l, for a vector shuffle
	bits [8][256]uint32 // bits[i][b] is 1<<i for a member, for the portable loop
}

// NewByteSet returns the set of the bytes in ascii, which must all be ASCII.
func NewByteSet(ascii string) *ByteSet {
	set := new(ByteSet)
	for _, b := range []byte(ascii) {
		if b >= utf8.RuneSelf {
			panic("kernel: ByteSet holds only ASCII")
		}
		set.rows[b&15] |= 1 << (b >> 4)
		for i := range set.bits {
			set.bits[i][b] = 1 << i
		}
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
	var seen uint64
	t := &set.bits
	for i := range masks {
		block, mask := (*[blockLen]byte)(text[i*blockLen:]), uint64(0)
		for j := blockLen - 8; j >= 0; j -= 8 {
			b := (*[8]byte)(block[j:])
			mask = mask<<8 | uint64(t[0][b[0]]|t[1][b[1]]|t[2][b[2]]|t[3][b[3]]|t[4][b[4]]|t[5][b[5]]|t[6][b[6]]|t[7][b[7]])
			seen |= binary.LittleEndian.Uint64(b[:])
		}
		masks[i] = mask
	}
	return seen&0x8080808080808080 != 0
}
