package parquet

import (
	"bytes"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/s2"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/spare"
)

const (
	// pageSlack is room after a page, which lets the libraries move whole vectors.
	pageSlack    = 256
	brotliMemory = 17 << 20 // the largest window, and the tables

	errDecompress damaged = "a page cannot be decompressed"
)

func codecMemory(c spec.CompressionCodec) int {
	switch c {
	case spec.Gzip, spec.Zstd:
		return codec.DecodeMemory
	case spec.Brotli:
		return brotliMemory
	}
	return 0
}

// decompress fills exactly dst, which has pageSlack bytes of capacity to spare.
func (c *column) decompress(dst, src []byte) error {
	var n int
	var err error
	switch c.codec {
	case spec.Snappy:
		if n, err = s2.DecodedLen(src); err == nil && n == len(dst) {
			_, err = s2.Decode(dst, src)
		}
	case spec.Gzip:
		n, err = codec.Decode(codec.Gzip, dst, src, c.budget)
	case spec.Zstd:
		n, err = codec.Decode(codec.Zstd, dst[:len(dst)+pageSlack], src, c.budget)
	case spec.Brotli:
		n, err = c.decodeBrotli(dst, src)
	case spec.Lz4:
		if n, err = codec.Decode(codec.HadoopLZ4, dst, src, c.budget); err == nil && n == len(dst) {
			return nil
		}
		fallthrough // some writers put a bare block under the same name
	case spec.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return fmt.Errorf("the Parquet codec %v is not supported", c.codec)
	}
	if err != nil || n != len(dst) {
		return errDecompress
	}
	return nil
}

func (c *column) decodeBrotli(dst, src []byte) (int, error) {
	if c.brotli == nil {
		spare.Reclaim(c.budget)
		c.brotli = new(brotli.Reader)
	}
	if err := c.brotli.Reset(bytes.NewReader(src)); err != nil {
		return 0, err
	}
	return io.ReadFull(c.brotli, dst)
}
