package arrow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/format/table"
)

const (
	// A message starts with the marker and the size of its header.
	marker     = "\xff\xff\xff\xff"
	prefixSize = len(marker) + 4

	// maxSize keeps sums of sizes and lengths from overflowing.
	maxSize = 1 << 48
	// maxRows is what the format advises, and what its other readers can take.
	maxRows = 1<<31 - 1
)

// The slots of a Message.
const (
	messageVersion = iota
	messageKind
	messageHeader
	messageBodySize
)

// The kinds of message. The end of a stream is a prefix without a header.
const (
	endMessage = iota
	schemaMessage
	dictionaryMessage
	batchMessage
)

// The versions that are read. They differ only in the buffers of a union.
const version4, version5 = 3, 4

type message struct {
	kind    byte
	version int
	header  object
	// The body is the end of the message, from bodyStart to size.
	bodyStart, size int64
}

// headerEnd returns where the body starts, given at least the prefix of a message.
func headerEnd(prefix []byte) (int64, error) {
	size := table.Signed(prefix[len(marker):prefixSize])
	if !bytes.HasPrefix(prefix, []byte(marker)) || size < 0 {
		return 0, damaged("no message starts where one should")
	}
	return int64(prefixSize) + size, nil
}

// cutMessage decodes the message that data starts with. Its size is 0 if data
// ends before its header does. The body need not be there.
func cutMessage(data []byte) (m message, err error) {
	if len(data) < prefixSize {
		return m, nil
	}
	if m.bodyStart, err = headerEnd(data); err != nil || m.bodyStart > int64(len(data)) {
		return m, err
	}
	if m.size = m.bodyStart; m.size == int64(prefixSize) {
		return m, nil
	}
	err = decode(data[prefixSize:m.bodyStart], func(o object) error {
		m.version, m.kind, m.header = o.int16(messageVersion, 0), o.byte(messageKind), o.child(messageHeader)
		bodySize := o.int64(messageBodySize)
		switch m.size += bodySize; {
		case bodySize < 0 || bodySize > maxSize || m.kind == endMessage:
			return errHeader
		case m.version != version4 && m.version != version5:
			return errors.New("only versions 4 and 5 of Arrow's messages are supported")
		case m.kind > batchMessage:
			return errors.New("the Arrow data holds a tensor, and not a table")
		}
		return nil
	})
	return m, err
}

// A span is where a buffer lies in the body of its message.
type span struct{ offset, size int64 }

// An array is the part of a batch that belongs to one field.
type array struct {
	*field
	length   int64
	hasNulls bool
	buffers  []span // the first tells nulls
}

// A batch holds, for each wanted column, the arrays that lead to it from the top.
type batch struct {
	rows         int64
	codec        codec.Format
	columns      [][]array
	dictionaries []entries // by column
	body         *io.SectionReader
}

// The slots of a RecordBatch.
const (
	batchLength = iota
	batchNodes
	batchBuffers
	batchCompression
	batchViewBuffers
)

// pairSize is that of a node (length, nulls) and of a buffer (offset, size).
const pairSize = 16

// number returns the ith 64-bit number of a vector.
func number(vector []byte, i int) int64 { return int64(binary.LittleEndian.Uint64(vector[8*i:])) }

// readBatch finds the arrays of some columns in the RecordBatch of a message.
// all counts everything that the batch should have.
func readBatch(m message, o object, columns [][]*field, all place) (*batch, error) {
	b := &batch{columns: make([][]array, len(columns))}
	return b, guard(func() error {
		if b.rows = o.int64(batchLength); b.rows < 0 || b.rows > maxRows {
			return errors.New("an Arrow record batch must have fewer than 2^31 rows")
		}
		if o.has(batchCompression) {
			b.codec = [...]codec.Format{codec.LZ4, codec.Zstd}[o.child(batchCompression).byte(0)]
		}
		nodes, buffers, counts := o.vector(batchNodes, pairSize), o.vector(batchBuffers, pairSize), o.vector(batchViewBuffers, 8)
		viewBuffers := make([]int, 1, 1+len(counts)/8) // of all the views before each
		for i := range len(counts) / 8 {
			if uint64(number(counts, i)) > uint64(len(buffers)) {
				return errBatch
			}
			viewBuffers = append(viewBuffers, viewBuffers[i]+int(number(counts, i)))
		}
		firstBuffer := func(p place) int {
			if m.version == version4 {
				p.buffers += p.unions
			}
			return p.buffers + viewBuffers[p.views]
		}
		if len(nodes) != pairSize*all.nodes || len(buffers) != pairSize*firstBuffer(all) || all.nodes > 0 && number(nodes, 0) != b.rows {
			return errBatch
		}
		for i, path := range columns {
			least := b.rows
			for _, f := range path {
				a := array{field: f, length: number(nodes, 2*f.at.nodes), hasNulls: number(nodes, 2*f.at.nodes+1) != 0}
				if a.length < least || a.length > maxSize {
					return errBatch
				}
				least = 0 // lists say for themselves what they need
				for j := firstBuffer(f.at); j < firstBuffer(f.at.after(f)); j++ {
					s := span{number(buffers, 2*j), number(buffers, 2*j+1)}
					if s.offset < 0 || s.size < 0 || s.size > 0 && s.size > m.size-m.bodyStart-s.offset {
						return damaged("a buffer lies outside its message")
					}
					a.buffers = append(a.buffers, s)
				}
				b.columns[i] = append(b.columns[i], a)
			}
		}
		return nil
	})
}

// footprint is about what the batch and its parts take, besides the body.
func (b *batch) footprint() int64 {
	const perBatch, perColumn, perArray = 256, 128, 64
	n := perBatch + perColumn*len(b.columns)
	for _, arrays := range b.columns {
		for _, a := range arrays {
			n += perArray + pairSize*cap(a.buffers)
		}
	}
	return int64(n)
}
