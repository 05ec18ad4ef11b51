package codec

import (
	"encoding/binary"
	"io"
	"math/bits"

	"github.com/klauspost/compress/zstd"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// The library allocates a frame's whole window on its first block. So it gets
// each frame under a rewritten header, whose window is within what has been
// charged: a size class that pooled decoders share, and no larger than a short
// frame can fill.

const (
	zstdMagic       = "\x28\xb5\x2f\xfd"
	zstdMaxHeader   = 18
	zstdBlockHeader = 3
	zstdMaxBlock    = 128 << 10
	zstdChecksumLen = 4
	zstdMaxWindow   = 1 << 41
	zstdStateSize   = 768 << 10 // the library's tables and block buffers
)

var zstdStreams spare.Pool[zstdState]

// zstdState is a decoder of the library, made on first use.
type zstdState struct{ *zstd.Decoder }

func (s *zstdState) prepare() (err error) {
	if s.Decoder == nil {
		s.Decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true),
			zstd.WithDecoderMaxWindow(zstdMaxWindow), zstd.WithDecoderMaxMemory(zstdMaxWindow))
	}
	return err
}

type zstdDecoder struct {
	wholeFrames
	state       *zstdState
	window      int // of state
	frame       blockFrame
	header      [zstdMaxHeader]byte
	hasChecksum bool
}

// windowClass rounds up a window, which always holds a whole block.
func windowClass(n uint64) int { return spare.Round(int(min(max(n, zstdMaxBlock), zstdMaxWindow))) }

// zstdWindow returns the window that a frame asks for.
func zstdWindow(h *zstd.Header) int {
	if h.SingleSegment || h.HasFCS && h.FrameContentSize < h.WindowSize {
		return windowClass(h.FrameContentSize)
	}
	return windowClass(h.WindowSize)
}

func zstdMemory(head []byte) int {
	var h zstd.Header
	if h.Decode(head) != nil {
		return zstdStateSize
	}
	return zstdStateSize + zstdWindow(&h)
}

func (d *zstdDecoder) begin(src *source) (io.Reader, error) {
	var h zstd.Header
	switch err := h.Decode(src.peek(zstdMaxHeader)); {
	case err == io.ErrUnexpectedEOF:
		return nil, src.short()
	case err != nil:
		return nil, errHeader
	case h.DictionaryID != 0:
		return nil, errDictionary
	}
	window := zstdWindow(&h)
	if err := src.reserve(zstdStateSize+window, "a zstd window"); err != nil {
		return nil, err
	}
	if window > d.window && !h.HasFCS {
		if size, decoded := measureZstd(func(int) []byte { return src.peek(sourceSize / 8) }); size > 0 {
			window = min(window, windowClass(uint64(decoded)))
		}
	}
	if window > d.window {
		d.release()
		d.state, d.window = zstdStreams.Get(zstdStateSize+window, src.budget), window
	}
	if err := d.state.prepare(); err != nil {
		return nil, err
	}
	src.advance(h.HeaderSize)
	d.hasChecksum = h.HasCheckSum
	d.frame = blockFrame{src: src, header: appendZstdHeader(d.header[:0], &h, d.window), next: d.nextBlock, end: io.EOF}
	return d, d.state.Reset(&d.frame)
}

func appendZstdHeader(dst []byte, h *zstd.Header, window int) []byte {
	const hasChecksum, hasLongSize = 0x04, 0xc0
	var flags byte
	if h.HasCheckSum {
		flags |= hasChecksum
	}
	if h.HasFCS {
		flags |= hasLongSize
	}
	log := bits.Len(uint(window)) - 1
	dst = append(append(dst, zstdMagic...), flags, byte((log-10)<<3|window>>(log-3)&7))
	if h.HasFCS {
		dst = binary.LittleEndian.AppendUint64(dst, h.FrameContentSize)
	}
	return dst
}

func (d *zstdDecoder) Read(p []byte) (int, error) {
	n, err := d.state.Read(p)
	return n, d.frame.explain(err)
}

func (d *zstdDecoder) release() {
	if d.state != nil && d.state.Decoder != nil && d.state.Reset(nil) == nil {
		zstdStreams.Put(zstdStateSize+d.window, d.state)
	}
	d.state, d.window = nil, 0
}

func (d *zstdDecoder) nextBlock() (size int, last bool, err error) {
	header := d.frame.src.peek(zstdBlockHeader)
	if len(header) < zstdBlockHeader {
		return 0, false, d.frame.src.short()
	}
	size, _, last = measureZstdBlock(header, d.hasChecksum)
	return size, last, nil
}

// measureZstdBlock returns the size of a block, with the checksum after the
// last, and the most that it decodes to.
func measureZstdBlock(header []byte, hasChecksum bool) (size, decoded int, last bool) {
	const raw, repeated = 0, 1
	fields := int(header[0]) | int(header[1])<<8 | int(header[2])<<16
	size, decoded, last = fields>>3, zstdMaxBlock, fields&1 != 0
	switch fields >> 1 & 3 {
	case raw:
		decoded = size
	case repeated:
		size, decoded = 1, size
	}
	if last && hasChecksum {
		size += zstdChecksumLen
	}
	return zstdBlockHeader + size, decoded, last
}

func (d *zstdDecoder) split(look lookahead, _ *piece, b *memory.Budget) *piece {
	return gatherFrames(Zstd, look, b, measureZstd)
}

// measureZstd measures a frame by hopping from block to block.
func measureZstd(look lookahead) (size, decoded int) {
	var h zstd.Header
	if h.Decode(look(zstdMaxHeader)) != nil {
		return 0, 0
	}
	size = h.HeaderSize + int(h.SkippableSize)
	for last := h.Skippable; !last; {
		data := look(size + zstdBlockHeader)
		if len(data) < size+zstdBlockHeader {
			return 0, 0
		}
		var blockSize, blockDecoded int
		blockSize, blockDecoded, last = measureZstdBlock(data[size:], h.HasCheckSum)
		size, decoded = size+blockSize, decoded+blockDecoded
	}
	if len(look(size)) < size {
		return 0, 0
	}
	if h.HasFCS {
		decoded = int(min(uint64(decoded), h.FrameContentSize))
	}
	return size, decoded
}
