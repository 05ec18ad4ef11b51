// Package table writes Parquet files whose first columns are text and whose others are numbers.
//
// The Parquet library's writer encodes on one goroutine, holds a whole row group, and
// needs the schema first. Here any number of goroutines make finished pages (plain
// encoding, Snappy, a checksum), and one Writer only places them. The pages of a column
// must be adjacent within a row group, so those of the first go straight out, and the
// others wait until the row group ends. The schema is in the footer, so
// whether the keys can be called strings is decided when all have been seen.
// The library supplies the format's structures and their Thrift encoding.
package table

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/output/internal/frame"
	"example.com/wordcount/spill"
)

// maxKept is the largest scratch buffer that outlives its page.
const maxKept = 256 << 10

// A Pager makes pages for a Writer. For a batch of rows, call Keys or Numbers for
// each column in turn. The zero value is ready for one goroutine.
//
// A page travels as a frame tagged with its column: the number of values and the size
// when uncompressed, as two 32-bit numbers, and then the bytes for the file.
type Pager struct {
	plain, packed []byte
	header        bytes.Buffer
	thrift        *thrift.Encoder
}

// Keys appends a page of a column of text, given as the keys of pairs.
func (p *Pager) Keys(dst []byte, column int, pairs []spill.Pair) ([]byte, error) {
	if len(pairs) == 1 && len(pairs[0].Key) > maxKept {
		return p.hugeKey(dst, column, pairs[0].Key)
	}
	plain := p.plain[:0]
	for i := range pairs {
		plain = binary.LittleEndian.AppendUint32(plain, uint32(len(pairs[i].Key)))
		plain = append(plain, pairs[i].Key...)
	}
	p.plain = plain
	return p.compressPage(dst, column, len(pairs))
}

// hugeKey wraps key as one Snappy literal, since compressing it would take two more copies.
func (p *Pager) hugeKey(dst []byte, column int, key []byte) ([]byte, error) {
	const longLiteral = 63 << 2
	size := 4 + len(key)
	head := append(binary.AppendUvarint(nil, uint64(size)), longLiteral)
	head = binary.LittleEndian.AppendUint32(head, uint32(size-1))
	head = binary.LittleEndian.AppendUint32(head, uint32(len(key)))
	return p.appendPage(dst, column, 1, size, head, key)
}

// Numbers appends a page of a column, given the bits of its int64 or float64 values.
func (p *Pager) Numbers(dst []byte, column int, values []uint64) ([]byte, error) {
	plain := p.plain[:0]
	for _, v := range values {
		plain = binary.LittleEndian.AppendUint64(plain, v)
	}
	p.plain = plain
	return p.compressPage(dst, column, len(values))
}

func (p *Pager) compressPage(dst []byte, column, values int) ([]byte, error) {
	size := len(p.plain)
	packed := s2.EncodeSnappy(slices.Grow(p.packed[:0], s2.MaxEncodedLen(size)), p.plain)
	if p.packed = packed; size > maxKept {
		p.plain, p.packed = nil, nil
	}
	return p.appendPage(dst, column, values, size, packed, nil)
}

// appendPage appends the page whose compressed bytes are head and then tail.
func (p *Pager) appendPage(dst []byte, column, values, plainSize int, head, tail []byte) ([]byte, error) {
	if p.thrift == nil {
		p.thrift = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&p.header))
	}
	p.header.Reset()
	err := p.thrift.Encode(&format.PageHeader{
		Type:                 format.DataPage,
		UncompressedPageSize: int32(plainSize),
		CompressedPageSize:   int32(len(head) + len(tail)),
		CRC:                  int32(crc32.Update(crc32.ChecksumIEEE(head), crc32.IEEETable, tail)),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues:               int32(values),
			Encoding:                format.Plain,
			DefinitionLevelEncoding: format.RLE,
			RepetitionLevelEncoding: format.RLE,
		}),
	})
	if err != nil {
		return dst, err
	}
	dst, start := frame.Begin(dst, uint32(column))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(values))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(p.header.Len()+plainSize))
	dst = append(append(dst, p.header.Bytes()...), head...)
	return frame.End(append(dst, tail...), start), nil
}
