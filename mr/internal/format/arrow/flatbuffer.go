package arrow

import (
	"iter"
	"runtime"

	flatbuffers "github.com/google/flatbuffers/go"
)

// An object is a table of a FlatBuffer. Its fields are known by their slots,
// which number them in the order of Arrow's .fbs files. Its methods panic if the
// data is damaged, and so are called only under guard.
type object struct{ flatbuffers.Table }

// guard turns an index out of range, which is the library's only check, into an error.
func guard(read func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			if _, ok := fault.(runtime.Error); !ok {
				panic(fault)
			}
			err = errHeader
		}
	}()
	return read()
}

// decode calls read, under guard, with the root of a FlatBuffer.
func decode(data []byte, read func(root object) error) error {
	return guard(func() error {
		return read(object{flatbuffers.Table{Bytes: data[:len(data):len(data)]}}.follow(0))
	})
}

func vtableOffset(slot int) flatbuffers.VOffsetT {
	return flatbuffers.VOffsetT((flatbuffers.VtableMetadataFields + slot) * flatbuffers.SizeVOffsetT)
}

func (o object) bool(slot int) bool { return o.GetBoolSlot(vtableOffset(slot), false) }
func (o object) byte(slot int) byte { return o.GetByteSlot(vtableOffset(slot), 0) }
func (o object) int16(slot int, absent int16) int {
	return int(o.GetInt16Slot(vtableOffset(slot), absent))
}
func (o object) int32(slot int, absent int32) int {
	return int(o.GetInt32Slot(vtableOffset(slot), absent))
}
func (o object) int64(slot int) int64 { return o.GetInt64Slot(vtableOffset(slot), 0) }
func (o object) has(slot int) bool    { return o.offset(slot) != 0 }

// string points into the FlatBuffer.
func (o object) string(slot int) string {
	if !o.has(slot) {
		return ""
	}
	return o.String(o.Pos + o.offset(slot))
}

// child must not be used if it is absent: it is then empty, and panics.
func (o object) child(slot int) object {
	if !o.has(slot) {
		return object{}
	}
	return o.follow(o.Pos + o.offset(slot))
}

// vector returns the bytes of a vector whose items have that size.
func (o object) vector(slot, itemSize int) []byte {
	if !o.has(slot) {
		return nil
	}
	return o.Bytes[o.Vector(o.offset(slot)):][:o.VectorLen(o.offset(slot))*itemSize]
}

// children yields a vector of objects.
func (o object) children(slot int) iter.Seq[object] {
	return func(yield func(object) bool) {
		for at := 0; at < len(o.vector(slot, flatbuffers.SizeUOffsetT)); at += flatbuffers.SizeUOffsetT {
			if !yield(o.follow(o.Vector(o.offset(slot)) + flatbuffers.UOffsetT(at))) {
				return
			}
		}
	}
}

func (o object) offset(slot int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(o.Offset(vtableOffset(slot)))
}

func (o object) follow(at flatbuffers.UOffsetT) object {
	o.Pos = o.Indirect(at)
	return o
}
