// Package column reads one text column of a Parquet file, a page at a time.
//
// The Parquet library decodes the Thrift and the packed numbers. Its file and
// page readers are not used, since nothing bounds their memory: they keep the
// metadata of all columns, expand a page of shared prefixes all at once, and
// allocate whatever a damaged run of numbers claims, which is up to 64 GiB. Here
// each size is checked before the library sees it, and the page headers of a row
// group say how much memory it needs before any page is read.
package column

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerLen     = 4 + len(magic)
)

// IsParquet reports whether a file that starts with head is Parquet. Its magic
// number is printable, so the Thrift after it must look right too.
func IsParquet(head []byte) bool {
	const firstField = 0x15 // a page's type or, in an empty file, the version
	if len(head) < 8 {
		return false
	}
	if bytes.HasPrefix(head, []byte(encryptedMagic)) {
		return head[7] == 0 && head[4]|head[5] != 0 && head[6] == 0 // the length of a header
	}
	return bytes.HasPrefix(head, []byte(magic)) && head[4] == firstField
}

// File is one column of a Parquet file. It is safe for concurrent use.
type File struct {
	r      io.ReaderAt
	budget *memory.Budget
	leaf   leaf
	chunks []chunk
}

// Open reads the footer of a file and finds the column that field names, in
// which a dot leads into a nested group. If that is no text column, or field is
// empty, a [FieldError] lists those that there are.
func Open(r io.ReaderAt, size int64, field string, b *memory.Budget) (*File, error) {
	start, length, err := findFooter(r, size)
	if err != nil {
		return nil, err
	}
	const decodedFooter = 4 // times its size, with the bytes themselves
	if err := b.Force(decodedFooter*length, "a Parquet footer"); err != nil {
		return nil, err
	}
	defer b.Leave(decodedFooter * length)
	spare.Reclaim(b)
	defer spare.Discard(int(decodedFooter * length))

	data := make([]byte, length)
	if err := readAt(r, data, start); err != nil {
		return nil, err
	}
	var footer footer
	if _, err := decodeThrift(data, &footer); err != nil {
		return nil, damaged("its footer cannot be decoded")
	}
	f := &File{r: r, budget: b}
	if f.leaf, err = findLeaf(footer.Schema, field); err != nil {
		return nil, err
	}
	if err := f.findChunks(&footer, start); err != nil {
		return nil, err
	}
	return f, nil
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
func (f *File) findChunks(footer *footer, end int64) error {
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
		case c.rows < 0 || rows < 0 || meta.Values != c.rows || meta.Type != format.ByteArray:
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

// Groups returns the number of row groups.
func (f *File) Groups() int { return len(f.chunks) }

// Memory returns what reading a row group needs; the caller charges it. The
// first call reads the group's page headers. If they are damaged, it is the
// reading that fails.
func (f *File) Memory(group int) int64 {
	c := &f.chunks[group]
	return int64(c.survey(f.r).memory(c.codec))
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
