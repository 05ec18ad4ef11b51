package codec

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

const (
	gzipMagic    = "\x1f\x8b\x08"
	gzipInput    = 32 << 10
	inflaterSize = gzipInput + 160<<10 // with the window, the tables and a member's extra field
)

var inflaters spare.Pool[inflater]

// inflater is the reusable state of the library. Its fast loop is the one for
// a *bufio.Reader, which therefore stands between it and the source.
type inflater struct {
	input *bufio.Reader
	gzip  gzip.Reader
	raw   io.ReadCloser
}

// deflateDecoder reads Gzip, Zlib or bare Deflate.
type deflateDecoder struct {
	wholeFrames
	format Format
	src    *source
	state  *inflater
	stream io.Reader
}

func (d *deflateDecoder) begin(src *source) (_ io.Reader, err error) {
	if err := src.reserve(inflaterSize, "a gzip decoder"); err != nil {
		return nil, err
	}
	if d.state == nil {
		d.state = inflaters.Get(inflaterSize, src.budget)
	}
	s := d.state
	if s.input == nil {
		s.input = bufio.NewReaderSize(nil, gzipInput)
	}
	d.src = src
	s.input.Reset(src)
	switch d.format {
	case Gzip:
		d.stream, err = &s.gzip, s.gzip.Reset(s.input)
		s.gzip.Multistream(false)
	case Zlib:
		d.stream, err = zlib.NewReader(s.input)
	default:
		if s.raw == nil {
			s.raw = flate.NewReader(s.input)
		}
		d.stream, err = s.raw, s.raw.(flate.Resetter).Reset(s.input, nil)
	}
	return d, d.end(err)
}

func (d *deflateDecoder) Read(p []byte) (int, error) {
	n, err := d.stream.Read(p)
	return n, d.end(err)
}

// end gives the source what the library did not use, and rewords its error.
func (d *deflateDecoder) end(err error) error {
	switch err {
	case nil:
		return nil
	case io.EOF:
	case gzip.ErrChecksum, zlib.ErrChecksum:
		err = errChecksum
	case gzip.ErrHeader, zlib.ErrHeader:
		err = errHeader
	default:
		err = errBlock
	}
	d.src.rewind(d.state.input.Buffered())
	return d.src.explain(err)
}

func (d *deflateDecoder) release() {
	if d.state != nil {
		d.state.input.Reset(nil)
		inflaters.Put(inflaterSize, d.state)
		*d = deflateDecoder{}
	}
}

func (d *deflateDecoder) split(look lookahead, _ *piece, b *memory.Budget) *piece {
	if d.format != Gzip {
		return nil
	}
	return gatherFrames(Gzip, look, b, measureBGZF)
}

// measureBGZF measures a gzip member. Only those of BGZF state their size.
func measureBGZF(look lookahead) (size, decoded int) {
	const flagsAt, hasExtra, extraAt, extra, sizeAt, trailerLen = 3, 0x04, 10, "\x06\x00BC\x02\x00", 16, 8
	header := look(sizeAt + 2)
	if len(header) < sizeAt+2 || !hasPrefix(header, gzipMagic) || header[flagsAt]&hasExtra == 0 || !hasPrefix(header[extraAt:], extra) {
		return 0, 0
	}
	size = int(binary.LittleEndian.Uint16(header[sizeAt:])) + 1
	member := look(size)
	if size < sizeAt+trailerLen || len(member) < size {
		return 0, 0
	}
	return size, int(binary.LittleEndian.Uint32(member[size-4:]))
}
