package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"example.com/wordcount/mr/internal/kernel/gen/vec"
)

// search takes one search a step.
func search() {
	const searchLen, searchAhead, lineSize = 16, 16, 64
	w := vec.AVX2
	w.Func("search", "func(base *byte, searches *uint64, n int, refMask uint64)")
	base, searches, left, refMask := vec.Pointer("base"), vec.Pointer("searches"), vec.Pointer("n"), vec.Pointer("refMask")
	refMasks, zero := w.New(), w.New()
	VMOVQ(refMask, refMasks.AsX())
	VPBROADCASTQ(refMasks.AsX(), refMasks)
	VPXOR(zero, zero, zero)
	Label("search")
	line, tag, stops := GP64(), w.New(), GP64()
	MOVQ(Mem{Base: searches, Disp: searchLen * searchAhead}, line)
	prefetchForWriting(Mem{Base: base, Index: line, Scale: 1})
	MOVQ(Mem{Base: searches}, line)
	VPBROADCASTQ(Mem{Base: searches, Disp: 8}, tag)
	XORL(stops.As32(), stops.As32())
	for half := range 2 {
		words, tags, bits := w.Load(Mem{Base: base, Index: line, Scale: 1, Disp: 32 * half}), w.New(), GP32()
		VPANDN(words, refMasks, tags)
		VPCMPEQQ(tag, tags, tags)
		VPCMPEQQ(zero, words, words)
		VPOR(tags, words, words)
		VMOVMSKPD(words, bits)
		SHLL(Imm(uint64(4*half)), bits)
		ORL(bits, stops.As32())
	}
	slot, wanted := GP64(), GP64()
	MOVL(stops.As32(), slot.As32())
	ORL(U32(1<<7), slot.As32())
	TZCNTL(slot.As32(), slot.As32())
	LEAQ(Mem{Base: line, Index: slot, Scale: 8}, slot)
	MOVQ(slot, Mem{Base: searches})
	MOVQ(Mem{Base: base, Index: slot, Scale: 1}, wanted)
	ANDQ(refMask, wanted)
	SHLQ(Imm(2), wanted)
	ADDQ(Imm(lineSize*3/2), line)
	TESTL(stops.As32(), stops.As32())
	CMOVQEQ(line, wanted)
	prefetchForWriting(Mem{Base: base, Index: wanted, Scale: 1})
	PREFETCHT0(Mem{Base: base, Index: wanted, Scale: 1, Disp: lineSize / 2})
	ADDQ(Imm(searchLen), searches)
	DECQ(left)
	JNZ(LabelRef("search"))
	VZEROUPPER()
	RET()
}

// prefetchForWriting takes a line away from the other cores, which an atomic write would otherwise
// wait for. The assembler lacks PREFETCHW, so this spells it out for the address in AX. Haswell ignores it.
func prefetchForWriting(at Mem) {
	LEAQ(at, reg.RAX)
	for _, b := range []byte{0x0f, 0x0d, 0x08} {
		Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []Op{U8(b)}, Inputs: []Op{reg.RAX}})
	}
}
