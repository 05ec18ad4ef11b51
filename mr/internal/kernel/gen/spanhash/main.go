// Spanhash generates the loop that hashes keys of any length where they lie.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"example.com/wordcount/mr/internal/kernel/gen/vec"
)

// Masked loads take 128 bytes at a time and touch nothing past the key, so
// that the lengths of words and n-grams cost no mispredicted branch.
func main() {
	const w = vec.AVX512
	w.Func("hashSpans", "func(hashes []uint64, text *byte, spans *uint32, seeds *[16]uint64)")
	hashes, keys := vec.Slice("hashes")
	text, spans, seeds := vec.Pointer("text"), vec.Pointer("spans"), vec.Pointer("seeds")
	first, round := w.Load(Mem{Base: seeds}), w.Load(Mem{Base: seeds, Disp: 64})
	ones, zero, full := GP64(), GP64(), GP64()
	MOVQ(I32(-1), ones)
	XORQ(zero, zero)
	MOVQ(U32(64), full)

	Label("key")
	at, left, state := GP64(), GP64(), w.New()
	MOVL(Mem{Base: spans}, at.As32())
	MOVL(Mem{Base: spans, Disp: 4}, left.As32())
	SUBQ(at, left)
	VPBROADCASTQ(left, state)
	VAESENC(round, xor(first, state), state)

	Label("block")
	for offset := 0; offset < 128; offset += 64 {
		n, mask, bytes := GP64(), K(), w.New()
		MOVQ(left, n)
		SUBQ(full, left)
		CMOVQGT(full, n)
		CMOVQLT(zero, left)
		BZHIQ(n, ones, n)
		KMOVQ(n, mask)
		VMOVDQU8_Z(Mem{Base: text, Index: at, Scale: 1, Disp: offset}, mask, bytes)
		VAESENC(round, xor(bytes, state), state)
		VAESENC(round, state, state)
	}
	ADDQ(U32(128), at)
	TESTQ(left, left)
	JNZ(LabelRef("block"))

	half := YMM()
	VEXTRACTI64X4(Imm(1), state, half)
	VPXORQ(half, state.AsY(), state.AsY())
	VEXTRACTI32X4(Imm(1), state.AsY(), half.AsX())
	VAESENC(half.AsX(), state.AsX(), state.AsX())
	VAESENC(round.AsX(), state.AsX(), state.AsX())
	VMOVQ(state.AsX(), Mem{Base: hashes})
	ADDQ(Imm(8), hashes)
	ADDQ(Imm(8), spans)
	DECQ(keys)
	JNZ(LabelRef("key"))
	VZEROUPPER()
	RET()
	Generate()
}

func xor(bytes, into reg.VecVirtual) reg.VecVirtual {
	VPXORQ(bytes, into, into)
	return into
}
