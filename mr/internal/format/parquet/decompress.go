package parquet

import (
	"bytes"
	"encoding/binary"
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
func (g *rows) decompress(dst, src []byte) error {
	var n int
	var err error
	switch c := g.pages.chunk.codec; c {
	case spec.Snappy:
		if n, err = s2.DecodedLen(src); err == nil && n == len(dst) {
			_, err = s2.Decode(dst, src)
		}
	case spec.Gzip:
		n, err = codec.Decode(codec.Gzip, dst, src, g.budget)
	case spec.Zstd:
		n, err = codec.Decode(codec.Zstd, dst[:len(dst)+pageSlack], src, g.budget)
	case spec.Brotli:
		n, err = g.decodeBrotli(dst, src)
	case spec.Lz4, spec.Lz4Raw:
		if c == spec.Lz4 && decodeHadoopLZ4(dst, src) {
			return nil
		}
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return fmt.Errorf("the Parquet codec %v is not supported", c)
	}
	if err != nil || n != len(dst) {
		return errDecompress
	}
	return nil
}

func (g *rows) decodeBrotli(dst, src []byte) (int, error) {
	if g.brotli == nil {
		spare.Reclaim(g.budget)
		g.brotli = new(brotli.Reader)
	}
	if err := g.brotli.Reset(bytes.NewReader(src)); err != nil {
		return 0, err
	}
	return io.ReadFull(g.brotli, dst)
}

// decodeHadoopLZ4 tries src as blocks that each follow their two sizes. Some
// writers put a bare block under the same name.
func decodeHadoopLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		decoded, size := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; decoded > len(dst) || size > len(src) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:size], dst[:decoded]); err != nil || n != decoded {
			return false
		}
		dst, src = dst[decoded:], src[size:]
	}
	return len(src) == 0 && len(dst) == 0
}
