package table

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/output/internal/frame"
)

const (
	magic = "PAR1"
	// A row group ends at whichever of these it reaches first.
	maxGroupRows = 1 << 20
	maxGroupKeys = 64 << 20 // bytes before compression
)

// A Column has a name and one of the types below.
type Column struct {
	Name string
	Type format.Type
}

// The types of columns.
const (
	Text  = format.ByteArray
	Int   = format.Int64
	Float = format.Double
)

// A Writer makes a file of the pages that Pagers give.
type Writer struct {
	out                 func([]byte) error
	offset              int64
	columns             []Column
	chunks              []chunk // of the open row group
	waiting, maxWaiting int     // bytes of pages
	groups              []format.RowGroup
}

type chunk struct {
	values, plain, packed int64
	pages                 []byte // not yet written
}

// NewWriter starts a file, whose pieces go to write, which should buffer them.
// It ends a row group when pages of about memory bytes are waiting.
func NewWriter(write func([]byte) error, memory int, columns []Column) *Writer {
	return &Writer{out: write, columns: columns, chunks: make([]chunk, len(columns)), maxWaiting: memory}
}

func (w *Writer) write(data []byte) error {
	if w.offset == 0 {
		w.offset = int64(len(magic))
		if err := w.out([]byte(magic)); err != nil {
			return err
		}
	}
	w.offset += int64(len(data))
	return w.out(data)
}

// Add takes the pages of any number of whole batches, in the order of their rows.
func (w *Writer) Add(pages []byte) error {
	return frame.Each(pages, func(column uint32, body []byte) error {
		c, page := &w.chunks[column], body[8:]
		c.values += int64(binary.LittleEndian.Uint32(body))
		c.plain += int64(binary.LittleEndian.Uint32(body[4:]))
		c.packed += int64(len(page))
		if column == 0 {
			return w.write(page)
		}
		c.pages = append(c.pages, page...)
		w.waiting += len(page)
		full := c.values >= maxGroupRows || w.chunks[0].plain >= maxGroupKeys || w.waiting >= w.maxWaiting
		if full && int(column) == len(w.columns)-1 {
			return w.endGroup()
		}
		return nil
	})
}

func (w *Writer) endGroup() error {
	start := w.offset - w.chunks[0].packed
	group := format.RowGroup{NumRows: w.chunks[0].values, FileOffset: start, Ordinal: int16(len(w.groups))}
	for i, c := range w.chunks {
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: format.ColumnMetaData{
			Type:                  w.columns[i].Type,
			Encoding:              []format.Encoding{format.Plain},
			PathInSchema:          []string{w.columns[i].Name},
			Codec:                 format.Snappy,
			NumValues:             c.values,
			TotalUncompressedSize: c.plain,
			TotalCompressedSize:   c.packed,
			DataPageOffset:        start + group.TotalCompressedSize,
		}})
		group.TotalByteSize += c.plain
		group.TotalCompressedSize += c.packed
		if err := w.write(c.pages); err != nil {
			return err
		}
		w.chunks[i] = chunk{pages: c.pages[:0]}
	}
	w.groups, w.waiting = append(w.groups, group), 0
	return nil
}

// Close ends the file. Readers refuse a string column that holds anything but UTF-8,
// so a column of text is declared as strings only if isUTF8 says so, and as binary otherwise.
func (w *Writer) Close(isUTF8 func(column int) bool) error {
	if w.chunks[0].values > 0 {
		if err := w.endGroup(); err != nil {
			return err
		}
	}
	meta := format.FileMetaData{Version: 1, CreatedBy: "wordcount", Schema: w.schema(isUTF8), RowGroups: w.groups}
	for _, g := range w.groups {
		meta.NumRows += g.NumRows
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	if err != nil {
		return err
	}
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	return w.write(append(footer, magic...))
}

func (w *Writer) schema(isUTF8 func(column int) bool) []format.SchemaElement {
	schema := []format.SchemaElement{{Name: "counts", NumChildren: thrift.New(int32(len(w.columns)))}}
	for i, c := range w.columns {
		element := format.SchemaElement{Name: c.Name, Type: thrift.New(c.Type), RepetitionType: thrift.New(format.Required)}
		if c.Type == Text && isUTF8(i) {
			element.ConvertedType = thrift.New(deprecated.UTF8)
			element.LogicalType = format.LogicalType{Value: new(format.StringType)}
		}
		schema = append(schema, element)
	}
	return schema
}
