package arrow

import (
	"io"

	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/memory"
)

const (
	windowSize = 64 << 10
	// afterSeek is how much of the window is filled when reading jumps about, as views may.
	afterSeek = 2 << 10
	// maxRatio is more than zstd or lz4 can compress.
	maxRatio = 1 << 16
)

// A buffer reads one buffer of a batch through a window. One that is compressed
// is decoded as it is read, so it cannot go back beyond the window.
type buffer struct {
	stored *io.SectionReader
	size   int64 // when decoded

	codec         codec.Format
	decoderMemory int64
	decoder       io.ReadCloser
	decoded       int64 // how far the decoder has come

	window []byte
	start  int64 // of the window
}

// locate reads no more than what tells the buffer's size and needs.
func (b *batch) locate(s span) (*buffer, error) {
	if s.size == 0 {
		return &buffer{}, nil
	}
	if b.codec == codec.None {
		return &buffer{stored: io.NewSectionReader(b.body, s.offset, s.size), size: s.size}, nil
	}
	const sizeSize, notCompressed, longestHeader = 8, -1, 32
	if s.size < sizeSize {
		return nil, errValues
	}
	head := make([]byte, min(s.size, sizeSize+longestHeader))
	if err := table.ReadAt(b.body, head, s.offset); err != nil {
		return nil, err
	}
	found := &buffer{stored: io.NewSectionReader(b.body, s.offset+sizeSize, s.size-sizeSize), size: number(head, 0)}
	switch {
	case found.size == notCompressed:
		found.size = s.size - sizeSize
	case found.size < 0 || found.size > maxSize || found.size/maxRatio > s.size || found.size > 0 && codec.Sniff("", head[sizeSize:]) != b.codec:
		return nil, damaged("a buffer is not compressed as its batch says")
	case found.size > 0:
		found.codec, found.decoderMemory = b.codec, codec.Memory(b.codec, head[sizeSize:])
	}
	return found, nil
}

func (b *buffer) windowSize() int { return int(min(b.size, windowSize)) }

// peek returns n bytes, no more than windowSize, that are valid until the next call.
func (b *buffer) peek(offset int64, n int) ([]byte, error) {
	if offset < b.start || offset+int64(n) > b.start+int64(len(b.window)) {
		if err := b.slide(offset, n); err != nil {
			return nil, err
		}
	}
	return b.window[offset-b.start:][:n], nil
}

// slide moves the window to offset, and fills at least n bytes of it.
func (b *buffer) slide(offset int64, n int) error {
	if offset < 0 || offset > b.size-int64(n) {
		return errValues
	}
	size := int(min(int64(cap(b.window)), b.size-offset))
	if offset < b.start || offset > b.start+2*windowSize {
		size = min(size, max(n, afterSeek))
	}
	kept := b.overlap(b.window[:size], offset)
	b.window, b.start = b.window[:size], offset
	return b.fetch(b.window[kept:], offset+int64(kept))
}

// overlap copies what the window has from offset on.
func (b *buffer) overlap(dst []byte, offset int64) int {
	if offset < b.start || offset >= b.start+int64(len(b.window)) {
		return 0
	}
	return copy(dst, b.window[offset-b.start:])
}

// read fills dst, which may be of any size, from within the buffer.
func (b *buffer) read(dst []byte, offset int64) error {
	n := b.overlap(dst, offset)
	switch dst, offset = dst[n:], offset+int64(n); {
	case len(dst) == 0:
		return nil
	case len(dst) >= cap(b.window):
		return b.fetch(dst, offset)
	}
	err := b.slide(offset, len(dst))
	copy(dst, b.window)
	return err
}

// fetch fills dst without the window.
func (b *buffer) fetch(dst []byte, offset int64) (err error) {
	switch {
	case len(dst) == 0:
		return nil
	case b.codec == codec.None:
		return table.ReadAt(b.stored, dst, offset)
	case offset < b.decoded:
		return errValues
	case offset > b.decoded:
		_, err = io.CopyN(io.Discard, b.decoder, offset-b.decoded)
	}
	if err == nil {
		_, err = io.ReadFull(b.decoder, dst)
	}
	if b.decoded = offset + int64(len(dst)); err == nil && b.decoded == b.size {
		_, err = io.CopyN(io.Discard, b.decoder, 1) // only at its end does a decoder verify a checksum
		if err == io.EOF {
			return nil
		}
	}
	if b.decoded == b.size && err == nil || err == io.EOF || err == io.ErrUnexpectedEOF {
		return damaged("a compressed buffer has the wrong size")
	}
	return err
}

// open starts the decoder, if there is to be one. The caller has reserved
// decoderMemory, so the decoder draws on a budget of its own of just that size.
func (b *buffer) open(job *memory.Budget) error {
	if b.codec == codec.None {
		return nil
	}
	lease, err := memory.NewBudget(b.decoderMemory, 1).Reserve(0, "an Arrow buffer")
	if err == nil {
		b.decoder, err = codec.NewReader(b.codec, b.stored, codec.Options{Budget: job, Lease: lease})
	}
	return err
}

func (b *buffer) close() {
	if b.decoder != nil {
		_ = b.decoder.Close() // it was only read
		b.decoder = nil
	}
}

// load reads a compressed buffer whole, for those who jump about in it.
func (b *buffer) load(job *memory.Budget) error {
	defer b.close()
	if err := b.open(job); err != nil {
		return err
	}
	b.window = make([]byte, b.size)
	return b.fetch(b.window, 0)
}
