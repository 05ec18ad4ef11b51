// Package sniff tells text from what only passes for it: archives and documents
// that cannot be read, pictures and programs, and UTF-16 without a mark.
//
// Many signatures are two or three letters, with which a sentence may start as
// well. So they count only if the first bytes are not text. That also keeps the
// library, which tries some hundred signatures, away from ordinary files.
package sniff

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// A Class says what can be done with some content.
type Class uint8

const (
	// Text is read. It includes unknown bytes, zip, Parquet, Arrow and WARC.
	Text Class = iota
	// Unreadable may hold text, in a format that is not read.
	Unreadable
	// NoText is a picture, sound, video, font or program.
	NoText
	// UTF16LE has no byte order mark. UTF-32 is classed alike, with its own What and Advice.
	UTF16LE
	// UTF16BE is the same in the other byte order.
	UTF16BE
)

// A Verdict is what some content was found to be. The zero value is text.
type Verdict struct {
	Class Class
	// What is a noun phrase, such as "a 7z archive".
	What string
	// Advice is a clause that tells the user the way on.
	Advice string
}

// sampleLen bytes decide whether content looks like text.
const sampleLen = 256

// readable starts what is known to be read although it is binary: text with a
// byte order mark, Parquet, Arrow and WARC.
var readable = []string{"\xff\xfe", "\xfe\xff", "\x00\x00\xfe\xff", "PAR1", "ARROW1", "\xff\xff\xff\xff", "WARC/"}

// Classify judges content by its head, once compression and tar have been ruled
// out. The name plays no part: a renamed file is still what it is.
func Classify(_ string, head []byte) Verdict {
	if verdict, ok := printableFormat(head); ok {
		return verdict
	}
	sample := head[:min(len(head), sampleLen)]
	hasNUL := bytes.IndexByte(sample, 0) >= 0
	if !hasNUL && !isGarbled(sample) || isReadable(head) {
		return Verdict{}
	}
	if verdict, ok := wideText(sample); ok && hasNUL {
		return verdict
	}
	// Single NULs separate the entries of some lists.
	if bytes.Contains(sample, []byte{0, 0}) || isGarbled(sample) {
		return binaryFormat(head)
	}
	return Verdict{}
}

func isReadable(head []byte) bool {
	return slices.ContainsFunc(readable, func(p string) bool { return hasPrefix(head, p) })
}

// IsNoise reports whether head starts as compressed data does, and no text or table.
func IsNoise(head []byte) bool {
	return !isReadable(head) && isGarbled(head[:min(len(head), 16*sampleLen)])
}

// isGarbled reports whether sample has both control bytes and invalid UTF-8.
// Either alone occurs in text: in Hive's tables, and in older encodings.
func isGarbled(sample []byte) bool {
	const escape = 0x1b
	if len(sample) >= sampleLen { // its last character may be cut
		last := len(sample) - 1
		for last > len(sample)-utf8.UTFMax && !utf8.RuneStart(sample[last]) {
			last--
		}
		sample = sample[:last]
	}
	return !utf8.Valid(sample) && slices.ContainsFunc(sample, func(b byte) bool { return b < '\t' || b > '\r' && b < ' ' && b != escape })
}

// wideText recognizes UTF-16 and UTF-32 by their high bytes.
func wideText(sample []byte) (Verdict, bool) {
	unmarked := func(class Class, encoding string) (Verdict, bool) {
		return Verdict{class, encoding + " text without a byte order mark", "set Input.Encoding to " + encoding}, true
	}
	switch {
	case isUTF32(sample, binary.LittleEndian):
		return unmarked(UTF16LE, "utf-32le")
	case isUTF32(sample, binary.BigEndian):
		return unmarked(UTF16BE, "utf-32be")
	case isUTF16(sample, binary.LittleEndian):
		return unmarked(UTF16LE, "utf-16le")
	case isUTF16(sample, binary.BigEndian):
		return unmarked(UTF16BE, "utf-16be")
	}
	return Verdict{}, false
}

// isUTF16 asks that most characters be of the alphabets, from Latin to Thai, and that the NULs keep to their side.
func isUTF16(sample []byte, order binary.ByteOrder) bool {
	const alphabetsEnd = 0x0f00
	units, alphabetic, ascii, lowNULs := len(sample)/2, 0, 0, 0
	for i := range units {
		switch unit := order.Uint16(sample[2*i:]); {
		case unit < '\t':
			return false
		case unit < utf8.RuneSelf:
			ascii++
		case unit&0xff == 0:
			lowNULs++
		case unit < alphabetsEnd:
			alphabetic++
		}
	}
	return units >= 2 && ascii > max(units/16, 2*lowNULs) && ascii+alphabetic > units/2
}

func isUTF32(sample []byte, order binary.ByteOrder) bool {
	units := len(sample) / 4
	for i := range units {
		if unit := order.Uint32(sample[4*i:]); unit < '\t' || unit > utf8.MaxRune {
			return false
		}
	}
	return units >= 2
}

func hasPrefix(data []byte, prefix string) bool {
	return len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix
}
