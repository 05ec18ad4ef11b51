package parquet

import (
	"encoding/binary"
	"fmt"

	spec "github.com/parquet-go/parquet-go/format"
)

const lengthSize = 4 // before a plain value whose size varies

// cutPlain splits off a value of that width or, if that is 0, one that follows its length.
func cutPlain(data []byte, width int) (value, rest []byte, ok bool) {
	if width == 0 {
		if len(data) < lengthSize {
			return nil, nil, false
		}
		width, data = int(binary.LittleEndian.Uint32(data)), data[lengthSize:]
	}
	if width > len(data) {
		return nil, nil, false
	}
	return data[:width], data[width:], true
}

// dictionary is the values that the data pages of a chunk may refer to.
type dictionary struct {
	data   []byte
	starts []int32
}

func (d *dictionary) load(data []byte, entries, width int) error {
	d.data, d.starts = data, allocated(d.starts, entries)[:0]
	for rest := data; len(d.starts) < entries; {
		d.starts = append(d.starts, int32(len(data)-len(rest)))
		var ok bool
		if _, rest, ok = cutPlain(rest, width); !ok {
			return damaged("invalid dictionary")
		}
	}
	return nil
}

// values gives the values of a data page one by one, each as it would be stored
// plain, but a boolean as a byte. They are never expanded all at once, since a
// small page may stand for any amount of text.
type values struct {
	*leaf
	most       int // values in any page
	dictionary dictionary

	encoding spec.Encoding
	data     []byte
	taken    int
	indexes  []int32 // into the dictionary
	booleans []uint8
	numbers  []int64 // the values, or their lengths in data
	prefixes []int64 // lengths shared with the previous value
	previous []byte  // a value that had to be assembled
	number   [8]byte
}

// load starts on a page of n values.
func (v *values) load(encoding spec.Encoding, data []byte, n int) (err error) {
	if encoding == spec.PlainDictionary { //nolint:staticcheck // the old name is in many files
		encoding = spec.RLEDictionary
	}
	v.encoding, v.data, v.previous, v.taken = encoding, data, v.previous[:0], 0
	isBoolean, isInteger := v.physical == spec.Boolean, v.physical == spec.Int32 || v.physical == spec.Int64
	switch {
	case n == 0, encoding == spec.Plain:
	case encoding == spec.RLEDictionary && !isBoolean:
		v.indexes, err = decodeIndexes(allocated(v.indexes, v.most), data, n)
	case encoding == spec.RLE && isBoolean:
		if data, _, err = cutLevels(data, encoding); err == nil {
			v.booleans, err = decodeLevels(allocated(v.booleans, v.most), data, n, 1)
		}
	case encoding == spec.ByteStreamSplit && v.width > 0 && !isBoolean:
		if len(data) != n*v.width {
			return errValues
		}
	case encoding == spec.DeltaByteArray && (v.width == 0 || v.physical == spec.FixedLenByteArray):
		if v.prefixes, data, err = decodeDeltas(allocated(v.prefixes, v.most), data, n); err != nil {
			return err
		}
		fallthrough
	case encoding == spec.DeltaLengthByteArray && v.width == 0, encoding == spec.DeltaBinaryPacked && isInteger:
		v.numbers, v.data, err = decodeDeltas(allocated(v.numbers, v.most), data, n)
	default:
		return fmt.Errorf("the Parquet encoding %v is not supported for %v", encoding, v.physical)
	}
	return err
}

// next returns a value that is valid until the next call.
func (v *values) next() (value []byte, ok bool) {
	i := v.taken
	v.taken++
	switch v.encoding {
	case spec.Plain:
		if v.physical != spec.Boolean {
			value, v.data, ok = cutPlain(v.data, v.width)
		} else if ok = i/8 < len(v.data); ok {
			value = append(v.number[:0], v.data[i/8]>>(i%8)&1)
		}
		return value, ok
	case spec.RLEDictionary:
		if d, index := &v.dictionary, uint(v.indexes[i]); index < uint(len(d.starts)) {
			value, _, ok = cutPlain(d.data[d.starts[index]:], v.width)
		}
		return value, ok
	case spec.RLE:
		return v.booleans[i : i+1], true
	case spec.DeltaBinaryPacked:
		return binary.LittleEndian.AppendUint64(v.number[:0], uint64(v.numbers[i]))[:v.width], true
	case spec.ByteStreamSplit:
		v.previous = v.previous[:0]
		for n := len(v.data) / v.width; i < len(v.data); i += n {
			v.previous = append(v.previous, v.data[i])
		}
		return v.previous, true
	}
	size := int(uint32(v.numbers[i]))
	if size > len(v.data) {
		return nil, false
	}
	value, v.data = v.data[:size], v.data[size:]
	if v.encoding == spec.DeltaLengthByteArray {
		return value, true
	}
	shared := int(uint32(v.prefixes[i]))
	if shared > len(v.previous) {
		return nil, false
	}
	v.previous = append(v.previous[:shared], value...)
	return v.previous, v.width == 0 || len(v.previous) == v.width
}
