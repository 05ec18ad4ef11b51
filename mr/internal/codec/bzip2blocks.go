package codec

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"sync"
)

// A bzip2 stream is a header, blocks and a trailer. The blocks are independent,
// but state no size and start at any bit. So a block is taken to end at the next
// magic number, and the library gets it as a stream of its own. The 48 bits may
// also occur within a block. Cut there, it fails before it yields a byte, and is
// tried again up to the magic number after that.

const (
	bzip2BlockMagic = 0x314159265359
	bzip2EndMagic   = 0x177245385090
	bzip2MagicBits  = 48
	bzip2MarkerBits = bzip2MagicBits + 32 // with the CRC that follows each
	bzip2HeaderLen  = 4

	bzip2MaxBlock = 900_000*20/8 + 64<<10 // every symbol with the longest code
)

// isBzip2 looks past the magic numbers, which are all printable, to a byte
// that text would not have: the top of a position within the first block.
func isBzip2(head []byte) bool {
	const block, end, positionAt = "1AY&SY", "\x17\x72\x45\x38\x50\x90", 14
	if len(head) < 4 || !hasPrefix(head, "BZh") || head[3] < '1' || head[3] > '9' {
		return false
	}
	return hasPrefix(head[4:], end) ||
		hasPrefix(head[4:], block) && (len(head) <= positionAt || head[positionAt]&0x7f <= 900_000>>17)
}

// bzip2Place is where the input stands between two units.
type bzip2Place struct {
	level byte   // from the stream's header; 0 outside a stream
	bit   int    // how many bits of the next byte are consumed
	crc   uint32 // of the stream's blocks so far
}

// passMarker moves over the stream's header or trailer that data starts with,
// and returns its size, or 0 if a block is next. data holds magicLen bytes or all.
func (p *bzip2Place) passMarker(data []byte) (int, error) {
	switch magic := bitsAt(data, p.bit, bzip2MagicBits); {
	case p.level == 0 && isBzip2(data):
		p.level = data[3]
		return bzip2HeaderLen, nil
	case p.level == 0:
		return 0, errHeader
	case 8*len(data) < p.bit+bzip2MarkerBits:
		return 0, errTruncated
	case magic == bzip2BlockMagic:
		return 0, nil
	case magic != bzip2EndMagic:
		return 0, errBlock
	case uint32(bitsAt(data, p.bit+bzip2MagicBits, 32)) != p.crc:
		return 0, errChecksum
	}
	size := (p.bit + bzip2MarkerBits + 7) / 8
	*p = bzip2Place{}
	return size, nil
}

// afterBlock is the place after the block at p, which ends at that bit of data.
func (p *bzip2Place) afterBlock(data []byte, end int) bzip2Place {
	return bzip2Place{p.level, end % 8, bits.RotateLeft32(p.crc, 1) ^ uint32(bitsAt(data, p.bit+bzip2MagicBits, 32))}
}

// standalone returns the block at p, which ends at that bit of data, as a stream.
func (p *bzip2Place) standalone(data []byte, end int) io.Reader {
	whole, odd := (end-p.bit)/8, (end-p.bit)%8
	// The block's last bits, the end's magic number and the CRC, padded with zeros.
	tail := binary.BigEndian.AppendUint64(nil, (bitsAt(data, end-odd, odd)<<bzip2MagicBits|bzip2EndMagic)<<(16-odd))
	crc := bitsAt(data, p.bit+bzip2MagicBits, 32) << (8 - odd)
	tail = append(tail[:6], tail[6]|byte(crc>>32))
	tail = binary.BigEndian.AppendUint32(tail, uint32(crc))[:(odd+bzip2MarkerBits+7)/8]
	return io.MultiReader(bytes.NewReader([]byte{'B', 'Z', 'h', p.level}), &shifted{data[:whole+1], p.bit}, bytes.NewReader(tail))
}

// shifted reads the whole bytes of data that follow its first bits.
type shifted struct {
	data []byte
	bits int
}

func (s *shifted) Read(p []byte) (int, error) {
	n := min(len(p), len(s.data)-1)
	for i := range n {
		p[i] = byte(binary.BigEndian.Uint16(s.data[i:]) >> (8 - s.bits))
	}
	if s.data = s.data[n:]; len(s.data) == 1 {
		return n, io.EOF
	}
	return n, nil
}

// bitsAt returns n bits, at most 56, from that bit of data on. Zeros follow data.
func bitsAt(data []byte, bit, n int) uint64 {
	var word [8]byte
	copy(word[:], data[min(bit/8, len(data)):])
	return binary.BigEndian.Uint64(word[:]) << (bit % 8) >> (64 - n)
}

// bzip2Fragments is the set of all 16 bits in a row of the two magic numbers.
var bzip2Fragments = sync.OnceValue(func() *[1 << 16]bool {
	var set [1 << 16]bool
	for shift := range bzip2MagicBits - 15 {
		set[uint16(uint64(bzip2BlockMagic)>>shift)], set[uint16(uint64(bzip2EndMagic)>>shift)] = true, true
	}
	return &set
})

// findBzip2Magic returns the first bit after from at which a magic number starts,
// or 0. Wherever one lies, it covers two bytes that start at a multiple of four.
func findBzip2Magic(look lookahead, from int) int {
	const stride, step = 4, 32 << 10
	fragments := bzip2Fragments()
	var data []byte
	for i := from / 8 / stride * stride; i < bzip2MaxBlock; i += stride {
		if len(data) < i+8 {
			if data = look(i + step); len(data) < i+2 {
				break
			}
		}
		if !fragments[binary.BigEndian.Uint16(data[i:])] {
			continue
		}
		for bit := max(from+1, 8*(i-stride)); bit <= 8*i && bit+bzip2MagicBits <= 8*len(data); bit++ {
			if magic := bitsAt(data, bit, bzip2MagicBits); magic == bzip2BlockMagic || magic == bzip2EndMagic {
				return bit
			}
		}
	}
	return 0
}
