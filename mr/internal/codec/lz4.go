package codec

import (
	"encoding/binary"
	"io"

	"github.com/pierrec/lz4/v4"

	"example.com/wordcount/mr/internal/spare"
)

const (
	lz4Magic       = "\x04\x22\x4d\x18"
	lz4LegacyMagic = "\x02\x21\x4c\x18"
	lz4LegacyBlock = 8 << 20
	lz4History     = 128 << 10 // as the library keeps it
	lz4Word        = 4         // a block's size, or a checksum
)

// The flags of a frame.
const (
	lz4Dictionary = 1 << iota
	_
	lz4ContentChecksum
	lz4ContentSize
	lz4BlockChecksum
	lz4Independent
)

var lz4Readers spare.Pool[lz4State]

type lz4State struct{ *lz4.Reader }

type lz4Decoder struct {
	wholeFrames
	state *lz4State
	size  int // of state
	flags byte
	frame blockFrame
}

// lz4Memory counts a block as read and as decoded, and if the blocks are linked
// twice more, as the old history and the new.
func lz4Memory(head []byte) int {
	if hasPrefix(head, lz4LegacyMagic) {
		return lz4.CompressBlockBound(lz4LegacyBlock) * 2
	}
	if len(head) < 6 {
		return 0
	}
	block := 1 << (8 + 2*(head[5]>>4&7))
	if head[4]&lz4Independent == 0 {
		return 4 * (block + lz4History)
	}
	return 2*block + lz4History
}

func (d *lz4Decoder) begin(src *source) (io.Reader, error) {
	const shortestHeader = 7
	head := src.peek(shortestHeader)
	switch {
	case hasPrefix(head, lz4LegacyMagic):
		d.flags, d.frame = lz4Independent, blockFrame{src: src, left: len(lz4LegacyMagic), next: d.nextLegacyBlock, end: io.EOF}
	case len(head) < shortestHeader:
		return nil, src.short()
	case head[4]&lz4Dictionary != 0:
		return nil, errDictionary
	default:
		d.flags, d.frame = head[4], blockFrame{src: src, left: shortestHeader, next: d.nextBlock, end: io.EOF}
		d.frame.left += d.sizeIf(lz4ContentSize, 8)
	}
	size := lz4Memory(head)
	if err := src.reserve(size, "an lz4 block"); err != nil {
		return nil, err
	}
	if d.state == nil || size != d.size {
		d.release()
		d.state, d.size = lz4Readers.Get(size, src.budget), size
	}
	if d.state.Reader == nil {
		d.state.Reader = lz4.NewReader(nil)
	}
	d.state.Reset(&d.frame)
	return d, nil
}

func (d *lz4Decoder) sizeIf(flag byte, size int) int {
	if d.flags&flag == 0 {
		return 0
	}
	return size
}

func (d *lz4Decoder) nextBlock() (size int, last bool, err error) {
	const storedBit = 1 << 31
	header := d.frame.src.peek(lz4Word)
	if len(header) < lz4Word {
		return 0, false, d.frame.src.short()
	}
	word := binary.LittleEndian.Uint32(header)
	if word == 0 {
		return lz4Word + d.sizeIf(lz4ContentChecksum, lz4Word), true, nil
	}
	return lz4Word + int(word&^storedBit) + d.sizeIf(lz4BlockChecksum, lz4Word), false, nil
}

// nextLegacyBlock ends the frame, which has no mark for it, at whatever cannot
// be the size of a block.
func (d *lz4Decoder) nextLegacyBlock() (size int, last bool, err error) {
	if header := d.frame.src.peek(lz4Word); len(header) >= lz4Word {
		size = int(binary.LittleEndian.Uint32(header))
	}
	if size == 0 || size > lz4.CompressBlockBound(lz4LegacyBlock) {
		return 0, true, nil
	}
	return lz4Word + size, false, nil
}

func (d *lz4Decoder) Read(p []byte) (int, error) {
	n, err := d.state.Read(p)
	return n, d.frame.explain(err)
}

func (d *lz4Decoder) release() {
	if d.state != nil {
		d.state.Reset(nil)
		lz4Readers.Put(d.size, d.state)
		d.state = nil
	}
}
