package output

// Compression runs inside the encoders: each batch becomes a gzip member or zstd frame of its
// own, and both formats define a series of those to be one stream. A batch that a filter has
// left small would hardly shrink alone, so it travels as it is, and the writing goroutine
// compresses it together with its small neighbours.

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/frame"
)

const (
	minMember        = 4 << 10
	heldSize         = 128 << 10
	compressorMemory = 3 << 19
)

// A sink is the ordered end of the output.
type sink struct {
	w           io.Writer
	compressors *pool[*compressor] // nil without compression
	held, buf   []byte             // held is not yet compressed
	started     bool
}

func newSink(w io.Writer, c Compression, memory int64) *sink {
	s := &sink{w: w}
	if c != "" {
		s.compressors = newPool(memory/compressorMemory, func() *compressor { return &compressor{kind: c} })
	}
	return s
}

// hold puts text before whatever is written next, so that a header is not all that a failed run prints.
func (s *sink) hold(text string) { s.held = append(s.held, text...) }

// add writes data in due course, compressing it on the caller's goroutine.
func (s *sink) add(data []byte) error {
	for len(data) > 0 {
		n := min(len(data), heldSize-len(s.held))
		s.held, data = append(s.held, data[:n]...), data[n:]
		if len(s.held) == heldSize {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendCompressed appends a frame of the text that format makes of pairs.
func (s *sink) appendCompressed(dst []byte, pairs []mr.Pair, format lines) (_ []byte, valid bool, err error) {
	c := s.compressors.get()
	defer s.compressors.put(c)
	text, valid := format(c.text[:0], pairs)
	if cap(text) <= 4*heldSize {
		c.text = text
	}
	if len(text) < minMember {
		dst, start := frame.Begin(dst, tagText)
		return frame.End(append(dst, text...), start), valid, nil
	}
	dst, start := frame.Begin(dst, tagReady)
	dst, err = c.compress(dst, text)
	return frame.End(dst, start), valid, err
}

// writeReady writes bytes that are in their final form.
func (s *sink) writeReady(data []byte) error {
	if len(s.held) > 0 {
		if err := s.flush(); err != nil {
			return err
		}
	}
	s.started = true
	_, err := s.w.Write(data)
	return err
}

func (s *sink) flush() (err error) {
	data := s.held
	s.held = s.held[:0]
	if s.compressors != nil {
		c := s.compressors.get()
		s.buf, err = c.compress(s.buf[:0], data)
		s.compressors.put(c)
		if err != nil {
			return err
		}
		data = s.buf
	}
	return s.writeReady(data)
}

// close writes what is held. A compressed stream gets at least one member, or it would not be valid.
func (s *sink) close() error {
	if len(s.held) > 0 || s.compressors != nil && !s.started {
		return s.flush()
	}
	return nil
}

type compressor struct {
	kind Compression
	gzip *gzip.Writer
	zstd *zstd.Encoder
	text []byte // scratch for the holder
}

// compress appends text as one member or frame.
func (c *compressor) compress(dst, text []byte) (_ []byte, err error) {
	if c.kind == Zstd {
		if c.zstd == nil {
			c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
				zstd.WithWindowSize(heldSize), zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
			if err != nil {
				return dst, err
			}
		}
		return c.zstd.EncodeAll(text, dst), nil
	}
	out := bytes.NewBuffer(dst)
	if c.gzip == nil {
		c.gzip = gzip.NewWriter(out)
	} else {
		c.gzip.Reset(out)
	}
	if _, err = c.gzip.Write(text); err == nil {
		err = c.gzip.Close()
	}
	return out.Bytes(), err
}
