// Package codec recognizes compressed streams and decodes them.
//
// Most formats are a sequence of frames (members, streams) that each start with
// a magic number. One loop, in reader.go, owns what lies between frames: zero
// padding, skippable frames and the end. A decoder sees a single frame, and
// running out of input inside one is always an error. So no cut reads as a
// clean end, whatever a library would make of it.
//
// A frame's header says how much memory it needs, and that is charged before
// it is allocated. Frames and blocks whose end can be found without decoding
// them are decoded on other cores, in ahead.go.
package codec

import (
	"bytes"
	"encoding/binary"
	"path"
	"slices"
	"strings"
)

// SniffLen is how much of a stream Sniff and Memory want to see.
const SniffLen = 512

// Format is a kind of compression.
type Format uint8

// The formats. Those from Brotli on have no signature.
const (
	None Format = iota
	Gzip
	Zstd
	Bzip2
	XZ
	LZ4
	Snappy // framed
	Brotli
	LZMA
	Zlib // Hadoop's .deflate
	HadoopSnappy
	HadoopLZ4
	Deflate // the raw stream in a zip member; Sniff never gives it
)

func (f Format) String() string {
	return [...]string{
		None: "plain", Gzip: "gzip", Zstd: "zstd", Bzip2: "bzip2", XZ: "xz", LZ4: "lz4", Snappy: "snappy",
		Brotli: "brotli", LZMA: "lzma", Zlib: "zlib", HadoopSnappy: "Hadoop snappy", HadoopLZ4: "Hadoop lz4", Deflate: "deflate",
	}[f]
}

func (f Format) hasSignature() bool { return f < Brotli }

func newDecoder(f Format) decoder {
	switch f {
	case Gzip, Zlib, Deflate:
		return &deflateDecoder{format: f}
	case Zstd:
		return new(zstdDecoder)
	case Bzip2:
		return new(bzip2Decoder)
	case XZ:
		return new(xzDecoder)
	case LZ4:
		return new(lz4Decoder)
	case HadoopSnappy, HadoopLZ4:
		return &hadoopDecoder{snappy: f == HadoopSnappy}
	}
	return &streamDecoder{format: f}
}

// otherSignatures start what is not compressed, whatever its name says.
var otherSignatures = []string{"PK\x03\x04", "PAR1", "ARROW1", "%PDF-", "version https://git-lfs"}

// Sniff returns the format of the stream that starts with head, which holds
// SniffLen bytes or all of the stream. Only if head has no signature does the
// suffix of name decide, and only for a format that has none.
func Sniff(name string, head []byte) Format {
	rest := afterSkippable(head)
	switch format := frameFormat(rest); {
	case len(rest) < len(head) && format != LZ4:
		return Zstd
	case format != None || len(head) == 0:
		return format
	case hasPrefix(head, "\x5d\x00\x00") && lzmaMemory(head) > 0: // as every common writer starts it
		return LZMA
	}
	format, _ := bySuffix(name)
	if format != None && slices.ContainsFunc(otherSignatures, func(s string) bool { return hasPrefix(head, s) }) {
		return None
	}
	return format
}

// TrimSuffix returns the name of what a compressed file holds.
func TrimSuffix(name string) string {
	_, inner := bySuffix(name)
	return inner
}

// bySuffix returns the format without a signature that name stands for, if any,
// and name without the suffix of any compression.
func bySuffix(name string) (f Format, inner string) {
	suffix := path.Ext(name)
	inner = strings.TrimSuffix(name, suffix)
	switch strings.ToLower(suffix) {
	case ".br":
		return Brotli, inner
	case ".lzma":
		return LZMA, inner
	case ".deflate", ".zz":
		return Zlib, inner
	case ".snappy":
		return HadoopSnappy, inner
	case ".lz4":
		return HadoopLZ4, inner
	case ".gz", ".gzip", ".bgz", ".zst", ".zstd", ".bz2", ".xz", ".sz":
		return None, inner
	case ".tgz", ".tzst", ".tbz", ".tbz2", ".txz", ".tlz":
		return None, inner + ".tar"
	}
	return None, name
}

// Memory returns what a reader needs for the first frame of the stream that
// starts with head.
func Memory(f Format, head []byte) int64 {
	if f == None {
		return 0
	}
	return int64(sourceSize + decoderMemory(f, afterSkippable(head)))
}

func decoderMemory(f Format, head []byte) int {
	switch f {
	case Zstd:
		return zstdMemory(head)
	case Bzip2:
		return bzip2StateSize
	case XZ:
		return xzMemory(head)
	case LZ4:
		return lz4Memory(head)
	case Snappy:
		return snappyMemory
	case Brotli:
		return brotliMemory(head)
	case LZMA:
		return lzmaMemory(head)
	case HadoopSnappy, HadoopLZ4:
		return hadoopMemory
	}
	return inflaterSize
}

// magicLen is how many bytes frameFormat looks at.
const magicLen = 15

func frameFormat(head []byte) Format {
	switch {
	case hasPrefix(head, gzipMagic):
		return Gzip
	case hasPrefix(head, zstdMagic):
		return Zstd
	case hasPrefix(head, xzMagic):
		return XZ
	case hasPrefix(head, lz4Magic), hasPrefix(head, lz4LegacyMagic):
		return LZ4
	case hasPrefix(head, snappyMagic):
		return Snappy
	case isBzip2(head):
		return Bzip2
	}
	return None
}

// skippableLen returns the size of the skippable frame of zstd or lz4 that
// head starts with, or 0.
func skippableLen(head []byte) int {
	const magic, headerLen = 0x184d2a50, 8
	if len(head) < 4 || binary.LittleEndian.Uint32(head)&^0xf != magic {
		return 0
	}
	if len(head) < headerLen {
		return headerLen
	}
	return headerLen + int(binary.LittleEndian.Uint32(head[4:]))
}

func afterSkippable(head []byte) []byte {
	for n := skippableLen(head); n > 0; n = skippableLen(head) {
		head = head[min(n, len(head)):]
	}
	return head
}

func hasPrefix(data []byte, prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
