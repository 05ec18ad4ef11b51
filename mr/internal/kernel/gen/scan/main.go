// Scan generates the loops that turn text into masks and masks into offsets.
// Their portable twins say what each computes. Every slice must be non-empty.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"example.com/wordcount/mr/internal/kernel/gen/vec"
)

func main() {
	rowBits := vec.Constant("rowBits", []byte{1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0})
	emitters := map[vec.Width]func() emitter{vec.AVX2: emitterAVX2(), vec.AVX512: emitterAVX512()}
	for _, w := range []vec.Width{vec.AVX2, vec.AVX512} {
		classify(w, rowBits)
		markPatterns(w)
		ones(w, emitters[w])
		edges(w, emitters[w])
	}
	Generate()
}

// eachMask runs body once for each mask of the argument of that name.
func eachMask(body func(mask Mem)) {
	masks, left := vec.Slice("masks")
	Label("block")
	body(Mem{Base: masks})
	ADDQ(Imm(8), masks)
	DECQ(left)
	JNZ(LabelRef("block"))
}

func classify(w vec.Width, rowBits Mem) {
	w.Func("classify", "func(masks []uint64, text *byte, rows *[16]byte) bool")
	text := vec.Pointer("text")
	rows, bits := w.Table(Mem{Base: vec.Pointer("rows")}), w.Table(rowBits)
	fifteen, seen := w.Bytes(15), w.Bytes(0)
	eachMask(func(mask Mem) {
		Comment("The processor does not fetch ahead across a page by itself.")
		PREFETCHT1(Mem{Base: text, Disp: 4096})
		MOVQ(w.Block(func(offset int) []reg.GPVirtual {
			bytes := w.Load(Mem{Base: text, Disp: offset})
			w.Or(bytes, seen)
			return []reg.GPVirtual{w.Test(w.Lookup(rows, bytes), w.Lookup(bits, w.HighNibbles(bytes, fifteen)))}
		})[0], mask)
		ADDQ(Imm(64), text)
	})
	signs, nonASCII := w.Signs(seen), GP8()
	TESTQ(signs, signs)
	SETNE(nonASCII)
	Store(nonASCII, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func markPatterns(w vec.Width) {
	w.Func("markPatterns", "func(masks []uint64, text *byte, tables *byte, twoByte uint32) uint64")
	text, from := vec.Pointer("text"), vec.Pointer("tables")
	var tables [6]reg.VecVirtual
	for i := range tables {
		tables[i] = w.Table(Mem{Base: from, Disp: 16 * i})
	}
	bits := Load(Param("twoByte"), GP32())
	NOTL(bits)
	threeByte, fifteen := w.Splat(bits), w.Bytes(15)
	carry := GP64()
	XORQ(carry, carry)
	eachMask(func(mask Mem) {
		starts := w.Block(func(offset int) []reg.GPVirtual {
			match := func(i int) reg.VecVirtual {
				bytes := w.Load(Mem{Base: text, Disp: offset + i})
				return w.And(w.Lookup(tables[2*i], w.And(fifteen, bytes)), w.Lookup(tables[2*i+1], w.HighNibbles(bytes, fifteen)))
			}
			all := w.And(w.And(match(0), match(1)), match(2))
			return []reg.GPVirtual{w.Test(all, all), w.Test(all, threeByte)}
		})
		marked := GP64()
		MOVQ(starts[0], marked)
		ORQ(carry, marked)
		XORQ(carry, carry)
		for i, start := range starts {
			over := GP64()
			MOVQ(start, over)
			SHRQ(Imm(uint64(63-i)), over)
			ORQ(over, carry)
			SHLQ(Imm(uint64(i+1)), start)
			ORQ(start, marked)
		}
		ORQ(marked, mask)
		ADDQ(Imm(64), text)
	})
	Store(carry, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// An emitter stores base plus the index of each set bit at out, and advances out and base.
type emitter func(bits reg.GPVirtual, out reg.Register, base reg.VecVirtual)

// list ends a function that lists the set bits that choose takes from each mask.
func list(emit emitter, base reg.VecVirtual, choose func(mask reg.GPVirtual) reg.GPVirtual) {
	out := vec.Pointer("dst")
	eachMask(func(at Mem) {
		mask := GP64()
		MOVQ(at, mask)
		emit(choose(mask), out, base)
	})
	SUBQ(vec.Pointer("dst"), out)
	SHRQ(Imm(2), out)
	Store(out, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func ones(w vec.Width, prepare func() emitter) {
	w.Func("ones", "func(dst *uint32, masks []uint64) int")
	list(prepare(), w.Dwords(0), func(mask reg.GPVirtual) reg.GPVirtual { return mask })
}

func edges(w vec.Width, prepare func() emitter) {
	w.Func("edges", "func(dst *uint32, masks []uint64, base uint32, prev uint64) int")
	prev := Load(Param("prev"), GP64())
	list(prepare(), w.Splat32(Load(Param("base"), GP32())), func(mask reg.GPVirtual) reg.GPVirtual {
		changes := GP64()
		LEAQ(Mem{Base: prev, Index: mask, Scale: 2}, changes)
		XORQ(mask, changes)
		MOVQ(mask, prev)
		SHRQ(Imm(63), prev)
		return changes
	})
}

// emitterAVX2 looks up the bit indexes of each byte of a mask.
func emitterAVX2() func() emitter {
	indexes := make([]byte, 256*32)
	for b := range 256 {
		row := indexes[32*b : 32*b]
		for bit := range byte(8) {
			if b>>bit&1 != 0 {
				row = append(row, bit, 0, 0, 0)
			}
		}
	}
	table := vec.Constant("bitIndexes", indexes)
	return func() emitter {
		rows, eight := GP64(), vec.AVX2.Dwords(8)
		LEAQ(table, rows)
		return func(bits reg.GPVirtual, out reg.Register, base reg.VecVirtual) {
			for i := range 8 {
				// Rotating leaves the byte multiplied by the length of a row.
				b, offsets := GP64(), YMM()
				RORXQ(Imm(uint64(8*i-5)&63), bits, b)
				ANDL(U32(255<<5), b.As32())
				VPADDD(Mem{Base: rows, Index: b, Scale: 1}, base, offsets)
				VMOVDQU(offsets, Mem{Base: out})
				VPADDD(eight, base, base)
				POPCNTL(b.As32(), b.As32())
				LEAQ(Mem{Base: out, Index: b, Scale: 4}, out)
			}
		}
	}
}

// emitterAVX512 compresses the indexes of a whole mask, and widens the second
// half only for the rare block of more than 16 tokens.
func emitterAVX512() func() emitter {
	indexes := make([]byte, 64)
	for i := range indexes {
		indexes[i] = byte(i)
	}
	table := vec.Constant("byteIndexes", indexes)
	return func() emitter {
		all, block := vec.AVX512.Load(table), vec.AVX512.Dwords(64)
		return func(bits reg.GPVirtual, out reg.Register, base reg.VecVirtual) {
			k, packed := K(), ZMM()
			KMOVQ(bits, k)
			VPCOMPRESSB_Z(all, k, packed)
			POPCNTQ(bits, bits)
			for lane := range 4 {
				if lane == 2 {
					CMPQ(bits, Imm(32))
					JBE(LabelRef("stored"))
				}
				bytes, offsets := packed.AsX(), ZMM()
				if lane > 0 {
					bytes = XMM()
					VEXTRACTI32X4(Imm(uint64(lane)), packed, bytes)
				}
				VPMOVZXBD(bytes, offsets)
				VPADDD(base, offsets, offsets)
				VMOVDQU64(offsets, Mem{Base: out, Disp: 64 * lane})
			}
			Label("stored")
			VPADDD(block, base, base)
			LEAQ(Mem{Base: out, Index: bits, Scale: 4}, out)
		}
	}
}
