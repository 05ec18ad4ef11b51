package parquet

import (
	"cmp"
	"errors"
	"io"
	"sync"

	spec "github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/spare"
)

const (
	usualHeader   = 1 << 10
	largestHeader = 64 << 20 // statistics may hold two whole values

	errPageHeader damaged = "invalid page header"
)

// chunk is a column in one row group: a dictionary perhaps, and data pages.
type chunk struct {
	*leaf
	r          io.ReaderAt
	codec      spec.CompressionCodec
	start, end int64
	allSlots   int64

	once  sync.Once
	sizes sizes
}

// sizes holds the largest of each thing in a chunk.
type sizes struct {
	header, stored, decoded, slots int
	dictionary, entries            int
	deltas                         bool // some page has delta-coded numbers
	assembled                      bool // some page has values that are stored in pieces
}

// survey reads the page headers, as far as they are valid.
func (c *chunk) survey() sizes {
	c.once.Do(func() {
		s := &c.sizes
		for pages := c.scan(); pages.next() == nil; {
			p := &pages.page
			s.header = max(s.header, len(pages.buffer))
			if c.codec != spec.Uncompressed { // otherwise a page is read straight to where it is used
				s.stored = max(s.stored, int(p.Size))
			}
			if p.Type == spec.DictionaryPage {
				s.dictionary, s.entries = max(s.dictionary, int(p.Decoded)), max(s.entries, p.slots)
				continue
			}
			s.decoded, s.slots = max(s.decoded, int(p.Decoded)), max(s.slots, p.slots)
			switch p.encoding {
			case spec.DeltaByteArray:
				s.deltas, s.assembled = true, true
			case spec.DeltaBinaryPacked, spec.DeltaLengthByteArray:
				s.deltas = true
			case spec.ByteStreamSplit:
				s.assembled = true
			}
		}
	})
	return c.sizes
}

// memory is what a column that reads the chunk holds.
func (c *chunk) memory() int {
	s := c.survey()
	n := s.header + spare.Round(s.stored+pageSlack) + spare.Round(s.decoded+pageSlack) + spare.Round(s.dictionary+pageSlack)
	if s.assembled {
		n += spare.Round(s.decoded)
	}
	return n + c.listsMemory() + codecMemory(c.codec)
}

// listsMemory is the part of memory that unpacked numbers take.
func (c *chunk) listsMemory() int {
	perSlot := 1 + 1 + 4 // two levels, and an index or a boolean
	if c.sizes.deltas {
		perSlot += 8 + 8 // a length and a prefix
	}
	return perSlot*roomFor(c.sizes.slots) + 4*roomFor(c.sizes.entries)
}

func (c *chunk) scan() pageScanner { return pageScanner{chunk: c, at: c.start} }

// page is a page's header and place.
type page struct {
	pageHeader
	offset   int64 // of the content
	slots    int   // or entries of a dictionary
	encoding spec.Encoding
}

// pageScanner goes through the pages of a chunk.
type pageScanner struct {
	chunk  *chunk
	at     int64
	slots  int64 // in the pages up to and including page
	page   page
	buffer []byte
}

// next reads the header of the next dictionary or data page, or gives io.EOF.
func (s *pageScanner) next() error {
	for s.slots < s.chunk.allSlots {
		if s.at == s.chunk.end {
			return errFewerRows
		}
		if err := s.readHeader(); err != nil {
			return err
		}
		p := &s.page
		if s.at = p.offset + int64(p.Size); p.Size < 0 || p.Decoded < 0 || s.at > s.chunk.end {
			return errPageHeader
		}
		switch p.Type {
		case spec.DictionaryPage:
			if p.slots = int(p.Dictionary.Values); p.slots < 0 || p.slots > int(p.Decoded)/cmp.Or(s.chunk.width, lengthSize) {
				return errPageHeader
			}
			return nil
		case spec.DataPage:
			p.slots, p.encoding = int(p.V1.Values), p.V1.Encoding
		case spec.DataPageV2:
			p.slots, p.encoding = int(p.V2.Values), p.V2.Encoding
		default:
			continue
		}
		if s.slots += int64(p.slots); p.slots < 0 || s.slots > s.chunk.allSlots {
			return errMoreRows
		}
		return nil
	}
	return io.EOF
}

// readHeader finds the size of a header, which nothing states, by trying.
func (s *pageScanner) readHeader() error {
	left := int(min(s.chunk.end-s.at, largestHeader))
	for size := min(usualHeader, left); ; size = min(4*size, left) {
		if size > len(s.buffer) {
			s.buffer = make([]byte, size)
		}
		if err := table.ReadAt(s.chunk.r, s.buffer[:size], s.at); err != nil {
			return err
		}
		s.page = page{}
		n, err := decodeThrift(s.buffer[:size], &s.page.pageHeader)
		if err == nil {
			s.page.offset = s.at + int64(n)
			return nil
		}
		if size == left || !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
			return errPageHeader
		}
	}
}
