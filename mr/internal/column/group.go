package column

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/andybalholm/brotli"
	"github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/jsonfield"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// recordSize is what a record takes in jsonfield.Records besides its text.
const recordSize = 1 + 4 + 8

// Group reads the column of one row group.
type Group struct {
	budget *memory.Budget
	pages  pageScanner
	sizes  sizes
	level  uint8 // of a value that is not null
	row    int64 // the next, within the group
	err    error

	// The current page, which ends at pages.rows.
	levels []uint8
	values values

	stored, decoded, dictionary, previous *spare.Buffer
	brotli                                *brotli.Reader
}

// OpenGroup starts on a row group.
func (f *File) OpenGroup(i int) *Group {
	c := &f.chunks[i]
	s, b := c.survey(f.r), f.budget
	g := &Group{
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

// Read appends the values of the next rows to out, until they take about that
// many bytes. It returns how many rows that was, nulls included. The offset of a
// record is its row in the file, from 0. At the end it gives no rows and io.EOF;
// an error, too, comes only after the rows before it. A value that does not fit in
// the capacity of out.Text calls grow, which returns the text with room for n bytes in all.
func (g *Group) Read(out *jsonfield.Records, about int, grow func(text []byte, n int) ([]byte, error)) (rows int64, err error) {
	for g.err == nil && (about > 0 || rows == 0) {
		if g.row == g.pages.rows {
			g.fail(g.nextPage())
			continue
		}
		var value []byte
		ok := true
		present := g.level == 0 || g.levels[len(g.levels)-int(g.pages.rows-g.row)] == g.level
		if present {
			value, ok = g.values.next()
		}
		if !ok {
			g.fail(errValues)
			break
		}
		if n := len(out.Text) + len(value) + 1; n > cap(out.Text) {
			text, err := grow(out.Text, n)
			if g.fail(err); err != nil {
				break
			}
			out.Text = text
		}
		g.row++
		rows++
		about -= len(value) + recordSize
		if present {
			out.Text = append(out.Text, value...)
			out.End(g.pages.chunk.firstRow + g.row - 1)
		}
	}
	if rows == 0 {
		return 0, g.err
	}
	return rows, nil
}

func (g *Group) fail(err error) {
	if g.err = err; err != nil && err != io.EOF {
		g.err = fmt.Errorf("row %d: %w", g.pages.chunk.firstRow+g.row, err)
	}
}

func (g *Group) nextPage() error {
	if err := g.pages.next(); err != nil {
		return err
	}
	p := &g.pages.page
	if p.Type == format.DictionaryPage {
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
	if g.values.numbers == nil && p.encoding != format.Plain {
		g.values.numbers = make([]int32, roomFor(g.sizes.values))
	}
	if g.values.prefixes == nil && p.encoding == format.DeltaByteArray {
		g.values.prefixes = make([]int32, roomFor(g.sizes.values))
	}
	return g.values.load(p.encoding, data, present)
}

// readDataPage returns the two parts of a page: the levels, which tell nulls, and the values.
func (g *Group) readDataPage() (levels, data []byte, err error) {
	p := &g.pages.page
	if p.Type == format.DataPageV2 {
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
	if p.V1.LevelEncoding != format.RLE {
		return nil, nil, fmt.Errorf("the Parquet encoding %v is not supported for nulls", p.V1.LevelEncoding)
	}
	levels, data, ok := cutPlain(data)
	if !ok {
		return nil, nil, errValues
	}
	return levels, data, nil
}

// readPage puts the content of the page in a buffer. Its first plain bytes are never compressed.
func (g *Group) readPage(into *spare.Buffer, plain int, compressed bool) ([]byte, error) {
	p := &g.pages.page
	if int(p.Decoded)+pageSlack > len(into.Bytes) || int(p.Size) > len(g.stored.Bytes) {
		return nil, damaged("it changed while it was read")
	}
	data, stored := into.Bytes[:p.Decoded], g.stored.Bytes[:p.Size]
	compressed = compressed && g.pages.chunk.codec != format.Uncompressed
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

// Close gives back the buffers. The caller leaves what it charged after that.
func (g *Group) Close() error {
	for _, b := range [...]*spare.Buffer{g.stored, g.decoded, g.dictionary, g.previous} {
		b.Release()
	}
	spare.Discard(cap(g.levels) + 4*(cap(g.values.numbers)+cap(g.values.prefixes)+cap(g.values.dictionary.starts)))
	if g.brotli != nil {
		spare.Discard(brotliMemory)
	}
	*g = Group{err: fs.ErrClosed}
	return nil
}
