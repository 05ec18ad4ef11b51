// Bytewise generates the loops that compare or change each byte by itself.
// Their portable twins say what each computes. Every slice must be non-empty.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"example.com/wordcount/mr/internal/kernel/gen/vec"
)

func main() {
	for _, w := range []vec.Width{vec.AVX2, vec.AVX512} {
		atLeast(w)
		lowerASCII(w)
	}
	Generate()
}

// atLeast lowers each byte by the excess, so that only those that reach the
// floor keep their top bit.
func atLeast(w vec.Width) {
	w.Func("atLeast", "func(masks []uint64, text *byte, excess uint32)")
	masks, left := vec.Slice("masks")
	text, excess := vec.Pointer("text"), w.Splat(Load(Param("excess"), GP32()))
	Label("block")
	MOVQ(w.Block(func(offset int) []reg.GPVirtual {
		bytes := w.Load(Mem{Base: text, Disp: offset})
		VPSUBUSB(excess, bytes, bytes)
		return []reg.GPVirtual{w.Signs(bytes)}
	})[0], Mem{Base: masks})
	ADDQ(Imm(64), text)
	ADDQ(Imm(8), masks)
	DECQ(left)
	JNZ(LabelRef("block"))
	VZEROUPPER()
	RET()
}

// lowerASCII takes a byte's distance from 'A' away from 26, stopping at zero:
// something is left only for a capital.
func lowerASCII(w vec.Width) {
	w.Func("lowerASCII", "func(dst *byte, text []byte) bool")
	text, left := vec.Slice("text")
	dst := vec.Pointer("dst")
	first, letters, caseBit, seen := w.Bytes('A'), w.Bytes(26), w.Bytes('a'-'A'), w.Bytes(0)
	carryUp := w.Bytes('a' - 'A' - 1)
	Label("vector")
	bytes, room := w.Load(Mem{Base: text}), w.New()
	w.Or(bytes, seen)
	VPSUBB(first, bytes, room)
	VPSUBUSB(room, letters, room)
	VPADDB(carryUp, room, room)
	w.Or(w.And(caseBit, room), bytes)
	w.Store(bytes, Mem{Base: dst})
	ADDQ(Imm(uint64(w)), text)
	ADDQ(Imm(uint64(w)), dst)
	SUBQ(Imm(uint64(w)), left)
	JNZ(LabelRef("vector"))
	signs, nonASCII := w.Signs(seen), GP8()
	TESTQ(signs, signs)
	SETNE(nonASCII)
	Store(nonASCII, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
