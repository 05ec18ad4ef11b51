package codec

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/ulikunitz/xz/lzma"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// The library allocates a dictionary for each LZMA2 stream, and an xz file may
// hold thousands. But a stream starts with a chunk that resets everything. So
// the library is fed one chunk at a time and never shown the mark that ends a
// stream: one decoder then serves block after block, and file after file.

const (
	lzmaStateSize   = 256<<10 + lzmaGarbage*garbageStep
	lzmaChunkHeader = 6 // at most
	lzmaGarbage     = 4 // for each byte of text, at the worst: the library allocates for each match
)

// The first byte of a chunk. From chunkCoded on, each kind resets more.
const (
	chunkEnd           = 0
	chunkStoredAnew    = 1
	chunkCoded         = 0x80
	chunkNewProperties = 0xc0
	chunkCodedAnew     = 0xe0
)

var lzmaStates spare.Pool[lzmaState]

type lzmaState struct {
	reader *lzma.Reader2 // made on first use
	chunk  bytes.Reader
}

type lzma2Decoder struct {
	src        *source
	budget     *memory.Budget
	state      *lzmaState
	dictionary int // of state
	left       int // to decode of the chunk; 0 if state can take another
	first      bool
}

func lzma2Memory(dictionary int) int { return lzmaStateSize + spare.Round(dictionary) }

func (d *lzma2Decoder) begin(src *source, c *charge, dictionary int) error {
	if err := c.raise(lzma2Memory(dictionary), "an xz dictionary"); err != nil {
		return err
	}
	if size, decoded := measureLZMA2(src.lookahead(0)); size > 0 {
		dictionary = min(dictionary, decoded)
	}
	if d.state == nil || dictionary > d.dictionary {
		d.release()
		d.state, d.dictionary = lzmaStates.Get(lzma2Memory(dictionary), c.budget), spare.Round(dictionary)
	}
	d.src, d.budget, d.first = src, c.budget, true
	return nil
}

func (d *lzma2Decoder) release() {
	switch {
	case d.state == nil:
	case d.left == 0:
		d.state.chunk.Reset(nil)
		lzmaStates.Put(lzma2Memory(d.dictionary), d.state)
	default:
		spare.Discard(lzma2Memory(d.dictionary))
	}
	*d = lzma2Decoder{}
}

func (d *lzma2Decoder) Read(p []byte) (int, error) {
	if d.left == 0 {
		if err := d.beginChunk(); err != nil {
			return 0, err
		}
	}
	n, err := d.state.reader.Read(p[:min(len(p), d.left, garbageStep)])
	if err != nil || n == d.left && d.state.chunk.Len() > 0 {
		return 0, errBlock
	}
	d.left -= n
	spare.Discard(lzmaGarbage * n)
	spare.Reclaim(d.budget)
	return n, nil
}

func (d *lzma2Decoder) beginChunk() error {
	header := d.src.peek(lzmaChunkHeader) // a block is followed by more than that
	switch {
	case len(header) < lzmaChunkHeader:
		return d.src.short()
	case header[0] == chunkEnd:
		d.src.advance(1)
		return io.EOF
	case d.first && header[0] != chunkStoredAnew && header[0] < chunkCodedAnew:
		return errBlock
	}
	size, decoded := measureChunk(header)
	chunk, err := d.src.take(size)
	if err != nil {
		return err
	}
	d.state.chunk.Reset(chunk)
	d.left, d.first = decoded, false
	if d.state.reader == nil {
		config := lzma.Reader2Config{DictCap: min(d.dictionary, lzma.MaxDictCap)}
		d.state.reader, err = config.NewReader2(&d.state.chunk)
	}
	return err
}

// measureChunk returns the size of a chunk, header included, and what it decodes to.
func measureChunk(header []byte) (size, decoded int) {
	decoded = int(binary.BigEndian.Uint16(header[1:])) + 1
	if header[0] < chunkCoded {
		return 3 + decoded, decoded
	}
	size = 5 + int(binary.BigEndian.Uint16(header[3:])) + 1
	if header[0] >= chunkNewProperties {
		size++
	}
	return size, int(header[0]&0x1f)<<16 + decoded
}

// measureLZMA2 is the measure for the data of an xz block.
func measureLZMA2(look lookahead) (size, decoded int) {
	for {
		data := look(size + lzmaChunkHeader)
		if data == nil {
			return 0, 0
		}
		if data[size] == chunkEnd {
			return size + 1, decoded
		}
		chunkSize, chunkDecoded := measureChunk(data[size:])
		size, decoded = size+chunkSize, decoded+chunkDecoded
	}
}
