package parquet

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/andybalholm/brotli"
	spec "github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// column reads a chunk, a page at a time. A page is a series of slots: values,
// nulls and empty lists. Their levels tell them apart, and where rows start.
type column struct {
	*chunk
	budget *memory.Budget
	pages  pageScanner

	slot, slots              int // the next in the current page, and how many it has
	repetitions, definitions []uint8
	values                   values

	stored, decoded, dictionary, previous *spare.Buffer
	brotli                                *brotli.Reader
}

func newColumn(from *chunk, b *memory.Budget) *column {
	s := from.survey()
	c := &column{
		chunk: from, budget: b, pages: from.scan(),
		stored:     spare.NewBuffer(s.stored+pageSlack, b),
		decoded:    spare.NewBuffer(s.decoded+pageSlack, b),
		dictionary: spare.NewBuffer(s.dictionary+pageSlack, b),
		values:     values{leaf: from.leaf, most: s.slots},
	}
	if s.assembled {
		c.previous = spare.NewBuffer(s.decoded, b)
		c.values.previous = c.previous.Bytes
	}
	return c
}

// readRow adds the values of the next row, which may go on over several pages.
func (c *column) readRow(out *format.Builder, field int) error {
	if err := c.advance(); err == io.EOF {
		return errFewerRows
	} else if err != nil {
		return err
	}
	if c.continuesRow() {
		return damaged("a row starts inside a list")
	}
	for {
		if c.definition == 0 || c.definitions[c.slot] == c.definition {
			value, ok := c.values.next()
			if !ok || c.text.Kind == table.Null || c.text.Kind == table.Decimal && len(value) > table.MaxDecimalSize {
				return errValues
			}
			if err := c.text.Add(out, field, value); err != nil {
				return err
			}
		}
		if c.slot++; c.repetition == 0 {
			return nil
		}
		if err := c.advance(); err == io.EOF {
			return nil
		} else if err != nil || !c.continuesRow() {
			return err
		}
	}
}

func (c *column) continuesRow() bool { return c.repetition > 0 && c.repetitions[c.slot] > 0 }

// advance reads pages until there is a next slot, or gives io.EOF.
func (c *column) advance() (err error) {
	for c.slot == c.slots && err == nil {
		err = c.nextPage()
	}
	return err
}

func (c *column) nextPage() error {
	if err := c.pages.next(); err != nil {
		return err
	}
	p := &c.pages.page
	if p.Type == spec.DictionaryPage {
		data, err := c.readPage(c.dictionary, 0, true)
		if err != nil {
			return err
		}
		return c.values.dictionary.load(data, p.slots, c.width)
	}
	if p.slots == 0 {
		return nil
	}
	repetitions, definitions, data, err := c.readDataPage()
	if err != nil {
		return err
	}
	if c.repetitions, err = c.readLevels(c.repetitions, repetitions, c.repetition); err != nil {
		return err
	}
	if c.definitions, err = c.readLevels(c.definitions, definitions, c.definition); err != nil {
		return err
	}
	present := p.slots
	if c.definition > 0 {
		present = bytes.Count(c.definitions, []byte{c.definition})
	}
	c.slot, c.slots = 0, p.slots
	return c.values.load(p.encoding, data, present)
}

func (c *column) readLevels(dst, src []byte, highest uint8) ([]uint8, error) {
	if highest == 0 {
		return nil, nil
	}
	return decodeLevels(allocated(dst, c.sizes.slots), src, c.pages.page.slots, highest)
}

// readDataPage returns the three parts of a page.
func (c *column) readDataPage() (repetitions, definitions, data []byte, err error) {
	p := &c.pages.page
	if p.Type == spec.DataPageV2 {
		middle := int(p.V2.RepetitionSize)
		end := middle + int(p.V2.DefinitionSize)
		if middle < 0 || end < middle || end > int(min(p.Size, p.Decoded)) {
			return nil, nil, nil, errPageHeader
		}
		if data, err = c.readPage(c.decoded, end, !p.V2.IsCompressed.Valid || p.V2.IsCompressed.V); err != nil {
			return nil, nil, nil, err
		}
		return data[:middle], data[middle:end], data[end:], nil
	}
	if data, err = c.readPage(c.decoded, 0, true); err == nil && c.repetition > 0 {
		repetitions, data, err = cutLevels(data, p.V1.RepetitionEncoding)
	}
	if err == nil && c.definition > 0 {
		definitions, data, err = cutLevels(data, p.V1.DefinitionEncoding)
	}
	return repetitions, definitions, data, err
}

func cutLevels(data []byte, encoding spec.Encoding) (levels, rest []byte, err error) {
	if encoding != spec.RLE {
		return nil, nil, fmt.Errorf("the Parquet encoding %v is not supported for nulls and lists", encoding)
	}
	levels, rest, ok := cutPlain(data, 0)
	if !ok {
		return nil, nil, errValues
	}
	return levels, rest, nil
}

// readPage puts the content of the page in a buffer. Its first plain bytes are never compressed.
func (c *column) readPage(into *spare.Buffer, plain int, compressed bool) ([]byte, error) {
	p := &c.pages.page
	compressed = compressed && c.codec != spec.Uncompressed
	if int(p.Decoded)+pageSlack > len(into.Bytes) || compressed && int(p.Size) > len(c.stored.Bytes) {
		return nil, damaged("it changed while it was read")
	}
	data := into.Bytes[:p.Decoded]
	stored := data
	if compressed {
		stored = c.stored.Bytes[:p.Size]
	} else if p.Size != p.Decoded {
		return nil, errPageHeader
	}
	if err := table.ReadAt(c.r, stored, p.offset); err != nil {
		return nil, err
	}
	if p.CRC.Valid && uint32(p.CRC.V) != crc32.ChecksumIEEE(stored) {
		return nil, damaged("a page has the wrong checksum")
	}
	if !compressed || copy(data, stored[:plain]) == len(data) {
		return data, nil
	}
	return data, c.decompress(data[plain:], stored[plain:])
}

func (c *column) close() {
	for _, b := range [...]*spare.Buffer{c.stored, c.decoded, c.dictionary, c.previous} {
		b.Release()
	}
	spare.Discard(c.listsMemory())
	if c.brotli != nil {
		spare.Discard(brotliMemory)
	}
}
