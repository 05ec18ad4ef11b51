package parquet

import (
	"errors"
	"io"
	"runtime"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

// These are the structures of the format, less the fields that are not needed.
// Their strings point into the bytes that they were decoded from.

type footer struct {
	Schema    []element `thrift:"2,required"`
	Rows      int64     `thrift:"3,required"`
	RowGroups []struct {
		Columns []columnChunk `thrift:"1,required"`
		Rows    int64         `thrift:"3,required"`
	} `thrift:"4,required"`
}

type element struct {
	Type       thrift.Null[spec.Type]                `thrift:"1,optional"`
	Length     int32                                 `thrift:"2,optional"`
	Repetition spec.FieldRepetitionType              `thrift:"3,optional"`
	Name       string                                `thrift:"4,required"`
	Children   int32                                 `thrift:"5,optional"`
	Meaning    thrift.Null[deprecated.ConvertedType] `thrift:"6,optional"`
	Scale      int32                                 `thrift:"7,optional"`
	Logical    logicalType                           `thrift:"10,optional"`
}

// marker is a field that says all by being there.
type marker = thrift.Null[struct{}]

type logicalType struct {
	Map     marker `thrift:"2,optional"`
	List    marker `thrift:"3,optional"`
	Decimal thrift.Null[struct {
		Scale int32 `thrift:"1,required"`
	}] `thrift:"5,optional"`
	Date      marker             `thrift:"6,optional"`
	Time      thrift.Null[clock] `thrift:"7,optional"`
	Timestamp thrift.Null[clock] `thrift:"8,optional"`
	Integer   thrift.Null[struct {
		Signed bool `thrift:"2,required"`
	}] `thrift:"10,optional"`
	Null      marker `thrift:"11,optional"`
	UUID      marker `thrift:"14,optional"`
	Half      marker `thrift:"15,optional"`
	Geometry  marker `thrift:"17,optional"`
	Geography marker `thrift:"18,optional"`
}

type clock struct {
	UTC  bool `thrift:"1,required"`
	Unit struct {
		Millis marker `thrift:"1,optional"`
		Micros marker `thrift:"2,optional"`
	} `thrift:"2,required"`
}

type columnChunk struct {
	Path string `thrift:"1,optional"`
	Meta struct {
		Type             spec.Type             `thrift:"1,required"`
		Codec            spec.CompressionCodec `thrift:"4,required"`
		Values           int64                 `thrift:"5,required"`
		Size             int64                 `thrift:"7,required"`
		DataOffset       int64                 `thrift:"9,required"`
		DictionaryOffset int64                 `thrift:"11,optional"`
		Statistics       struct {
			Max string `thrift:"5,optional"`
			Min string `thrift:"6,optional"`
		} `thrift:"12,optional"`
	} `thrift:"3,optional"`
	Crypto marker `thrift:"8,optional"`
}

type pageHeader struct {
	Type    spec.PageType      `thrift:"1,required"`
	Decoded int32              `thrift:"2,required"`
	Size    int32              `thrift:"3,required"`
	CRC     thrift.Null[int32] `thrift:"4,optional"`
	V1      struct {
		Values             int32         `thrift:"1,required"`
		Encoding           spec.Encoding `thrift:"2,required"`
		DefinitionEncoding spec.Encoding `thrift:"3,required"`
		RepetitionEncoding spec.Encoding `thrift:"4,required"`
	} `thrift:"5,optional"`
	Dictionary struct {
		Values int32 `thrift:"1,required"`
	} `thrift:"7,optional"`
	V2 struct {
		Values         int32             `thrift:"1,required"`
		Encoding       spec.Encoding     `thrift:"4,required"`
		DefinitionSize int32             `thrift:"5,required"`
		RepetitionSize int32             `thrift:"6,required"`
		IsCompressed   thrift.Null[bool] `thrift:"7,optional"`
	} `thrift:"8,optional"`
}

// decodeThrift decodes the start of data, and returns how much that took.
func decodeThrift[T any](data []byte, into *T) (int, error) {
	r := &boundedReader{BytesReader: new(thrift.CompactProtocol).NewReaderFromBytes(data), size: len(data)}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

// boundedReader refuses what would exhaust the heap or the stack, neither of
// which a program can recover from.
type boundedReader struct {
	thrift.BytesReader
	size, entered int
}

func (r *boundedReader) ReadField() (thrift.Field, error) {
	field, err := r.BytesReader.ReadField()
	return field, r.enter(0, err)
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	return list, r.enter(list.Size, err)
}

func (r *boundedReader) ReadSet() (thrift.Set, error) {
	list, err := r.ReadList()
	return thrift.Set(list), err
}

func (r *boundedReader) ReadMap() (thrift.Map, error) {
	m, err := r.BytesReader.ReadMap()
	return m, r.enter(m.Size, err)
}

// Discard is how the library skips a string.
func (r *boundedReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}

// enter checks a value of that many items. The library does not say when it
// leaves one, so the depth is taken from the stack now and then.
func (r *boundedReader) enter(items int32, err error) error {
	const deepest = 1000
	r.entered++
	switch {
	case err != nil:
		return err
	case items < 0 || int(items) > r.size-r.BytesRead():
		return io.ErrUnexpectedEOF
	case r.entered%deepest == 0 && runtime.Callers(deepest, make([]uintptr, 1)) > 0:
		return errors.New("nested too deeply")
	}
	return nil
}
