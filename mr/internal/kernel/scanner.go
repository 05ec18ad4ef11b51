package kernel

import (
	"math/bits"
	"unicode/utf8"
	"unsafe"
)

// windowLen keeps the text, masks and spans of one step in the first cache.
const windowLen = 4096

// Span is a token: text[Start:End].
type Span struct{ Start, End uint32 }

// Scanner finds the runs of bytes between delimiters.
//
// It works a window at a time. The delimiters become bit masks, and the places
// where a mask changes become a list of offsets. Those are by turns a start
// and an end, so the list already is a slice of spans.
type Scanner struct {
	kernel     Kernel
	delimiters func(masks []uint64, window []byte)
	masks      [windowLen / blockLen]uint64
	edges      *edgeList
}

// edgeList has room for the block of offsets that the kernels write past the last real one.
type edgeList [1 + windowLen + blockLen + 1]uint32

// NewScanner returns a scanner whose delimiters are the bytes that the function
// marks, as [Kernel.Classify] does. Windows are cut between characters.
func NewScanner(k Kernel, delimiters func(masks []uint64, window []byte)) *Scanner {
	return &Scanner{kernel: k, delimiters: delimiters, edges: new(edgeList)}
}

// Scan yields the tokens of text, which must be shorter than 4 GiB, in order.
// The spans belong to yield until it returns.
func (s *Scanner) Scan(text []byte, yield func([]Span) error) error {
	open := 0 // 1 while edges[0] is the start of an unfinished token
	for at := 0; at < len(text); {
		window := text[at:windowEnd(text, at)]
		masks := s.masks[:(len(window)+blockLen-1)/blockLen]
		s.delimiters(masks, window)
		if used := len(window) % blockLen; used != 0 {
			// Repeat the last bit, so that no edge lies past the window.
			last := &masks[len(masks)-1]
			*last = uint64(int64(*last<<(blockLen-used))>>(blockLen-1)<<used) | *last&(1<<used-1)
		}
		n := open + s.kernel.edges(s.edges[open:], masks, uint32(at), uint64(1-open))
		at += len(window)
		if at == len(text) && n%2 == 1 {
			s.edges[n] = uint32(at)
			n++
		}
		open = n % 2
		if n >= 2 {
			if err := yield(unsafe.Slice((*Span)(unsafe.Pointer(s.edges)), n/2)); err != nil {
				return err
			}
			s.edges[0] = s.edges[n-1]
		}
	}
	return nil
}

func windowEnd(text []byte, start int) int {
	end := start + windowLen
	if end >= len(text) {
		return len(text)
	}
	for back := range utf8.UTFMax {
		if utf8.RuneStart(text[end-back]) {
			return end - back
		}
	}
	return end
}

// bitPlaces lists the set bits of each byte, two to a word, and gives the size of the list in bytes.
var bitPlaces = func() (t struct {
	lists [256][4]uint64
	sizes [256]uint8
}) {
	for b := range t.lists {
		for rest := uint8(b); rest != 0; rest &= rest - 1 {
			t.lists[b][t.sizes[b]/8] |= uint64(bits.TrailingZeros8(rest)) << (t.sizes[b] % 8 * 8)
			t.sizes[b] += 4
		}
	}
	return t
}()

// edgesPortable writes base plus the index of each bit that differs from the
// one before it, and returns their number. The bit before the first is prev.
// It writes eight for each byte, real or not: a loop that ends exactly mispredicts.
func edgesPortable(dst []uint32, masks []uint64, base uint32, prev uint64) int {
	const both = 1<<32 + 1
	start := unsafe.Pointer(&dst[:len(masks)*blockLen+1][0])
	bases, out := uint64(base)*both, start
	for _, mask := range masks {
		changes := mask ^ (mask<<1 | prev)
		prev = mask >> (blockLen - 1)
		for range blockLen / 8 {
			list, words := &bitPlaces.lists[uint8(changes)], (*[4]uint64)(out)
			out = unsafe.Add(out, bitPlaces.sizes[uint8(changes)])
			words[0] = bases + list[0]
			words[1] = bases + list[1]
			words[2] = bases + list[2]
			words[3] = bases + list[3]
			changes, bases = changes>>8, bases+8*both
		}
	}
	return int(uintptr(out)-uintptr(start)) / 4
}
