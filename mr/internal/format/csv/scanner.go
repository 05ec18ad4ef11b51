package csv

import (
	"math/bits"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/kernel"
)

// A dialect is how the cells of a table are set apart.
type dialect struct {
	separator byte
	quoting   bool
	isUnsure  bool // that there is no quoting
	cellEnds  *kernel.ByteSet
}

func newDialect(separator byte, quoting bool) *dialect {
	return &dialect{separator: separator, quoting: quoting, cellEnds: kernel.NewByteSet(string(separator) + "\r\n")}
}

var quoteSet = kernel.NewByteSet(`"`)

const windowBlocks = 64 // of 64 bytes, one mask each

// A scanner marks where the cells of a text end, a window at a time. It also
// marks a byte that follows a closing quote and should not.
type scanner struct {
	*dialect
	kernel kernel.Kernel
	text   []byte // starts a row

	from, to int // the window
	marks    [windowBlocks]uint64
	quotes   [windowBlocks]uint64
	// Masks of the last block: what is within quotes, the closing quotes, and
	// the bytes after which a quote is only text.
	inside, closing, plain uint64

	block  int    // the one after that of unread
	unread uint64 // marks that next has yet to return
}

// scanWindow marks the next window, if there is one.
func (s *scanner) scanWindow() bool {
	if s.to == len(s.text) {
		return false
	}
	s.from, s.to = s.to, min(s.to+64*windowBlocks, len(s.text))
	window := s.text[s.from:s.to]
	s.kernel.Classify(s.marks[:], window, s.cellEnds)
	if !s.quoting {
		return true
	}
	s.kernel.Classify(s.quotes[:], window, quoteSet)
	inside, closing, plain := s.inside, s.closing, s.plain
	for i := range s.blocks() {
		ends, quotes, before := s.marks[i], s.quotes[i], inside
		for {
			// A quote opens only at the start of a cell, or as the second of a doubled
			// pair. Any other, as in 5" disk, is text and changes what follows it.
			inside = format.InsideQuotes(quotes, before)
			stray := quotes & inside & (^(ends|quotes)<<1 | plain>>63)
			if stray == 0 {
				break
			}
			quotes &^= stray & -stray
		}
		afterClosing := closing >> 63
		closing, plain = quotes&^inside, ^(ends | quotes)
		s.marks[i] = ends&^inside | (closing<<1|afterClosing)&^quotes
	}
	s.inside, s.closing, s.plain = inside, closing, plain
	return true
}

func (s *scanner) blocks() int { return (s.to - s.from + 63) / 64 }

// inQuotes reports whether the text scanned so far ends within quotes.
func (s *scanner) inQuotes() bool { return s.inside>>63 != 0 }

// lastRowEnd returns the index after the last row that ends in the window, or zero.
func (s *scanner) lastRowEnd() int {
	for i := s.blocks() - 1; i >= 0; i-- {
		for mask := s.marks[i]; mask != 0; {
			bit := bits.Len64(mask) - 1
			if at := s.from + 64*i + bit; at < len(s.text) && isLineEnd(s.text[at]) {
				return at + 1
			}
			mask &^= 1 << bit
		}
	}
	return 0
}

// next returns the index of the next mark, or the length of the text.
func (s *scanner) next() int {
	for s.unread == 0 {
		if s.block == s.blocks() {
			if !s.scanWindow() {
				return len(s.text)
			}
			s.block = 0
		}
		s.unread = s.marks[s.block]
		s.block++
	}
	at := s.from + 64*(s.block-1) + bits.TrailingZeros64(s.unread)
	s.unread &= s.unread - 1
	return at
}

// cell returns where the next cell ends, and whether its row ends there. It is
// not sound if it goes on after its closing quote.
func (s *scanner) cell() (end int, endsRow, sound bool) {
	for sound = true; ; sound = false {
		if end = s.next(); end == len(s.text) || isLineEnd(s.text[end]) {
			return end, true, sound
		} else if s.text[end] == s.separator {
			return end, false, sound
		}
	}
}
