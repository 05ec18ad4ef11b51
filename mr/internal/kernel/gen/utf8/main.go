// Utf8 generates the loop that validates UTF-8, by the method of Keiser and
// Lemire: nearly every fault shows in three nibbles of two neighbouring bytes,
// so three table lookups and two ANDs test a vector for eight faults at once.
package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"example.com/wordcount/mr/internal/kernel/gen/vec"
)

const (
	ascii        = "01234567"
	continuation = "89ab"
	lead         = "cdef"
	anything     = ascii + continuation + lead
)

// faults lists both nibbles of a byte and the high nibble of the next.
var faults = [8][3]string{
	{lead, anything, ascii + lead},         // cut short
	{ascii, anything, continuation},        // a stray continuation
	{"c", "01", continuation},              // overlong in two bytes
	{"e", "0", "89"},                       // overlong in three
	{"e", "d", "ab"},                       // a surrogate
	{"f", "456789abcdef", "9ab"},           // past U+10FFFF
	{"f", "056789abcdef", "8"},             // overlong in four, or past U+10FFFF
	{continuation, anything, continuation}, // right exactly in a third or fourth byte
}

func main() {
	tables := make([]byte, 3*16)
	for bit, fault := range faults {
		for table, nibbles := range fault {
			for _, nibble := range nibbles {
				tables[16*table+strings.IndexRune(anything, nibble)] |= 1 << bit
			}
		}
	}
	data := vec.Constant("faults", tables)
	validInside(vec.AVX2, data)
	validInside(vec.AVX512, data)
	Generate()
}

// validInside checks every byte but the first three, of at least 3+w.
func validInside(w vec.Width, tables Mem) {
	w.Func("validInside", "func(text []byte) bool")
	at, last := vec.Slice("text")
	LEAQ(Mem{Base: at, Index: last, Scale: 1, Disp: -int(w)}, last)
	ADDQ(Imm(3), at)
	prevHigh, prevLow, high := w.Table(tables), w.Table(tables.Offset(16)), w.Table(tables.Offset(32))
	fifteen, top, seen := w.Bytes(15), w.Bytes(0x80), w.Bytes(0)
	belowThree, belowFour := w.Bytes(0xe0-0x80), w.Bytes(0xf0-0x80)
	check := func(at reg.Register) {
		back := func(n int) reg.VecVirtual { return w.Load(Mem{Base: at, Disp: -n}) }
		prev := back(1)
		found := w.And(w.Lookup(prevHigh, w.HighNibbles(prev, fifteen)), w.Lookup(prevLow, w.And(fifteen, prev)))
		found = w.And(w.Lookup(high, w.HighNibbles(back(0), fifteen)), found)
		third, fourth := back(2), back(3)
		VPSUBUSB(belowThree, third, third)
		VPSUBUSB(belowFour, fourth, fourth)
		w.Or(fourth, third)
		VXORPS(w.And(top, third), found, found)
		w.Or(found, seen)
	}
	Label("vector")
	check(at)
	ADDQ(Imm(uint64(w)), at)
	CMPQ(at, last)
	JB(LabelRef("vector"))
	check(last)

	bad, valid := w.Test(seen, seen), GP8()
	TESTQ(bad, bad)
	SETEQ(valid)
	Store(valid, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
