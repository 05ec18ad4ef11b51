package parquet

import (
	"encoding/binary"
	"fmt"

	spec "github.com/parquet-go/parquet-go/format"
)

const lengthSize = 4 // before a plain value

// cutPlain splits off a value that follows its length.
func cutPlain(data []byte) (value, rest []byte, ok bool) {
	if len(data) < lengthSize {
		return nil, nil, false
	}
	size := int(binary.LittleEndian.Uint32(data))
	if data = data[lengthSize:]; size > len(data) {
		return nil, nil, false
	}
	return data[:size], data[size:], true
}

// dictionary is the values that the data pages of a chunk may refer to.
type dictionary struct {
	data   []byte
	starts []int32
}

func (d *dictionary) load(data []byte, entries int) error {
	d.data, d.starts = data, d.starts[:0]
	for rest := data; len(d.starts) < entries; {
		d.starts = append(d.starts, int32(len(data)-len(rest)))
		var ok bool
		if _, rest, ok = cutPlain(rest); !ok {
			return damaged("invalid dictionary")
		}
	}
	return nil
}

// values gives the values of a data page one by one. They are never expanded
// all at once, since a small page may stand for any amount of text.
type values struct {
	encoding   spec.Encoding
	dictionary dictionary
	data       []byte
	numbers    []int32 // indexes into the dictionary, or lengths in data
	prefixes   []int32 // lengths shared with the previous value
	previous   []byte
	taken      int
}

// load starts on a page of n values.
func (v *values) load(encoding spec.Encoding, data []byte, n int) (err error) {
	if encoding == spec.PlainDictionary { //nolint:staticcheck // the old name is in many files
		encoding = spec.RLEDictionary
	}
	v.encoding, v.data, v.previous, v.taken = encoding, data, v.previous[:0], 0
	if n == 0 {
		return nil
	}
	switch encoding {
	case spec.Plain:
	case spec.RLEDictionary:
		v.numbers, err = decodeIndexes(v.numbers, data, n)
	case spec.DeltaByteArray:
		if v.prefixes, data, err = decodeLengths(v.prefixes, data, n); err != nil {
			return err
		}
		fallthrough
	case spec.DeltaLengthByteArray:
		v.numbers, v.data, err = decodeLengths(v.numbers, data, n)
	default:
		return fmt.Errorf("the Parquet encoding %v is not supported for text", encoding)
	}
	return err
}

// next returns a value that is valid until the next call.
func (v *values) next() (value []byte, ok bool) {
	if v.encoding == spec.Plain {
		value, v.data, ok = cutPlain(v.data)
		return value, ok
	}
	number := uint(v.numbers[v.taken])
	v.taken++
	if v.encoding == spec.RLEDictionary {
		if d := &v.dictionary; number < uint(len(d.starts)) {
			value, _, ok = cutPlain(d.data[d.starts[number]:])
		}
		return value, ok
	}
	if number > uint(len(v.data)) {
		return nil, false
	}
	value, v.data = v.data[:number], v.data[number:]
	if v.encoding == spec.DeltaLengthByteArray {
		return value, true
	}
	shared := uint(v.prefixes[v.taken-1])
	if shared > uint(len(v.previous)) {
		return nil, false
	}
	v.previous = append(v.previous[:shared], value...)
	return v.previous, true
}
