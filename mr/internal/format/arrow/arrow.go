// Package arrow reads columns of Arrow's IPC streams and files (Feather version 2).
//
// Both are a series of messages: a schema, dictionaries and record batches. Each
// has a header, which is a FlatBuffer, and a body of buffers. A stream is framed
// by its messages. A file has a footer that lists them, and is read in parts.
//
// Arrow's own library is not used. It holds a batch whole, with all its columns
// decompressed, and adds megabytes to the program. Here only the buffers of the
// wanted columns are read, each through a small window, so that a batch may be
// larger than memory.
package arrow

import (
	"bytes"
	"errors"

	"example.com/wordcount/mr/internal/format"
)

const (
	fileMagic     = "ARROW1"
	featherMagic1 = "FEA1\x00\x00\x00\x00"

	// largeBatch is the size at which a stream's batches are better not held whole.
	largeBatch = 8 << 20
)

// Format reads Arrow streams and files.
var Format = format.Format{Name: "arrow", Signature: isArrow, Open: open}

func isArrow(head []byte) bool {
	return isFile(head) || isStream(head) || bytes.HasPrefix(head, []byte(featherMagic1))
}

func isFile(head []byte) bool { return bytes.HasPrefix(head, []byte(fileMagic+"\x00\x00")) }

// isStream knows a stream, which has no magic number, by the start of its schema.
func isStream(head []byte) bool {
	var kind byte
	if bytes.HasPrefix(head, []byte(marker)) && len(head) > prefixSize {
		_ = decode(head[prefixSize:], func(message object) error {
			kind = message.byte(messageKind)
			return nil
		})
	}
	return kind == schemaMessage
}

// open chooses by the content alone, and not by where it comes from, so that a
// store and all shards see the same divisions in a file, a pipe and an archive.
func open(in format.Input) (format.Layout, error) {
	switch {
	case bytes.HasPrefix(in.Head, []byte(featherMagic1)):
		return format.Layout{}, errors.New("version 1 of Feather is not supported; write it again as version 2")
	case isFile(in.Head):
		return openParts(in, (*index).readFile)
	}
	isLarge, err := startsLarge(in)
	if err != nil {
		return format.Layout{}, err
	}
	if isLarge {
		return openParts(in, (*index).readStream)
	}
	f := &framer{stream: newStream(in)}
	return format.Layout{Framer: f, Close: f.close}, nil
}

// startsLarge reports whether the head of a stream shows a large batch. If the
// head holds the schema, a field that it lacks is an error.
func startsLarge(in format.Input) (bool, error) {
	for rest := in.Head; ; {
		m, err := cutMessage(rest)
		if m.size == 0 || err != nil { // the framer reports damage, with its place
			return false, nil
		}
		if m.kind == schemaMessage {
			if _, err := readSchema(m.header, in); err != nil {
				return false, err
			}
		}
		if m.size > int64(len(rest)) {
			return m.kind == batchMessage && m.size > largeBatch, nil
		}
		rest = rest[m.size:]
	}
}

// damaged says what is wrong with the data.
type damaged string

func (d damaged) Error() string { return "the Arrow data is damaged: " + string(d) }

const (
	errHeader damaged = "the header of a message cannot be decoded"
	errBatch  damaged = "a record batch does not match its schema"
	errValues damaged = "a value lies outside its buffer"
)

var (
	errCutMessage = errors.New("the Arrow data is truncated: it ends inside a message")
	errNoFooter   = errors.New("the Arrow file is truncated: it has no footer")
	// The format lets a stream simply stop, but then nothing would tell a cut.
	errNoEnd = errors.New("the Arrow stream is truncated: it has no end marker")
)
