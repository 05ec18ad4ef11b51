package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
)

// The library unpacks as many numbers as the data claims to hold, and does not
// say where they end. So their headers are walked first.

const errValues damaged = "invalid values in a page"

// roomFor returns how many numbers may be unpacked where n are due. Writers pad
// the last run.
func roomFor(n int) int { return n + 2048 }

// allocated returns list, or a new one if that has no room to unpack n numbers.
func allocated[T uint8 | int32 | int64](list []T, n int) []T {
	if cap(list) < roomFor(n) {
		return make([]T, roomFor(n))
	}
	return list
}

// decodeLevels reads n levels, at least one, of at most highest.
func decodeLevels(dst []uint8, src []byte, n int, highest uint8) ([]uint8, error) {
	encoding := rle.Encoding{BitWidth: bits.Len8(highest)}
	size, ok := measureRuns(src, encoding.BitWidth, n)
	if !ok {
		return dst, errValues
	}
	dst, err := encoding.DecodeLevels(dst, src[:size])
	if err != nil || len(dst) < n || slices.Max(dst[:n]) > highest {
		return dst, errValues
	}
	return dst[:n], nil
}

// decodeIndexes reads n indexes into the dictionary.
func decodeIndexes(dst []int32, src []byte, n int) ([]int32, error) {
	if len(src) == 0 || src[0] > 32 {
		return dst, errValues
	}
	size, ok := measureRuns(src[1:], int(src[0]), n)
	if !ok {
		return dst, errValues
	}
	dst, err := new(rle.DictionaryEncoding).DecodeInt32(dst, src[:1+size])
	if err != nil || len(dst) < n {
		return dst, errValues
	}
	return dst[:n], nil
}

// measureRuns returns the size of the runs, repeated or packed, that hold n
// numbers. The padding of the last may be missing, and is then read from the
// spare capacity of src.
func measureRuns(src []byte, width, n int) (size int, ok bool) {
	for total := 0; total < n; {
		header, headerSize := binary.Uvarint(src[min(size, len(src)):])
		if headerSize <= 0 || header < 2 || header>>1 > uint64(roomFor(n)) {
			return 0, false
		}
		size += headerSize
		count, runSize := int(header>>1), (width+7)/8
		needed := runSize
		if header&1 == 1 {
			count, runSize = 8*count, count*width
			needed = (min(count, n-total)*width + 7) / 8
		}
		if total += count; total > roomFor(n) || size+needed > len(src) || size+runSize > cap(src) {
			return 0, false
		}
		size += runSize
	}
	return size, true
}

// decodeDeltas reads n delta-coded numbers, and returns what follows them. Those
// of 32 bits are right in their low half, whether or not their writer let deltas wrap.
func decodeDeltas(dst []int64, src []byte, n int) (numbers []int64, rest []byte, err error) {
	size, ok := measureDeltas(src, n)
	if !ok {
		return dst, nil, errValues
	}
	dst, err = new(delta.BinaryPackedEncoding).DecodeInt64(dst, src[:size])
	if err != nil || len(dst) != n {
		return dst, nil, errValues
	}
	return dst, src[size:], nil
}

// measureDeltas walks a header with the first number, and then blocks of a
// least delta, the width of each part, and the parts.
func measureDeltas(src []byte, n int) (size int, ok bool) {
	const largestBlock = 1 << 16
	ok = true
	number := func() uint64 {
		value, length := binary.Uvarint(src[min(size, len(src)):])
		size, ok = size+max(length, 0), ok && length > 0
		return value
	}
	block, parts, count := number(), number(), number()
	if number(); !ok || count != uint64(n) || block > largestBlock || parts == 0 || parts > block {
		return 0, false
	}
	perPart := int(block / parts)
	for left := n - 1; left > 0; {
		if number(); !ok || size+int(parts) > len(src) {
			return 0, false
		}
		widths := src[size : size+int(parts)]
		size += len(widths)
		for ; left > 0 && len(widths) > 0; left, widths = left-perPart, widths[1:] {
			size, ok = size+perPart*int(widths[0])/8, ok && widths[0] <= 64
		}
	}
	return size, ok && size <= len(src)
}
