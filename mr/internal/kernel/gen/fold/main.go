// Fold generates the loop that shortens data without changing its CRC.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"example.com/wordcount/mr/internal/kernel/gen/vec"
)

const (
	w         = vec.AVX512
	blockLen  = 256
	lookAhead = 4096
	xorOfAll  = 0x96
)

func main() {
	w.Func("fold", "func(residue *[256]byte, data []byte, powers *[2]uint64)")
	residue := vec.Pointer("residue")
	data, left := vec.Slice("data")
	powers := w.Table(Mem{Base: vec.Pointer("powers")})
	var sums [blockLen / 64]reg.VecVirtual
	for i := range sums {
		sums[i] = w.Load(Mem{Base: residue, Disp: 64 * i})
	}

	Label("block")
	for i, sum := range sums {
		high := w.New()
		PREFETCHT0(Mem{Base: data, Disp: lookAhead + 64*i})
		VPCLMULQDQ(Imm(0x11), powers, sum, high)
		VPCLMULQDQ(Imm(0x00), powers, sum, sum)
		VPTERNLOGQ(Imm(xorOfAll), Mem{Base: data, Disp: 64 * i}, high, sum)
	}
	ADDQ(U32(blockLen), data)
	SUBQ(U32(blockLen), left)
	JNZ(LabelRef("block"))

	for i, sum := range sums {
		w.Store(sum, Mem{Base: residue, Disp: 64 * i})
	}
	VZEROUPPER()
	RET()
	Generate()
}
