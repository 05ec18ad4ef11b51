package parquet

import (
	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/format/table"
)

// is reports whether the element has an annotation of the older kind. Writers
// give one beside the logical type wherever there is one to give.
func (e *element) is(meaning deprecated.ConvertedType) bool {
	return e.Meaning.Valid && e.Meaning.V == meaning
}

func (e *element) width() int {
	switch e.Type.V {
	case spec.Boolean:
		return 1
	case spec.Int32, spec.Float:
		return 4
	case spec.Int64, spec.Double:
		return 8
	case spec.Int96:
		return 12
	case spec.FixedLenByteArray:
		return int(e.Length)
	}
	return 0
}

// column says what the values of a leaf mean.
func (e *element) column() table.Column {
	logical, physical := &e.Logical, e.Type.V
	isInteger := physical == spec.Int32 || physical == spec.Int64
	var t table.Type
	switch {
	case logical.Null.Valid:
	case logical.Decimal.Valid:
		return table.DecimalColumn(e.width(), int(logical.Decimal.V.Scale), !isInteger)
	case e.is(deprecated.Decimal):
		return table.DecimalColumn(e.width(), int(e.Scale), !isInteger)
	case e.is(deprecated.Bson):
		return table.Column{Uncountable: "BSON"}
	case e.is(deprecated.Interval):
		return table.Column{Uncountable: "an interval"}
	case logical.Geometry.Valid, logical.Geography.Valid:
		return table.Column{Uncountable: "a geometry"}
	case isInteger:
		t = e.integerType()
	case physical == spec.Boolean:
		t.Kind = table.Bool
	case physical == spec.Float, physical == spec.Double, logical.Half.Valid && e.width() == 2:
		t.Kind = table.Float
	case physical == spec.Int96:
		t.Kind = table.Int96
	case logical.UUID.Valid && e.width() == 16:
		t.Kind = table.UUID
	case physical == spec.ByteArray, physical == spec.FixedLenByteArray:
		t.Kind = table.Bytes
	default:
		return table.Column{Uncountable: "of an unknown type"}
	}
	return table.Column{Type: t}
}

func (e *element) integerType() table.Type {
	switch logical := &e.Logical; {
	case logical.Timestamp.Valid:
		return table.Type{Kind: table.Timestamp, Scale: logical.Timestamp.V.scale(), UTC: logical.Timestamp.V.UTC}
	case logical.Time.Valid:
		return table.Type{Kind: table.Time, Scale: logical.Time.V.scale()}
	case logical.Date.Valid, e.is(deprecated.Date):
		return table.Type{Kind: table.Days}
	case e.is(deprecated.TimestampMillis):
		return table.Type{Kind: table.Timestamp, Scale: 3, UTC: true}
	case e.is(deprecated.TimestampMicros):
		return table.Type{Kind: table.Timestamp, Scale: 6, UTC: true}
	case e.is(deprecated.TimeMillis):
		return table.Type{Kind: table.Time, Scale: 3}
	case e.is(deprecated.TimeMicros):
		return table.Type{Kind: table.Time, Scale: 6}
	case logical.Integer.Valid && !logical.Integer.V.Signed, e.is(deprecated.Uint32), e.is(deprecated.Uint64):
		return table.Type{Kind: table.Uint} // narrower ones never reach the sign bit
	}
	return table.Type{Kind: table.Int}
}

func (c clock) scale() int {
	switch {
	case c.Unit.Millis.Valid:
		return 3
	case c.Unit.Micros.Valid:
		return 6
	}
	return 9
}
