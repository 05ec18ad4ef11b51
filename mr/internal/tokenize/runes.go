package tokenize

import (
	"encoding/binary"
	"sync/atomic"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
)

const (
	// maskLen is the number of bytes that a mask describes.
	maskLen = 64
	// windowLen is how much text is turned into positions at once.
	windowLen = 4096
	// flagged is no byte of UTF-8, so a runeTable can mark characters with it.
	flagged   = 0xff
	unflagged = '.'
	// firstLead is the least byte that starts a character outside ASCII.
	firstLead = 0xc0
)

// masksFor returns the masks that describe n bytes.
func masksFor(masks []uint64, n int) []uint64 { return masks[:(n+maskLen-1)/maskLen] }

// positions has room for the set bits of a window.
type positions [windowLen + kernel.PositionsSlack]uint32

// A runeTable gives each character a substitute of the same width in bytes, such
// as its lower case or the name of its class. Offsets in a text of substitutes
// are offsets in the text, so vector loops made for ASCII can work on either.
//
// An entry is worked out when it is first needed, since a text uses few
// characters and a short job must start at once. Workers that race to do so
// store the same value.
type runeTable struct {
	// substitute returns bytes in little-endian order, the first of them not zero.
	substitute func(rune) uint32
	entries    [2 << 16]atomic.Uint32 // the two planes that are in common use
}

func (t *runeTable) lookup(r rune) uint32 {
	if int(r) >= len(t.entries) {
		return t.substitute(r)
	}
	entry := t.entries[r].Load()
	if entry == 0 {
		entry = t.substitute(r)
		t.entries[r].Store(entry)
	}
	return entry
}

// repeated is the substitute made of b alone.
func repeated(b byte) uint32 { return uint32(b) * 0x01010101 }

// encoded is the substitute that spells r.
func encoded(r rune) uint32 {
	var b [utf8.UTFMax]byte
	utf8.EncodeRune(b[:], r)
	return binary.LittleEndian.Uint32(b[:])
}

// flagTable returns a table that marks the characters chosen, and only them, as flagged.
func flagTable(chosen func(rune) bool) *runeTable {
	return &runeTable{substitute: func(r rune) uint32 {
		if chosen(r) {
			return repeated(flagged)
		}
		return repeated(unflagged)
	}}
}

// A patcher writes substitutes for one worker.
type patcher struct {
	kernel kernel.Kernel
	table  *runeTable
	masks  [windowLen / maskLen]uint64
	leads  positions
}

// patch writes to dst the substitute of each character of text that is not ASCII,
// and leaves the rest of dst alone. The text must be UTF-8.
func (p *patcher) patch(dst, text []byte) {
	for at := 0; at < len(text); at += windowLen {
		window := text[at:min(at+windowLen, len(text))]
		masks := masksFor(p.masks[:], len(window))
		p.kernel.AtLeast(masks, window, firstLead)
		leads := p.kernel.Positions(p.leads[:], masks, uint32(at))
		for {
			if leads = p.table.patchKnown(dst, text, leads); len(leads) == 0 {
				break
			}
			r, size := utf8.DecodeRune(text[leads[0]:])
			var substitute [utf8.UTFMax]byte
			binary.LittleEndian.PutUint32(substitute[:], p.table.lookup(r))
			copy(dst[leads[0]:], substitute[:size])
			leads = leads[1:]
		}
	}
}

// patchKnown patches the characters at leads up to the first that is not
// already in the table, is of four bytes or is near the end, and returns the
// leads that are left. Calling nothing keeps its loop in registers.
func (t *runeTable) patchKnown(dst, text []byte, leads []uint32) []uint32 {
	dst = dst[:len(text)]
	for i, lead := range leads {
		at := int(lead)
		if at+utf8.UTFMax > len(text) {
			return leads[i:]
		}
		w, out := binary.LittleEndian.Uint32(text[at:at+4:at+4]), dst[at:at+4:at+4]
		var entry uint32
		switch {
		case w&0x20 == 0:
			if entry = t.entries[w&0x1f<<6|w>>8&0x3f].Load(); entry == 0 {
				return leads[i:]
			}
		case w&0x10 == 0:
			if entry = t.entries[threeByteRune(w)].Load(); entry == 0 {
				return leads[i:]
			}
			out[2] = byte(entry >> 16)
		default:
			return leads[i:]
		}
		binary.LittleEndian.PutUint16(out, uint16(entry))
	}
	return nil
}

// threeByteRune decodes the character that the low three bytes of w spell.
func threeByteRune(w uint32) uint32 { return w&0x0f<<12 | w>>2&0xfc0 | w>>16&0x3f }

// markRuneStarts sets the bit of each byte of text that starts a character, and
// every bit past the text in its last mask. It uses leads as scratch.
func markRuneStarts(k kernel.Kernel, masks, leads []uint64, text []byte) {
	k.AtLeast(masks, text, utf8.RuneSelf)
	k.AtLeast(leads, text, firstLead)
	for i, wide := range masksFor(masks, len(text)) {
		masks[i] = ^wide | leads[i]
	}
}

// noBytes is the set with which Classify only looks for bytes outside ASCII.
var noBytes kernel.ByteSet

// isASCII reports whether a text of at most pieceLen bytes is all ASCII.
func isASCII(k kernel.Kernel, masks *[pieceLen / maskLen]uint64, text []byte) bool {
	return !k.Classify(masks[:], text, &noBytes)
}
