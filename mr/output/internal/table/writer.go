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
	maxWaiting   = 1 << 20  // bytes of pages of numbers
)

// A Column holds numbers.
type Column struct {
	Name  string
	Float bool // float64, not int64
}

// A Writer makes a file of the pages that Pagers give.
type Writer struct {
	out     func([]byte) error
	offset  int64
	numbers []Column
	chunks  []chunk // of the open row group; the keys first
	waiting int
	groups  []format.RowGroup
}

type chunk struct {
	values, plain, packed int64
	pages                 []byte // not yet written
}

// NewWriter starts a file with a column "key" and the given ones.
// Its pieces go to write, which should buffer them.
func NewWriter(write func([]byte) error, numbers ...Column) *Writer {
	return &Writer{out: write, numbers: numbers, chunks: make([]chunk, 1+len(numbers))}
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
		full := c.values >= maxGroupRows || w.chunks[0].plain >= maxGroupKeys || w.waiting >= maxWaiting
		if full && int(column) == len(w.numbers) {
			return w.endGroup()
		}
		return nil
	})
}

func (w *Writer) endGroup() error {
	start := w.offset - w.chunks[0].packed
	group := format.RowGroup{NumRows: w.chunks[0].values, FileOffset: start, Ordinal: int16(len(w.groups))}
	for i, c := range w.chunks {
		name, kind := w.column(i)
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: format.ColumnMetaData{
			Type:                  kind,
			Encoding:              []format.Encoding{format.Plain},
			PathInSchema:          []string{name},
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

func (w *Writer) column(i int) (string, format.Type) {
	switch {
	case i == 0:
		return "key", format.ByteArray
	case w.numbers[i-1].Float:
		return w.numbers[i-1].Name, format.Double
	default:
		return w.numbers[i-1].Name, format.Int64
	}
}

// Close ends the file. Readers refuse a string column that holds anything but UTF-8,
// so the keys are declared as strings only if text is set, and as binary otherwise.
func (w *Writer) Close(text bool) error {
	if w.chunks[0].values > 0 {
		if err := w.endGroup(); err != nil {
			return err
		}
	}
	meta := format.FileMetaData{Version: 1, CreatedBy: "wordcount", Schema: w.schema(text), RowGroups: w.groups}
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

func (w *Writer) schema(text bool) []format.SchemaElement {
	schema := []format.SchemaElement{{Name: "counts", NumChildren: thrift.New(int32(len(w.chunks)))}}
	for i := range w.chunks {
		name, kind := w.column(i)
		schema = append(schema, format.SchemaElement{Name: name, Type: thrift.New(kind), RepetitionType: thrift.New(format.Required)})
	}
	if text {
		schema[1].ConvertedType = thrift.New(deprecated.UTF8)
		schema[1].LogicalType = format.LogicalType{Value: new(format.StringType)}
	}
	return schema
}
