// Package parquet reads columns of a Parquet file, a page at a time.
//
// The Parquet library decodes the Thrift and the packed numbers. Its file and
// page readers are not used, since nothing bounds their memory: they keep the
// metadata of all columns, expand a page of shared prefixes all at once, and
// allocate whatever a damaged run of numbers claims, which is up to 64 GiB. Here
// each size is checked before the library sees it, and the page headers of a row
// group say how much memory it needs before any page is read.
package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/spare"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerLen     = 4 + len(magic)
)

// Format reads Parquet files. Each row group is a part.
var Format = format.Format{Name: "parquet", Signature: isParquet, Open: open}

// isParquet reports whether a file that starts with head is Parquet. Its magic
// number is printable, so the Thrift after it must look right too.
func isParquet(head []byte) bool {
	const firstField = 0x15 // a page's type or, in an empty file, the version
	if len(head) < 8 {
		return false
	}
	if bytes.HasPrefix(head, []byte(encryptedMagic)) {
		return head[7] == 0 && head[4]|head[5] != 0 && head[6] == 0 // the length of a header
	}
	return bytes.HasPrefix(head, []byte(magic)) && head[4] == firstField
}

func open(in format.Input) (layout format.Layout, err error) {
	r, err := in.Random()
	if err != nil {
		return layout, err
	}
	start, length, err := findFooter(r, r.Size())
	if err != nil {
		return layout, err
	}
	const decodedFooter = 4 // times its size, with the bytes themselves
	lease, err := in.Budget.Reserve(decodedFooter*length, "a Parquet footer")
	if err != nil {
		return layout, err
	}
	spare.Reclaim(in.Budget)
	layout.Parts, err = readFooter(r, start, length, in)
	spare.Discard(int(lease.Size()))
	if err == nil {
		const perGroup, perChunk = 96, 128
		err = lease.Resize(int64(len(layout.Parts) * (perGroup + perChunk*len(in.Fields))))
	}
	if err != nil {
		lease.Release()
		return format.Layout{}, err
	}
	layout.Close = lease.Release
	return layout, nil
}

func findFooter(r io.ReaderAt, size int64) (start, length int64, err error) {
	var trailer [trailerLen]byte
	end := size - int64(trailerLen)
	if end >= int64(len(magic)) {
		if err := table.ReadAt(r, trailer[:], end); err != nil {
			return 0, 0, err
		}
	}
	length = int64(binary.LittleEndian.Uint32(trailer[:]))
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return 0, 0, errEncrypted
	case string(trailer[4:]) != magic:
		return 0, 0, errors.New("the Parquet file is truncated: it has no footer")
	case end-length < int64(len(magic)):
		return 0, 0, damaged("its footer is larger than the file")
	}
	return end - length, length, nil
}

// readFooter returns the row groups, which keep nothing of the footer alive.
func readFooter(r io.ReaderAt, start, length int64, in format.Input) ([]format.Part, error) {
	data := make([]byte, length)
	if err := table.ReadAt(r, data, start); err != nil {
		return nil, err
	}
	var footer footer
	if _, err := decodeThrift(data, &footer); err != nil {
		return nil, damaged("its footer cannot be decoded")
	}
	leaves, err := findLeaves(footer.Schema, in.Fields)
	if err != nil {
		return nil, err
	}
	parts := make([]format.Part, len(footer.RowGroups))
	var rows int64
	for i, group := range footer.RowGroups {
		g := &rowGroup{budget: in.Budget, firstRow: rows, rows: group.Rows, outline: outline(group.Columns), chunks: make([]chunk, len(leaves))}
		if rows += group.Rows; group.Rows < 0 || rows < 0 {
			return nil, errFewerRows
		}
		for j := range leaves {
			g.chunks[j].leaf, g.chunks[j].r = &leaves[j], r
			if err := g.chunks[j].locate(group.Columns, group.Rows, start); err != nil {
				return nil, err
			}
		}
		parts[i] = g
	}
	if rows < footer.Rows { // some writers leave the total at 0
		return nil, damaged("row groups are missing")
	}
	return parts, nil
}

// outline digests what the footer says about all columns of a row group.
func outline(columns []columnChunk) uint64 {
	h := xxhash.New()
	for i := range columns {
		m := &columns[i].Meta
		fmt.Fprintln(h, m.Size, m.Statistics.Min, m.Statistics.Max)
	}
	return h.Sum64()
}

// locate finds the chunk among the columns of a row group, which lie before end.
func (c *chunk) locate(columns []columnChunk, rows, end int64) error {
	if c.index >= len(columns) {
		return damaged("a row group lacks the column")
	}
	column := &columns[c.index]
	meta := &column.Meta
	c.codec, c.allSlots, c.start = meta.Codec, meta.Values, meta.DataOffset
	if meta.DictionaryOffset > 0 && (meta.DictionaryOffset < c.start || c.start == 0) {
		c.start = meta.DictionaryOffset
	}
	c.end = c.start + meta.Size
	switch {
	case column.Crypto.Valid:
		return errEncrypted
	case column.Path != "":
		return fmt.Errorf("the Parquet column lies in another file, %q", column.Path)
	case c.allSlots < rows || c.allSlots > rows && c.repetition == 0 || meta.Type != c.physical:
		return damaged("a row group does not match its column")
	case c.allSlots == 0:
		c.start, c.end = 0, 0
	case c.start < int64(len(magic)) || c.end < c.start || c.end > end:
		return damaged("a column lies outside the file")
	}
	return nil
}

var errEncrypted = errors.New("encrypted Parquet is not supported")

// damaged says what is wrong with a file.
type damaged string

func (d damaged) Error() string { return "the Parquet file is damaged: " + string(d) }
