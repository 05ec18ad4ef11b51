package codec

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"slices"
)

// An xz stream is a header, blocks of LZMA2 that each end in a check, an index
// that repeats the sizes of the blocks, and a footer. The library decodes the
// LZMA2. The rest is read here, because the library's own reader takes a cut
// between blocks for the end, and allocates whatever dictionary a block names.

const (
	xzMagic     = "\xfd7zXZ\x00"
	xzHeaderLen = 12 // and of the footer
	xzLZMA2     = 0x21

	errXZIndex  damage = "the index does not match the blocks"
	errXZFilter damage = "filters other than LZMA2 are not supported"
)

type xzDecoder struct {
	src    *source
	charge *charge
	flags  [2]byte
	check  hash.Hash // nil if the stream has none
	lzma   lzma2Decoder

	inBlock bool
	block   xzBlock
	start   int64 // of the block's data in src
	decoded uint64

	blocks  uint64
	records uint32 // a CRC of what the index must list
}

// xzBlock is a block's header. A size that it does not state is 0.
type xzBlock struct {
	headerLen     int
	size, decoded uint64
	dictionary    int
}

func xzMemory(head []byte) int {
	if len(head) > xzHeaderLen {
		if block, err := parseXZBlock(head[xzHeaderLen:]); err == nil {
			return lzma2Memory(block.dictionary)
		}
	}
	return 0
}

// hasCRC reports whether data ends in the CRC of the rest of it.
func hasCRC(data []byte) bool {
	end := len(data) - 4
	return crc32.ChecksumIEEE(data[:end]) == binary.LittleEndian.Uint32(data[end:])
}

func (d *xzDecoder) begin(src *source, c *charge) error {
	header, err := src.take(xzHeaderLen)
	if err != nil {
		return err
	}
	if header = header[len(xzMagic):]; !hasCRC(header) {
		return errHeader
	}
	d.src, d.charge, d.flags, d.blocks, d.records = src, c, [2]byte(header), 0, 0
	switch d.flags {
	case [2]byte{0, 0}:
		d.check = nil
	case [2]byte{0, 1}:
		d.check = crc32.NewIEEE()
	case [2]byte{0, 4}:
		d.check = crc64.New(crc64.MakeTable(crc64.ECMA))
	case [2]byte{0, 10}:
		d.check = sha256.New()
	default:
		return damage("unknown kind of check")
	}
	return nil
}

func (d *xzDecoder) release() { d.lzma.release() }

func (d *xzDecoder) Read(p []byte) (int, error) {
	if !d.inBlock {
		return 0, d.beginBlock()
	}
	n, err := d.lzma.Read(p)
	d.decoded += uint64(n)
	if d.check != nil {
		d.check.Write(p[:n])
	}
	if err == io.EOF {
		err = d.endBlock()
	}
	return n, err
}

func xzBlockHeaderLen(first byte) int { return 4 * (int(first) + 1) }

func parseXZBlock(data []byte) (xzBlock, error) {
	const moreFilters, reserved, hasSize, hasDecoded = 0x03, 0x3c, 0x40, 0x80
	b := xzBlock{headerLen: xzBlockHeaderLen(data[0])}
	if data[0] == 0 || len(data) < b.headerLen || !hasCRC(data[:b.headerLen]) || data[1]&reserved != 0 {
		return b, errHeader
	}
	flags, rest := data[1], data[2:b.headerLen-4]
	number := func(present byte) uint64 {
		if flags&present == 0 {
			return 0
		}
		value, n := binary.Uvarint(rest)
		if rest = rest[max(n, 0):]; n <= 0 {
			rest = nil
		}
		return value
	}
	b.size, b.decoded = number(hasSize), number(hasDecoded)
	switch {
	case len(rest) < 3:
		return b, errHeader
	case flags&moreFilters != 0 || rest[0] != xzLZMA2:
		return b, errXZFilter
	case rest[1] != 1 || rest[2] > 40:
		return b, errHeader
	}
	b.dictionary = int(2|rest[2]&1) << (11 + rest[2]/2)
	if b.decoded > 0 {
		b.dictionary = int(min(uint64(b.dictionary), b.decoded))
	}
	return b, nil
}

func (d *xzDecoder) beginBlock() error {
	next := d.src.peek(1)
	switch {
	case len(next) == 0:
		return d.src.short()
	case next[0] == 0:
		return d.endStream()
	}
	header, err := d.src.take(xzBlockHeaderLen(next[0]))
	if err != nil {
		return err
	}
	if d.block, err = parseXZBlock(header); err != nil {
		return err
	}
	d.inBlock, d.start, d.decoded = true, d.src.offset, 0
	return d.lzma.begin(d.src, d.charge, d.block.dictionary)
}

func (d *xzDecoder) endBlock() error {
	size := uint64(d.src.offset - d.start)
	if d.block.size != 0 && d.block.size != size || d.block.decoded != 0 && d.block.decoded != d.decoded {
		return errSize
	}
	var sum []byte
	if d.check != nil {
		if sum = d.check.Sum(nil); len(sum) < sha256.Size {
			slices.Reverse(sum) // CRCs are stored with the low byte first
		}
		d.check.Reset()
	}
	record := binary.AppendUvarint(nil, uint64(d.block.headerLen+len(sum))+size)
	d.records = crc32.Update(d.records, crc32.IEEETable, binary.AppendUvarint(record, d.decoded))
	d.inBlock = false
	d.blocks++
	return d.expect(append(make([]byte, -size&3), sum...), errChecksum)
}

// endStream reads the index and the footer, whose every byte is known by now.
func (d *xzDecoder) endStream() error {
	start := d.src.offset
	head := binary.AppendUvarint([]byte{0}, d.blocks)
	if err := d.expect(head, errXZIndex); err != nil {
		return err
	}
	crc, records := crc32.ChecksumIEEE(head), uint32(0)
	for numbers := 2 * d.blocks; numbers > 0; {
		b, err := d.src.take(1)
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
	padding := make([]byte, (start-d.src.offset)&3)
	if err := d.expect(binary.LittleEndian.AppendUint32(padding, crc32.Update(crc, crc32.IEEETable, padding)), errXZIndex); err != nil {
		return err
	}
	fields := append(binary.LittleEndian.AppendUint32(nil, uint32((d.src.offset-start)/4-1)), d.flags[:]...)
	footer := slices.Concat(binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(fields)), fields, []byte("YZ"))
	if err := d.expect(footer, damage("invalid footer")); err != nil {
		return err
	}
	return io.EOF
}

func (d *xzDecoder) expect(want []byte, otherwise error) error {
	got, err := d.src.take(len(want))
	if err == nil && !bytes.Equal(got, want) {
		return otherwise
	}
	return err
}
