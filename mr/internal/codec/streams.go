package codec

import (
	"encoding/binary"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/s2"
	"github.com/ulikunitz/xz/lzma"

	"example.com/wordcount/mr/internal/spare"
)

// Brotli, LZMA and framed Snappy are left to their libraries, framing and all.

const (
	snappyMagic  = "\xff\x06\x00\x00sNaPpY"
	snappyBlock  = 64 << 10
	snappyMemory = 4 * snappyBlock
)

type streamDecoder struct {
	wholeFrames
	format Format
	src    *source
	stream io.Reader
	size   int
}

func (d *streamDecoder) begin(src *source) (_ io.Reader, err error) {
	d.release()
	head := src.peek(magicLen)
	if d.format == LZMA && len(head) >= lzma.HeaderLen && !lzma.ValidHeader(head[:lzma.HeaderLen]) {
		return nil, errHeader
	}
	size := decoderMemory(d.format, head)
	if err := src.reserve(size, "the "+d.format.String()+" decoder"); err != nil {
		return nil, err
	}
	spare.Reclaim(src.budget)
	switch d.src, d.size = src, size; d.format {
	case Brotli:
		d.stream = brotli.NewReader(src)
	case Snappy:
		d.stream = s2.NewReader(src, s2.ReaderMaxBlockSize(snappyBlock))
	default:
		d.stream, err = lzma.NewReader(src)
	}
	return d, src.explain(err)
}

func (d *streamDecoder) Read(p []byte) (int, error) {
	n, err := d.stream.Read(p)
	if err == io.EOF && d.format != LZMA { // these two read on to the end of the input
		return n, d.src.err
	}
	return n, d.src.explain(err)
}

func (d *streamDecoder) release() {
	spare.Discard(d.size)
	d.stream, d.size = nil, 0
}

// brotliMemory reads the window's size from the first bits (RFC 7932, 9.1).
func brotliMemory(head []byte) int {
	const tables = 3 << 20 // for the most prefix codes that a block can have
	window := 1 << 17      // or less
	if len(head) > 0 && head[0]&1 != 0 {
		window <<= head[0] >> 1 & 7
	}
	return tables + window
}

// lzmaMemory is 0 for what is no header, so that the error is not one of size.
func lzmaMemory(head []byte) int {
	const state = 256 << 10
	if len(head) < lzma.HeaderLen || !lzma.ValidHeader(head[:lzma.HeaderLen]) {
		return 0
	}
	literalBits := head[0]%9 + head[0]/9%5
	dictionary, content := binary.LittleEndian.Uint32(head[1:]), binary.LittleEndian.Uint64(head[5:])
	return state + 0x600<<literalBits + int(min(uint64(dictionary), content))
}
