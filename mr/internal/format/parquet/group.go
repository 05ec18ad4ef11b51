package parquet

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/andybalholm/brotli"
	spec "github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// rowGroup is a part of a file.
type rowGroup struct {
	*file
	chunk *chunk
}

func (g rowGroup) Content() io.Reader {
	return io.NewSectionReader(g.r, g.chunk.start, g.chunk.end-g.chunk.start)
}

// Memory reads the page headers at its first call. If they are damaged, it is the reading that fails.
func (g rowGroup) Memory() int64 { return int64(g.chunk.survey(g.r).memory(g.chunk.codec)) }

// rows reads the column of one row group.
type rows struct {
	budget *memory.Budget
	pages  pageScanner
	sizes  sizes
	level  uint8 // of a value that is not null
	row    int64 // the next, within the group

	// The current page, which ends at pages.rows.
	levels []uint8
	values values

	stored, decoded, dictionary, previous *spare.Buffer
	brotli                                *brotli.Reader
}

func (f rowGroup) Open() format.Rows {
	c := f.chunk
	s, b := c.survey(f.r), f.budget
	g := &rows{
		budget: b, pages: pageScanner{r: f.r, chunk: c, at: c.start}, sizes: s, level: uint8(f.leaf.optional),
		stored:     spare.NewBuffer(s.stored+pageSlack, b),
		decoded:    spare.NewBuffer(s.decoded+pageSlack, b),
		dictionary: spare.NewBuffer(s.dictionary+pageSlack, b),
	}
	if s.prefixed {
		g.previous = spare.NewBuffer(s.decoded, b)
		g.values.previous = g.previous.Bytes
	}
	g.values.dictionary.starts = make([]int32, 0, s.entries)
	return g
}

func (g *rows) Next(out *format.Builder) error {
	row := g.pages.chunk.firstRow + g.row
	for g.row == g.pages.rows {
		if err := g.nextPage(); err == io.EOF {
			return err
		} else if err != nil {
			return fmt.Errorf("row %d: %w", row, err)
		}
	}
	err := out.Begin(row)
	if g.row++; err != nil || g.level > 0 && g.levels[len(g.levels)-1-int(g.pages.rows-g.row)] != g.level {
		return err
	}
	if value, ok := g.values.next(); ok {
		err = out.Add(0, value)
	} else {
		err = fmt.Errorf("row %d: %w", row, errValues)
	}
	if err != nil {
		out.Drop()
	}
	return err
}

func (g *rows) nextPage() error {
	if err := g.pages.next(); err != nil {
		return err
	}
	p := &g.pages.page
	if p.Type == spec.DictionaryPage {
		data, err := g.readPage(g.dictionary, 0, true)
		if err != nil {
			return err
		}
		return g.values.dictionary.load(data, p.values)
	}
	if p.values == 0 {
		return nil
	}
	levels, data, err := g.readDataPage()
	if err != nil {
		return err
	}
	present := p.values
	if g.level > 0 {
		if g.levels == nil {
			g.levels = make([]uint8, roomFor(g.sizes.values))
		}
		if g.levels, err = decodeLevels(g.levels, levels, p.values, int(g.level)); err != nil {
			return err
		}
		present = bytes.Count(g.levels, []byte{g.level})
	}
	if g.values.numbers == nil && p.encoding != spec.Plain {
		g.values.numbers = make([]int32, roomFor(g.sizes.values))
	}
	if g.values.prefixes == nil && p.encoding == spec.DeltaByteArray {
		g.values.prefixes = make([]int32, roomFor(g.sizes.values))
	}
	return g.values.load(p.encoding, data, present)
}

// readDataPage returns the two parts of a page: the levels, which tell nulls, and the values.
func (g *rows) readDataPage() (levels, data []byte, err error) {
	p := &g.pages.page
	if p.Type == spec.DataPageV2 {
		start := int(p.V2.RepetitionSize)
		end := start + int(p.V2.LevelsSize)
		if start < 0 || end < start || end > int(min(p.Size, p.Decoded)) {
			return nil, nil, errPageHeader
		}
		if data, err = g.readPage(g.decoded, end, !p.V2.IsCompressed.Valid || p.V2.IsCompressed.V); err != nil {
			return nil, nil, err
		}
		return data[start:end], data[end:], nil
	}
	if data, err = g.readPage(g.decoded, 0, true); err != nil || g.level == 0 {
		return nil, data, err
	}
	if p.V1.LevelEncoding != spec.RLE {
		return nil, nil, fmt.Errorf("the Parquet encoding %v is not supported for nulls", p.V1.LevelEncoding)
	}
	levels, data, ok := cutPlain(data)
	if !ok {
		return nil, nil, errValues
	}
	return levels, data, nil
}

// readPage puts the content of the page in a buffer. Its first plain bytes are never compressed.
func (g *rows) readPage(into *spare.Buffer, plain int, compressed bool) ([]byte, error) {
	p := &g.pages.page
	if int(p.Decoded)+pageSlack > len(into.Bytes) || int(p.Size) > len(g.stored.Bytes) {
		return nil, damaged("it changed while it was read")
	}
	data, stored := into.Bytes[:p.Decoded], g.stored.Bytes[:p.Size]
	compressed = compressed && g.pages.chunk.codec != spec.Uncompressed
	if !compressed {
		if stored = data; p.Size != p.Decoded {
			return nil, errPageHeader
		}
	}
	if err := readAt(g.pages.r, stored, p.offset); err != nil {
		return nil, err
	}
	if p.CRC.Valid && uint32(p.CRC.V) != crc32.ChecksumIEEE(stored) {
		return nil, damaged("a page has the wrong checksum")
	}
	if !compressed || copy(data, stored[:plain]) == len(data) {
		return data, nil
	}
	return data, g.decompress(data[plain:], stored[plain:])
}

// Close gives back the buffers.
func (g *rows) Close() {
	for _, b := range [...]*spare.Buffer{g.stored, g.decoded, g.dictionary, g.previous} {
		b.Release()
	}
	spare.Discard(cap(g.levels) + 4*(cap(g.values.numbers)+cap(g.values.prefixes)+cap(g.values.dictionary.starts)))
	if g.brotli != nil {
		spare.Discard(brotliMemory)
	}
	*g = rows{}
}
