package codec

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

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

// gzipDecoder reads a gzip member or, if raw, bare deflate.
type gzipDecoder struct {
	raw    bool
	state  *inflater
	loan   loan
	stream io.Reader
}

func (d *gzipDecoder) begin(src *source, c *charge) error {
	if err := c.raise(inflaterSize, "a gzip decoder"); err != nil {
		return err
	}
	if d.state == nil {
		d.state = inflaters.Get(inflaterSize, c.budget)
	}
	s := d.state
	if s.input == nil {
		s.input = bufio.NewReaderSize(nil, gzipInput)
	}
	d.loan = loan{src: src}
	s.input.Reset(&d.loan)
	if d.raw {
		if s.raw == nil {
			s.raw = flate.NewReader(s.input)
		}
		d.stream = s.raw
		return s.raw.(flate.Resetter).Reset(s.input, nil)
	}
	if err := s.gzip.Reset(s.input); err != nil {
		return d.end(err)
	}
	s.gzip.Multistream(false)
	d.stream = &s.gzip
	return nil
}

func (d *gzipDecoder) Read(p []byte) (int, error) {
	n, err := d.stream.Read(p)
	if err != nil {
		err = d.end(err)
	}
	return n, err
}

// end gives the source what the library did not use, and translates its error.
func (d *gzipDecoder) end(err error) error {
	d.loan.src.advance(d.loan.size - d.state.input.Buffered())
	switch {
	case d.loan.err != nil:
		return d.loan.err
	case err == io.EOF:
		return io.EOF
	case err == gzip.ErrChecksum:
		return errChecksum
	case err == gzip.ErrHeader:
		return errHeader
	}
	return errBlock
}

func (d *gzipDecoder) release() {
	if d.state != nil {
		d.state.input.Reset(nil)
		inflaters.Put(inflaterSize, d.state)
		*d = gzipDecoder{}
	}
}

// loan reads from a source, but consumes what it has read only when it is
// asked for more. So the unused rest of the last read can stay where it is.
type loan struct {
	src  *source
	size int
	err  error
}

func (l *loan) Read(p []byte) (int, error) {
	l.src.advance(l.size)
	if l.size = copy(p, l.src.peek(1)); l.size == 0 {
		l.err = l.src.short()
	}
	return l.size, l.err
}

// measureBGZF is the measure for gzip. Only BGZF members state their size.
func measureBGZF(look lookahead) (size, decoded int) {
	const flagsAt, hasExtra, extraAt, extra, sizeAt, trailerLen = 3, 0x04, 10, "\x06\x00BC\x02\x00", 16, 8
	header := look(sizeAt + 2)
	if !hasPrefix(header, gzipMagic) || header[flagsAt]&hasExtra == 0 || !hasPrefix(header[extraAt:], extra) {
		return 0, 0
	}
	size = int(binary.LittleEndian.Uint16(header[sizeAt:])) + 1
	member := look(size)
	if len(member) < sizeAt+trailerLen {
		return 0, 0
	}
	return size, int(binary.LittleEndian.Uint32(member[size-4:]))
}
