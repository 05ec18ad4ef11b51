// Package codec knows compressed streams by their content and decodes them.
//
// Every format is a sequence of frames (members, streams) that each start with
// a magic number. One loop, in reader.go, owns what lies between frames: zero
// padding, skippable frames and the end. A decoder sees a single frame, and
// running out of input inside one is always an error. So no cut reads as a
// clean end, whatever a library would make of it.
//
// A frame's header says how much memory it needs, and that is charged before
// it is allocated. Frames whose end can be found without decoding them are
// decoded ahead on other cores, in pieces.go.
package codec

import (
	"bytes"
	"encoding/binary"
	"path"
	"strings"
)

// SniffLen is how much of a stream Sniff and Memory want to see.
const SniffLen = 512

// Format is a kind of compression.
type Format uint8

// The formats. Deflate is the raw stream in a zip member; Sniff never gives it.
const (
	None Format = iota
	Gzip
	Zstd
	Bzip2
	XZ
	LZ4
	Deflate
)

func (f Format) String() string {
	return [...]string{None: "plain", Gzip: "gzip", Zstd: "zstd", Bzip2: "bzip2", XZ: "xz", LZ4: "lz4", Deflate: "deflate"}[f]
}

// Sniff returns the format of the stream that starts with head, which holds
// SniffLen bytes or all of the stream.
func Sniff(_ string, head []byte) Format {
	rest := afterSkippable(head)
	format := frameFormat(rest)
	if len(rest) < len(head) && format != LZ4 {
		return Zstd
	}
	return format
}

// TrimSuffix returns the name of what a compressed file holds.
func TrimSuffix(name string) string {
	suffix := path.Ext(name)
	switch strings.ToLower(suffix) {
	case ".gz", ".gzip", ".bgz", ".zst", ".zstd", ".bz2", ".xz", ".lzma", ".lz4", ".br", ".deflate", ".snappy", ".sz":
		return strings.TrimSuffix(name, suffix)
	case ".tgz", ".tzst", ".tbz", ".tbz2", ".txz", ".tlz":
		return strings.TrimSuffix(name, suffix) + ".tar"
	}
	return name
}

// Memory returns what a reader needs for the first frame of the stream that
// starts with head.
func Memory(f Format, head []byte) int64 {
	head = afterSkippable(head)
	n := sourceSize
	switch f {
	case None:
		return 0
	case Gzip, Deflate:
		n += inflaterSize
	case Zstd:
		n += zstdMemory(head)
	case Bzip2:
		n += bzip2Memory
	case XZ:
		n += xzMemory(head)
	case LZ4:
		n += lz4Memory(head)
	}
	return int64(n)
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
