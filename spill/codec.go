package spill

// Records are stored in blocks, and a block in rows. A row's value is one byte of flags and then at most
// maxRow bytes of the block, compressed. Only a block of one long key needs more rows than one.

import (
	"fmt"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

const (
	blockSize = 32 << 10 // a block ends at the first record that reaches this
	longKey   = 8 << 10  // a longer key is a block by itself
	maxRow    = blockSize + longKey + maxHeader

	zstdRow      = 1 << 0 // else s2
	continuedRow = 1 << 1 // more of the block of the row before

	zstdEncoderMemory = 1 << 20
	zstdDecoderMemory = 256 << 10
)

// Codec says how runs are compressed. Runs of either kind can be read together.
type Codec string

// The zero Codec is S2.
const (
	S2   Codec = "s2"
	Zstd Codec = "zstd" // slower and smaller
)

// Validate reports a codec that does not exist.
func (c Codec) Validate() error {
	if c != "" && c != S2 && c != Zstd {
		return fmt.Errorf("Job.SpillCodec %q is neither %s nor %s", string(c), S2, Zstd)
	}
	return nil
}

// compressor makes the values of rows.
type compressor struct {
	zstd *zstd.Encoder // nil for s2
	row  []byte
}

func newCompressor(codec Codec) (*compressor, error) {
	c := &compressor{row: make([]byte, 1+s2.MaxEncodedLen(maxRow))}
	if codec != Zstd {
		return c, codec.Validate()
	}
	var err error
	c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(64<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
	return c, err
}

// compress returns the value of a row, which is valid until the next call.
func (c *compressor) compress(data []byte, flags byte) []byte {
	if c.zstd != nil {
		c.row[0] = flags | zstdRow
		return c.zstd.EncodeAll(data, c.row[:1])
	}
	c.row[0] = flags
	return c.row[:1+len(s2.Encode(c.row[1:], data))]
}

// decompressor reads the values of rows. Its zero value is ready.
type decompressor struct{ zstd *zstd.Decoder }

// appendRow appends the data of a row to dst, which has room for maxRow more bytes.
func (d *decompressor) appendRow(dst, row []byte) ([]byte, error) {
	if len(row) == 0 || row[0] > zstdRow|continuedRow {
		return nil, errBlock
	}
	room := dst[len(dst) : len(dst) : len(dst)+maxRow]
	var data []byte
	var err error
	if row[0]&zstdRow != 0 {
		if d.zstd == nil {
			d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(2*maxRow))
			if err != nil {
				return nil, err
			}
		}
		data, err = d.zstd.DecodeAll(row[1:], room)
	} else if size, _ := s2.DecodedLen(row[1:]); size <= maxRow {
		data, err = s2.Decode(room, row[1:])
	}
	if err != nil || len(data) == 0 || len(data) > maxRow {
		return nil, errBlock
	}
	return append(dst, data...), nil // already in place, unless the decoder wanted more room
}

func (d *decompressor) close() {
	if d.zstd != nil {
		d.zstd.Close()
	}
}
