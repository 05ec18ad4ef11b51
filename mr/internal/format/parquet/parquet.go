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

	spec "github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/memory"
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

// file is one column of a Parquet file. It is safe for concurrent use.
type file struct {
	r      io.ReaderAt
	budget *memory.Budget
	leaf   leaf
	chunks []chunk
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
	defer lease.Release()
	spare.Reclaim(in.Budget)
	defer spare.Discard(int(lease.Size()))

	data := make([]byte, length)
	if err := readAt(r, data, start); err != nil {
		return layout, err
	}
	var footer footer
	if _, err := decodeThrift(data, &footer); err != nil {
		return layout, damaged("its footer cannot be decoded")
	}
	f := &file{r: r, budget: in.Budget}
	if f.leaf, err = findLeaf(footer.Schema, in.Fields); err != nil {
		return layout, err
	}
	if err := f.findChunks(&footer, start); err != nil {
		return layout, err
	}
	layout.Parts = make([]format.Part, len(f.chunks))
	for i := range f.chunks {
		layout.Parts[i] = rowGroup{f, &f.chunks[i]}
	}
	return layout, nil
}

func findFooter(r io.ReaderAt, size int64) (start, length int64, err error) {
	var trailer [trailerLen]byte
	end := size - int64(trailerLen)
	if end >= int64(len(magic)) {
		if err := readAt(r, trailer[:], end); err != nil {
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

// findChunks notes where the column lies in each row group, before end.
func (f *file) findChunks(footer *footer, end int64) error {
	f.chunks = make([]chunk, len(footer.RowGroups))
	var rows int64
	for i, group := range footer.RowGroups {
		if f.leaf.index >= len(group.Columns) {
			return damaged("a row group lacks the column")
		}
		column, c := &group.Columns[f.leaf.index], &f.chunks[i]
		meta := &column.Meta
		c.codec, c.firstRow, c.rows, c.start = meta.Codec, rows, group.Rows, meta.DataOffset
		if meta.DictionaryOffset > 0 && (meta.DictionaryOffset < c.start || c.start == 0) {
			c.start = meta.DictionaryOffset
		}
		c.end = c.start + meta.Size
		switch rows += group.Rows; {
		case column.Crypto.Valid:
			return errEncrypted
		case column.Path != "":
			return fmt.Errorf("the Parquet column lies in another file, %q", column.Path)
		case c.rows == 0:
			c.start, c.end = 0, 0
		case c.rows < 0 || rows < 0 || meta.Values != c.rows || meta.Type != spec.ByteArray:
			return damaged("a row group does not match its column")
		case c.start < int64(len(magic)) || c.end < c.start || c.end > end:
			return damaged("a column lies outside the file")
		}
	}
	if rows < footer.Rows { // some writers leave the total at 0
		return damaged("row groups are missing")
	}
	return nil
}

var errEncrypted = errors.New("encrypted Parquet is not supported")

// damaged says what is wrong with a file.
type damaged string

func (d damaged) Error() string { return "the Parquet file is damaged: " + string(d) }

func readAt(r io.ReaderAt, p []byte, offset int64) error {
	n, err := r.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case err == io.EOF:
		return errors.New("the Parquet file shrank while it was read")
	}
	return err
}
