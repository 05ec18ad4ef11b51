package codec

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/mikelolasagasti/xz"

	"example.com/wordcount/mr/internal/spare"
)

const (
	xzMaxBlockHeader = 1024
	xzMaxSize        = 1 << 56 // keeps sums of sizes from overflowing
	xzMaxDictionary  = 40      // as a code: 4 GiB
	xzStateSize      = 128 << 10

	errXZBlockEnd damage = "the block has ended"
)

var xzReaders spare.Pool[xzState]

// xzState is a decoder of the library, made on first use.
type xzState struct{ *xz.Reader }

// xzSizes are the sizes of a block's header and data, and of its content.
type xzSizes struct{ header, data, decoded int }

// xzBlock is a block's header. A size that it does not state is 0.
type xzBlock struct {
	xzSizes
	dictionary   byte // the code for its size, no larger than the content can fill
	dictionaryAt int  // in the header
}

func xzDictionarySize(code byte) int { return int(2|code&1) << (11 + code/2) }

func (b *xzBlock) memory() int { return xzStateSize + xzDictionarySize(b.dictionary) }

// parseXZBlock reads what is needed of the header. The library checks the rest.
func parseXZBlock(data []byte) (b xzBlock, err error) {
	const moreFilters, hasSize, hasDecoded, lzma2 = 0x03, 0x40, 0x80, 0x21
	if len(data) > 0 {
		b.header = 4 * (int(data[0]) + 1)
	}
	if len(data) == 0 || len(data) < b.header {
		return b, errTruncated
	}
	if data[0] == 0 || !hasCRC(data[:b.header]) {
		return b, errHeader
	}
	flags, rest := data[1], data[2:b.header-4]
	number := func() int {
		value, n := binary.Uvarint(rest)
		if rest = rest[max(n, 0):]; n <= 0 || value > xzMaxSize {
			rest, value = nil, 0
		}
		return int(value)
	}
	if flags&hasSize != 0 {
		b.data = number()
	}
	if flags&hasDecoded != 0 {
		b.decoded = number()
	}
	for range flags & moreFilters {
		number() // the filter's ID
		propertiesLen := number()
		rest = rest[min(propertiesLen, len(rest)):]
	}
	if len(rest) < 3 || rest[0] != lzma2 || rest[1] != 1 || rest[2] > xzMaxDictionary {
		return b, errHeader
	}
	b.dictionary, b.dictionaryAt = rest[2], b.header-4-len(rest)+2
	for b.decoded > 0 && b.dictionary > 0 && xzDictionarySize(b.dictionary-1) >= b.decoded {
		b.dictionary--
	}
	return b, nil
}

// xzBlockDecoder shows the library a stream of one block, which breaks off after
// the block's checksum. By the time it asks for more, it has verified the block.
type xzBlockDecoder struct {
	wholeFrames
	header xzHeader
	state  *xzState
	size   int // of state
	frame  blockFrame
	found  xzSizes
}

func (d *xzBlockDecoder) begin(src *source) (io.Reader, error) {
	block, err := parseXZBlock(src.peek(xzMaxBlockHeader))
	if err == errTruncated {
		err = src.short()
	}
	if err != nil {
		return nil, err
	}
	if err := src.reserve(block.memory(), "an xz dictionary"); err != nil {
		return nil, err
	}
	if block.memory() > d.size {
		d.release()
		d.state, d.size = xzReaders.Get(block.memory(), src.budget), block.memory()
	}
	headers := slices.Concat(d.header[:], src.unread[:block.header-4])
	headers[xzHeaderLen+block.dictionaryAt] = block.dictionary
	headers = binary.LittleEndian.AppendUint32(headers, crc32.ChecksumIEEE(headers[xzHeaderLen:]))
	src.advance(block.header)
	d.found, d.frame = xzSizes{header: block.header}, blockFrame{src: src, header: headers, next: d.nextChunk, end: errXZBlockEnd}
	if d.state.Reader == nil {
		d.state.Reader, err = xz.NewReader(&d.frame, 1<<32-1)
	} else {
		err = d.state.Reset(&d.frame)
	}
	return d, d.frame.explain(err)
}

// nextChunk measures a chunk of LZMA2, whose first byte tells its kind.
func (d *xzBlockDecoder) nextChunk() (size int, last bool, err error) {
	const end, coded, hasProperties, longestHeader = 0, 0x80, 0xc0, 6
	header := d.frame.src.peek(longestHeader) // a block is followed by more than that
	switch {
	case len(header) > 0 && header[0] == end:
		d.found.data++
		return 1 + -d.found.data&3 + d.header.checkLen(), true, nil
	case len(header) < longestHeader:
		return 0, false, d.frame.src.short()
	case header[0] < coded:
		size = 3 + int(binary.BigEndian.Uint16(header[1:])) + 1
	case header[0] < hasProperties:
		size = 5 + int(binary.BigEndian.Uint16(header[3:])) + 1
	default:
		size = 6 + int(binary.BigEndian.Uint16(header[3:])) + 1
	}
	d.found.data += size
	return size, false, nil
}

func (d *xzBlockDecoder) Read(p []byte) (int, error) {
	n, err := d.state.Read(p)
	d.found.decoded += n
	return n, d.frame.explain(err)
}

func (d *xzBlockDecoder) release() {
	if d.state != nil && d.state.Reader != nil {
		_ = d.state.Reset(bytes.NewReader(nil)) // lets go of the input
		xzReaders.Put(d.size, d.state)
	}
	d.state, d.size = nil, 0
}
