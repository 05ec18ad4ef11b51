package arrow

import (
	"io"
	"slices"

	"github.com/cespare/xxhash/v2"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/memory"
)

// An index lists the parts of a source with random access. It reads only
// headers, and the dictionaries, which it keeps until the source is closed.
type index struct {
	*stream
	r      *io.SectionReader
	parts  []format.Part
	header []byte
	lease  *memory.Lease // for parts and header
}

func openParts(in format.Input, read func(*index) error) (format.Layout, error) {
	r, err := in.Random()
	if err != nil {
		return format.Layout{}, err
	}
	x := &index{stream: newStream(in), r: r, parts: []format.Part{}}
	if x.lease, err = in.Budget.Reserve(0, "the index of an Arrow file"); err == nil {
		err = read(x)
	}
	release := func() {
		x.close()
		x.lease.Release()
	}
	if err != nil {
		release()
		return format.Layout{}, err
	}
	return format.Layout{Parts: x.parts, Close: release}, nil
}

func (x *index) reserve(n int64) error { return x.lease.Resize(x.lease.Size() + n) }

// read returns bytes of the source in dst, or in a new buffer if that is too small.
func (x *index) read(dst []byte, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > x.r.Size()-offset {
		return nil, errCutMessage
	}
	if size > int64(cap(dst)) {
		if err := x.reserve(size - int64(cap(dst))); err != nil {
			return nil, err
		}
		dst = make([]byte, size)
	}
	return dst[:size], table.ReadAt(x.r, dst[:size], offset)
}

// readMessage takes the message at an offset.
func (x *index) readMessage(offset int64) (m message, err error) {
	if x.header, err = x.read(x.header, offset, int64(prefixSize)); err != nil {
		return m, err
	}
	size, err := headerEnd(x.header)
	if err != nil {
		return m, err
	}
	if x.header, err = x.read(x.header, offset, size); err != nil {
		return m, err
	}
	if m, err = cutMessage(x.header); err != nil {
		return m, err
	}
	if m.size == 0 || m.size > x.r.Size()-offset {
		return m, errCutMessage
	}
	p, err := x.take(m, io.NewSectionReader(x.r, offset+m.bodyStart, m.size-m.bodyStart))
	if p == nil {
		return m, err
	}
	p.header = xxhash.Sum64(x.header)
	for _, piece := range p.split() {
		x.parts = append(x.parts, piece)
	}
	return m, x.reserve(p.footprint())
}

func (x *index) readStream() error {
	for offset := int64(0); offset < x.r.Size(); {
		m, err := x.readMessage(offset)
		if err != nil {
			return err
		}
		offset += m.size
	}
	if x.schema != nil {
		return errNoEnd
	}
	return nil
}

// readFile goes by the footer, since some writers put dictionaries after the batches that use them.
func (x *index) readFile() error {
	const trailerSize = int64(4 + len(fileMagic))
	end := x.r.Size() - trailerSize
	trailer, err := x.read(nil, max(end, 0), min(trailerSize, x.r.Size()))
	if err != nil {
		return err
	}
	if end < int64(len(fileMagic)) || string(trailer[4:]) != fileMagic {
		return errNoFooter
	}
	size := int64(table.Unsigned(trailer[:4]))
	if size > end {
		return damaged("its footer is larger than the file")
	}
	footer, err := x.read(nil, end-size, size)
	if err != nil {
		return err
	}
	const schemaSlot, dictionariesSlot, batchesSlot, blockSize = 1, 2, 3, 24
	var schema object
	var dictionaries, batches []byte
	if err := decode(footer, func(o object) error {
		schema, dictionaries, batches = o.child(schemaSlot), o.vector(dictionariesSlot, blockSize), o.vector(batchesSlot, blockSize)
		return nil
	}); err != nil {
		return err
	}
	if x.schema, err = readSchema(schema, x.in); err != nil {
		return err
	}
	covered := int64(0) // more than there is, if messages are listed twice
	for i, blocks := range [...][]byte{dictionaries, batches} {
		for block := range slices.Chunk(blocks, blockSize) {
			m, err := x.readMessage(number(block, 0))
			if err != nil {
				return err
			}
			if covered += m.size; int(m.kind) != dictionaryMessage+i || covered > end-size {
				return damaged("its footer does not match its messages")
			}
		}
	}
	return nil
}
