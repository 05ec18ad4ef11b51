package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
)

// Kind is the meaning of a value's bytes. Numbers are little-endian.
type Kind uint8

// The kinds. Int, Uint and those that count days or ticks take 1, 2, 4 or 8 bytes.
const (
	Null      Kind = iota // there are no values
	Bytes                 // its own text
	Bool                  // one byte
	Int                   // two's complement
	Uint                  // unsigned
	Float                 // 2, 4 or 8 bytes
	Decimal               // up to MaxDecimalSize bytes of two's complement
	Days                  // a date, from 1970
	Date                  // a date, in ticks from 1970
	Time                  // ticks from midnight
	Timestamp             // ticks from 1970
	Int96                 // a timestamp: 8 bytes of nanoseconds from midnight, and 4 of Julian day
	UUID                  // 16 bytes
)

const (
	// MaxDecimalSize is the most bytes that a Decimal may have.
	MaxDecimalSize = 32
	// maxScale keeps the text of a Decimal, which has up to 77 digits, within maxText.
	maxScale = 128
	maxText  = 256
)

// A Type says how the values of a column are spelt.
type Type struct {
	Kind Kind
	// Scale is the digits after the point of a Decimal, or of a second in ticks: 0, 3, 6 or 9.
	Scale int
	// UTC marks a Timestamp that is an instant, and not a reading of some local clock.
	UTC bool
	// BigEndian applies to a Decimal.
	BigEndian bool
}

// DecimalColumn returns a column of decimals of that size, which says if it is past the limits.
func DecimalColumn(size, scale int, bigEndian bool) Column {
	if size > MaxDecimalSize || scale < -maxScale || scale > maxScale {
		return Column{Uncountable: fmt.Sprintf("a decimal of more than %d bytes or %d places", MaxDecimalSize, maxScale)}
	}
	return Column{Type: Type{Kind: Decimal, Scale: scale, BigEndian: bigEndian}}
}

// A Sink takes values as a [format.Builder] does.
type Sink interface {
	Room(n int) ([]byte, error)
	End(column, size int) error
}

// Add gives the text of a value to out. The value must have a size that suits its kind.
func (t Type) Add(out Sink, column int, value []byte) error {
	size := maxText
	if t.Kind == Bytes {
		size = len(value)
	}
	room, err := out.Room(size)
	if err != nil {
		return err
	}
	return out.End(column, len(t.appendText(room[:0], value)))
}

// appendText spells numbers and booleans as Python's json does, and times as its isoformat.
func (t Type) appendText(dst, value []byte) []byte {
	switch t.Kind {
	case Bool:
		return strconv.AppendBool(dst, value[0] != 0)
	case Int:
		return strconv.AppendInt(dst, Signed(value), 10)
	case Uint:
		return strconv.AppendUint(dst, Unsigned(value), 10)
	case Float:
		return appendFloat(dst, float(value))
	case Decimal:
		return t.appendDecimal(dst, value)
	case Days:
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(Signed(value))).AppendFormat(dst, time.DateOnly)
	case Date:
		return t.instant(value).AppendFormat(dst, time.DateOnly)
	case Time:
		return t.appendTime(dst, t.instant(value), time.TimeOnly)
	case Timestamp:
		return t.appendTime(dst, t.instant(value), isoTimestamp)
	case Int96:
		const julian1970, day = 2440588, 24 * 60 * 60
		return t.appendTime(dst, time.Unix((Signed(value[8:])-julian1970)*day, Signed(value[:8])).UTC(), isoTimestamp)
	case UUID:
		return fmt.Appendf(dst, "%x-%x-%x-%x-%x", value[:4], value[4:6], value[6:8], value[8:10], value[10:])
	}
	return append(dst, value...)
}

// Unsigned reads a little-endian number of 1, 2, 4 or 8 bytes.
func Unsigned(value []byte) uint64 {
	switch len(value) {
	case 1:
		return uint64(value[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(value))
	case 4:
		return uint64(binary.LittleEndian.Uint32(value))
	}
	return binary.LittleEndian.Uint64(value)
}

// Signed is Unsigned for two's complement.
func Signed(value []byte) int64 {
	unused := 64 - 8*len(value)
	return int64(Unsigned(value)) << unused >> unused
}

func float(value []byte) float64 {
	bits := Unsigned(value)
	switch len(value) {
	case 8:
		return math.Float64frombits(bits)
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	// Moved into a float32, a half is too small by the difference of their exponent biases.
	const halfExponent, singleExponent, biases = 0x7c00, 0x7f80_0000, 127 - 15
	single := uint32(bits&0x8000<<16 | bits&0x7fff<<13)
	if bits&halfExponent == halfExponent {
		single |= singleExponent
	}
	return math.Ldexp(float64(math.Float32frombits(single)), biases)
}

func appendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size >= 1e16 || size < 1e-4 && f != 0:
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.AppendFloat(dst, f, 'f', 1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

func (t Type) appendDecimal(dst, value []byte) []byte {
	var buffer [MaxDecimalSize]byte
	digits := buffer[:copy(buffer[:], value)]
	if !t.BigEndian {
		slices.Reverse(digits)
	}
	var n big.Int
	if n.SetBytes(digits); len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))), &n)
		dst = append(dst, '-')
	}
	start := len(dst)
	dst = n.Append(dst, 10)
	for i := t.Scale; i < 0 && n.Sign() != 0; i++ {
		dst = append(dst, '0')
	}
	if t.Scale <= 0 {
		return dst
	}
	for len(dst)-start <= t.Scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-t.Scale, '.')
}

const isoTimestamp = time.DateOnly + "T" + time.TimeOnly

func (t Type) instant(value []byte) time.Time {
	ticks, perSecond := Signed(value), int64(math.Pow10(t.Scale))
	return time.Unix(ticks/perSecond, ticks%perSecond*(1e9/perSecond)).UTC()
}

func (t Type) appendTime(dst []byte, at time.Time, layout string) []byte {
	dst = at.AppendFormat(dst, layout)
	if fraction := at.Nanosecond(); fraction%1000 != 0 {
		dst = at.AppendFormat(dst, ".000000000")
	} else if fraction != 0 {
		dst = at.AppendFormat(dst, ".000000")
	}
	if t.UTC {
		dst = append(dst, "+00:00"...)
	}
	return dst
}
