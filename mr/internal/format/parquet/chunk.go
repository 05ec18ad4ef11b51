package parquet

import (
	"errors"
	"io"
	"sync"

	spec "github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/spare"
)

const (
	usualHeader   = 1 << 10
	largestHeader = 64 << 20 // statistics may hold two whole values

	errPageHeader damaged = "invalid page header"
)

// chunk is the column in one row group: a dictionary perhaps, and data pages.
type chunk struct {
	codec          spec.CompressionCodec
	start, end     int64
	firstRow, rows int64

	once  sync.Once
	sizes sizes
}

// sizes holds the largest of each thing in a chunk.
type sizes struct {
	header, stored, decoded, values int
	dictionary, entries             int
	prefixed                        bool // some page has values that share prefixes
}

// survey reads the page headers, as far as they are valid.
func (c *chunk) survey(r io.ReaderAt) sizes {
	c.once.Do(func() {
		s := &c.sizes
		for pages := (pageScanner{r: r, chunk: c, at: c.start}); pages.next() == nil; {
			p := &pages.page
			s.header, s.stored = max(s.header, len(pages.buffer)), max(s.stored, int(p.Size))
			if p.Type == spec.DictionaryPage {
				s.dictionary, s.entries = max(s.dictionary, int(p.Decoded)), max(s.entries, p.values)
			} else {
				s.decoded, s.values = max(s.decoded, int(p.Decoded)), max(s.values, p.values)
				s.prefixed = s.prefixed || p.encoding == spec.DeltaByteArray
			}
		}
	})
	return c.sizes
}

func (s sizes) memory(codec spec.CompressionCodec) int {
	const perValue = 1 + 4 + 4 // a level, and an index or two lengths
	n := s.header + spare.Round(s.stored+pageSlack) + spare.Round(s.decoded+pageSlack) + spare.Round(s.dictionary+pageSlack)
	if s.prefixed {
		n += spare.Round(s.decoded)
	}
	return n + perValue*roomFor(s.values) + 4*s.entries + codecMemory(codec)
}

// page is a page's header and place.
type page struct {
	pageHeader
	offset   int64 // of the content
	values   int   // nulls included
	encoding spec.Encoding
}

// pageScanner goes through the pages of a chunk.
type pageScanner struct {
	r      io.ReaderAt
	chunk  *chunk
	at     int64
	rows   int64 // in the pages up to and including page
	page   page
	buffer []byte
}

// next reads the header of the next dictionary or data page, or gives io.EOF.
func (s *pageScanner) next() error {
	for s.rows < s.chunk.rows {
		if s.at == s.chunk.end {
			return damaged("a row group has fewer rows than it should")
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
			if p.values = int(p.Dictionary.Values); p.values < 0 || p.values > int(p.Decoded)/lengthSize {
				return errPageHeader
			}
			return nil
		case spec.DataPage:
			p.values, p.encoding = int(p.V1.Values), p.V1.Encoding
		case spec.DataPageV2:
			p.values, p.encoding = int(p.V2.Values), p.V2.Encoding
		default:
			continue
		}
		if s.rows += int64(p.values); p.values < 0 || s.rows > s.chunk.rows {
			return damaged("a row group has more rows than it should")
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
		if err := readAt(s.r, s.buffer[:size], s.at); err != nil {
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
