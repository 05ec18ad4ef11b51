package kernel

import (
	"encoding/binary"
	"unicode/utf8"
)

//go:generate go -C gen run ./bytewise -out ../bytewise_amd64.s -stubs ../bytewise_stubs_amd64.go -pkg kernel

// The portable loops treat a word as eight lanes of a byte.
const (
	laneOnes = 0x0101010101010101
	laneTops = 0x80 * laneOnes
)

// PositionsSlack is how far past its result [Kernel.Positions] may write.
const PositionsSlack = blockLen

// AtLeast is [Kernel.Classify] for the bytes from floor up, which must not be ASCII.
func (k Kernel) AtLeast(masks []uint64, text []byte, floor byte) {
	whole := len(text) / blockLen
	if whole > 0 {
		k.atLeast(masks[:whole], text, floor-utf8.RuneSelf)
	}
	if rest := text[whole*blockLen:]; len(rest) > 0 {
		var block [blockLen]byte
		copy(block[:], rest)
		k.atLeast(masks[whole:whole+1], block[:], floor-utf8.RuneSelf)
	}
}

// LowerASCII copies text to dst with its ASCII capitals lowered, and reports
// whether it holds a byte outside ASCII.
func (k Kernel) LowerASCII(dst, text []byte) (nonASCII bool) {
	dst = dst[:len(text)]
	whole := len(text) / blockLen * blockLen
	if whole > 0 {
		nonASCII = k.lowerASCII(dst, text[:whole])
	}
	if rest := text[whole:]; len(rest) > 0 {
		var block [blockLen]byte
		copy(block[:], rest)
		nonASCII = k.lowerASCII(block[:], block[:]) || nonASCII
		copy(dst[whole:], block[:])
	}
	return nonASCII
}

// Positions returns base plus the index of each set bit, in a prefix of dst,
// which needs room for every bit and [PositionsSlack] more. It overwrites masks.
func (k Kernel) Positions(dst []uint32, masks []uint64, base uint32) []uint32 {
	if len(masks) == 0 {
		return dst[:0]
	}
	// The running parity of the bits has an edge at each of them.
	var parity uint64
	for i, m := range masks {
		m ^= m << 1
		m ^= m << 2
		m ^= m << 4
		m ^= m << 8
		m ^= m << 16
		m ^= m << 32
		masks[i] = m ^ parity
		parity ^= uint64(int64(m) >> (blockLen - 1))
	}
	return dst[:k.edges(dst[:len(masks)*blockLen+PositionsSlack], masks, base, 0)]
}

func atLeastPortable(masks []uint64, text []byte, excess byte) {
	const gather = 0x0002040810204081 // moves the top bits of all lanes into the last
	rise := uint64(utf8.RuneSelf-excess) * laneOnes
	for i := range masks {
		var mask uint64
		block := (*[blockLen]byte)(text[i*blockLen:])
		for j := 0; j < blockLen; j += 8 {
			w := binary.LittleEndian.Uint64(block[j:])
			mask |= (w&^laneTops + rise) & w & laneTops * gather >> 56 << j
		}
		masks[i] = mask
	}
}

func lowerASCIIPortable(dst, text []byte) bool {
	var seen uint64
	for i := 0; i < len(text); i += 8 {
		w := binary.LittleEndian.Uint64(text[i:])
		seen |= w
		low := w &^ laneTops
		capitals := (low + (0x80-'A')*laneOnes) &^ (low + (0x7f-'Z')*laneOnes) &^ w & laneTops
		binary.LittleEndian.PutUint64(dst[i:], w|capitals>>2)
	}
	return seen&laneTops != 0
}
