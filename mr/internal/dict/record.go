package dict

import (
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
)

// A record is a header and a key, aligned to refUnit. Most keys are short and
// rare, so the header has one byte for the length and three for the value.
//
// A record that needs more is wide: its length and value lie just before its
// header, inside a filler. A filler looks like a record, but walks through the
// arena skip it. A record whose value outgrows its header is copied to a wide
// one, and becomes a filler itself.
const (
	headerLen = 4
	refUnit   = 4

	longLen   = 1<<8 - 1 // stands for any greater length too
	wideValue = 1<<24 - 2
	// fillerValue makes a header the greatest of all that have its length.
	fillerValue = 1<<24 - 1

	wideFieldsLen = 4 + 8
	// maxFiller is the most that comes before the header of a wide record, whose value is aligned.
	maxFiller = headerLen + wideFieldsLen + refUnit
)

type header = uint32

func newHeader(keyLen uint32, value uint64) header { return keyLen | uint32(value)<<8 }

// fitsHeader reports whether a record need not be wide.
func fitsHeader(keyLen uint32, value int64) bool {
	return keyLen < longLen && uint64(value) < wideValue
}

func recordLen(keyLen uint32) uint64 { return uint64(headerLen+keyLen+refUnit-1) &^ (refUnit - 1) }

// records reads and writes the arena by offset, without bounds checks.
type records struct{ base unsafe.Pointer }

func (a *arena) records() records { return records{unsafe.Pointer(unsafe.SliceData(a.bytes))} }

func (r records) slot(at uint64) *uint64 { return (*uint64)(unsafe.Add(r.base, at)) }

func (r records) header(at uint64) *header { return (*header)(unsafe.Add(r.base, at)) }

func (r records) wideLen(at uint64) *uint32 { return (*uint32)(unsafe.Add(r.base, at-wideFieldsLen)) }

func (r records) wideValue(at uint64) *int64 { return (*int64)(unsafe.Add(r.base, at-8)) }

func (r records) keyStart(at uint64) unsafe.Pointer { return unsafe.Add(r.base, at+headerLen) }

func (r records) keyLen(at uint64) uint32 {
	if n := *r.header(at) & longLen; n != longLen {
		return n
	}
	return *r.wideLen(at)
}

// key has slack bytes of spare capacity, for reading only.
func (r records) key(at uint64) []byte {
	n := r.keyLen(at)
	return (*[1<<31 - 1]byte)(r.keyStart(at))[: n : n+slack]
}

// value must not be called while workers insert.
func (r records) value(at uint64) int64 {
	if value := *r.header(at) >> 8; value != wideValue {
		return int64(value)
	}
	return *r.wideValue(at)
}

// walk lists the records from at towards end, until offsets is full. It returns
// their number, and where to go on.
func (r records) walk(offsets []uint64, at, end uint64) (n int, next uint64) {
	for n < len(offsets) && at < end {
		offsets[n] = at
		if *r.header(at)>>8 != fillerValue {
			n++
		}
		at += recordLen(r.keyLen(at))
	}
	return n, at
}

// rest returns a record's key from depth on, and the mask of the bytes that are in it.
// It does not branch on the length, which would be a coin toss.
func (r records) rest(at uint64, depth int) (start, keep *kernel.Key) {
	left := int(r.keyLen(at)) - depth
	within := ^(left >> 63)
	return (*kernel.Key)(unsafe.Add(r.base, int(at)+headerLen+depth&within)), &restMasks[uint8(left&within|(255-left)>>63)]
}

var restMasks = func() (masks [256]kernel.Key) {
	for n := range masks {
		masks[n] = kernel.KeyMasks[min(n, kernel.MaxInline)]
	}
	return masks
}()
