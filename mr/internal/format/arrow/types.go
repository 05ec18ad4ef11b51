package arrow

import (
	"slices"

	"example.com/wordcount/mr/internal/format/table"
)

// A layout is how an array is stored, after the bits that tell its nulls.
type layout uint8

const (
	otherLayout     layout = iota
	nullLayout             // nothing, not even those bits
	bitLayout              // a bit a value
	fixedLayout            // values of one width
	binaryLayout           // offsets, and the bytes between them
	viewLayout             // views, and any number of buffers that they point into
	listLayout             // offsets into a child
	fixedListLayout        // a child
	structLayout           // children
	indexLayout            // indexes into a dictionary
	unionLayout
)

// The members of the union Type.
const (
	nullType = iota + 1
	intType
	floatType
	binaryType
	stringType
	boolType
	decimalType
	dateType
	timeType
	timestampType
	intervalType
	listType
	structType
	unionType
	fixedBinaryType
	fixedListType
	mapType
	durationType
	largeBinaryType
	largeStringType
	largeListType
	runEndType
	binaryViewType
	stringViewType
	listViewType
	largeListViewType
)

const viewSize = 16

// newField reads the type of a Field, and says what it is if it cannot be counted.
// It returns nil for a type that it does not know. A unit or width that the format
// does not have indexes out of range, like other damage under guard.
func newField(o object) (f *field, uncountable string) {
	f = &field{layout: fixedLayout, buffers: 2, text: table.Type{Kind: table.Bytes}}
	tickDigits := [...]int{0, 3, 6, 9}
	switch t := o.child(fieldType); o.byte(fieldKind) {
	case nullType:
		*f = field{layout: nullLayout}
	case boolType:
		f.layout, f.text.Kind = bitLayout, table.Bool
	case intType:
		f.setInteger(t)
	case floatType:
		f.width, f.text.Kind = [...]int{2, 4, 8}[t.int16(0, 0)], table.Float
	case decimalType:
		f.width = t.int32(2, 128) / 8
		column := table.DecimalColumn(f.width, t.int32(1, 0), false)
		f.text, uncountable = column.Type, column.Uncountable
	case dateType:
		unit := t.int16(0, 1)
		f.width, f.text = [...]int{4, 8}[unit], [...]table.Type{{Kind: table.Days}, {Kind: table.Date, Scale: 3}}[unit]
	case timeType:
		unit := t.int16(0, 1)
		f.width, f.text = [...]int{4, 4, 8, 8}[unit], table.Type{Kind: table.Time, Scale: tickDigits[unit]}
	case timestampType:
		f.width, f.text = 8, table.Type{Kind: table.Timestamp, Scale: tickDigits[t.int16(0, 0)], UTC: t.string(1) != ""}
	case durationType:
		f.width, f.text.Kind = 8, table.Int
	case fixedBinaryType:
		if f.width = t.int32(0, 0); f.width == 16 && extension(o) == "arrow.uuid" {
			f.text.Kind = table.UUID
		}
	case binaryType, stringType:
		f.layout, f.width, f.buffers = binaryLayout, 4, 3
	case largeBinaryType, largeStringType:
		f.layout, f.width, f.buffers = binaryLayout, 8, 3
	case binaryViewType, stringViewType:
		f.layout, f.width = viewLayout, viewSize
	case listType, mapType:
		f.layout, f.width = listLayout, 4
	case largeListType:
		f.layout, f.width = listLayout, 8
	case fixedListType:
		f.layout, f.width, f.buffers = fixedListLayout, t.int32(0, 0), 1
	case structType:
		f.layout, f.buffers = structLayout, 1
	case intervalType:
		f.layout, uncountable = otherLayout, "an interval"
	case unionType:
		f.layout, f.buffers, uncountable = unionLayout, [...]int{1, 2}[t.int16(0, 0)], "a union"
	case runEndType:
		f.layout, f.buffers, uncountable = otherLayout, 0, "run-end encoded"
	case listViewType, largeListViewType:
		f.layout, f.buffers, uncountable = otherLayout, 3, "a list view"
	default:
		return nil, ""
	}
	if f.width < 0 || f.width == 0 && f.layout == fixedLayout {
		uncountable = "of no width"
	}
	return f, uncountable
}

func (f *field) setInteger(t object) {
	f.width, f.text.Kind = [...]int{1, 2, 4, 8}[slices.Index([]int{8, 16, 32, 64}, t.int32(0, 0))], table.Uint
	if t.bool(1) {
		f.text.Kind = table.Int
	}
}

// extension returns the name of a Field's extension type, if it has one.
func extension(o object) string {
	const key, value = 0, 1
	for pair := range o.children(fieldMetadata) {
		if pair.string(key) == "ARROW:extension:name" {
			return pair.string(value)
		}
	}
	return ""
}
