package codec

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"example.com/wordcount/mr/internal/memory"
)

// An xz stream is a header, independent blocks, an index that repeats the sizes
// of the blocks, and a footer. The library gets one block at a time (xzblock.go),
// so that each is charged for its own dictionary, and several can be decoded at
// once. What lies around the blocks is checked here.

const (
	xzMagic     = "\xfd7zXZ\x00"
	xzHeaderLen = 12 // and of the footer
	// xzSmallestPiece keeps blocks that are quickly decoded on one goroutine.
	xzSmallestPiece = 32 << 10

	errXZIndex damage = "the index does not match the blocks"
)

// xzHeader is the header of a stream.
type xzHeader [xzHeaderLen]byte

func (h *xzHeader) flags() []byte { return h[len(xzMagic):][:2] }

// checkLen is the size of the checksum after each block.
func (h *xzHeader) checkLen() int {
	if kind := h.flags()[1] & 0x0f; kind > 0 {
		return 4 << ((kind - 1) / 3)
	}
	return 0
}

type xzDecoder struct {
	header   xzHeader
	inStream bool
	block    xzBlockDecoder
	blocks   uint64
	records  uint32 // a CRC of what the index must list
}

func xzMemory(head []byte) int {
	if block, err := parseXZBlock(head[min(len(head), xzHeaderLen):]); err == nil {
		return block.memory()
	}
	return 0
}

// hasCRC reports whether data ends in the CRC of the rest of it.
func hasCRC(data []byte) bool {
	end := len(data) - 4
	return crc32.ChecksumIEEE(data[:end]) == binary.LittleEndian.Uint32(data[end:])
}

func (d *xzDecoder) inFrame() bool { return d.inStream }

func (d *xzDecoder) release() { d.block.release() }

func (d *xzDecoder) begin(src *source) (io.Reader, error) {
	if !d.inStream {
		return nil, d.beginStream(src)
	}
	if next := src.peek(1); len(next) > 0 && next[0] == 0 {
		d.inStream = false
		return nil, d.endStream(src)
	}
	d.block.header = d.header
	_, err := d.block.begin(src)
	return d, err
}

func (d *xzDecoder) beginStream(src *source) error {
	header, err := src.take(xzHeaderLen)
	if err != nil {
		return err
	}
	if !hasCRC(header[len(xzMagic):]) {
		return errHeader
	}
	d.header, d.inStream, d.blocks, d.records = xzHeader(header), true, 0, 0
	return nil
}

func (d *xzDecoder) Read(p []byte) (int, error) {
	n, err := d.block.Read(p)
	if err == io.EOF {
		d.record(d.block.found)
	}
	return n, err
}

// record notes what the index must say of a block.
func (d *xzDecoder) record(b xzSizes) {
	record := binary.AppendUvarint(nil, uint64(b.header+b.data+d.header.checkLen()))
	d.records = crc32.Update(d.records, crc32.IEEETable, binary.AppendUvarint(record, uint64(b.decoded)))
	d.blocks++
}

// split takes the blocks that state their sizes, as those of xz -T and pixz do.
func (d *xzDecoder) split(look lookahead, _ *piece, b *memory.Budget) *piece {
	block, err := parseXZBlock(look(xzMaxBlockHeader))
	if !d.inStream || err != nil || block.data == 0 || block.decoded < xzSmallestPiece {
		return nil
	}
	header := d.header
	return &piece{
		size: block.header + block.data + -block.data&3 + header.checkLen(), decoded: block.decoded, memory: block.memory(),
		decode: func(dst, src []byte) (int, error) { return decodeUnits(&xzBlockDecoder{header: header}, dst, src, b) },
		commit: func() { d.record(block.xzSizes) },
	}
}

// endStream reads the index and the footer, whose every byte is known by now.
func (d *xzDecoder) endStream(src *source) error {
	start := src.offset
	head := binary.AppendUvarint([]byte{0}, d.blocks)
	if err := expectBytes(src, head, errXZIndex); err != nil {
		return err
	}
	crc, records := crc32.ChecksumIEEE(head), uint32(0)
	for numbers := 2 * d.blocks; numbers > 0; {
		b, err := src.take(1)
		if err != nil {
			return err
		}
		crc, records = crc32.Update(crc, crc32.IEEETable, b), crc32.Update(records, crc32.IEEETable, b)
		if b[0] < 0x80 {
			numbers--
		}
	}
	if records != d.records {
		return errXZIndex
	}
	padding := make([]byte, (start-src.offset)&3)
	if err := expectBytes(src, binary.LittleEndian.AppendUint32(padding, crc32.Update(crc, crc32.IEEETable, padding)), errXZIndex); err != nil {
		return err
	}
	fields := append(binary.LittleEndian.AppendUint32(nil, uint32((src.offset-start)/4-1)), d.header.flags()...)
	footer := slices.Concat(binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(fields)), fields, []byte("YZ"))
	return expectBytes(src, footer, damage("invalid footer"))
}

func expectBytes(src *source, want []byte, otherwise error) error {
	got, err := src.take(len(want))
	if err == nil && !bytes.Equal(got, want) {
		return otherwise
	}
	return err
}
