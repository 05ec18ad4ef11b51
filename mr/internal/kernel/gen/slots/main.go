// Slots generates the loops that cut keys out of text and look them up. Their
// portable twins say what each computes. Each step takes eight tokens, and the
// number of tokens is a positive multiple of that.
package main

import (
	"bytes"
	"encoding/binary"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"example.com/wordcount/mr/internal/kernel/gen/vec"
)

const (
	lanes     = 8
	probeLen  = 256
	maxInline = 23
	emptyPad  = 0xfe
	slotLen   = 32
	slotShift = 5

	packSignature  = "func(keys *uint64, long *byte, text *byte, spans *uint32, n int)"
	hashSignature  = "func(homes []uint32, keys *uint64, mask uint32)"
	matchSignature = "func(missed *uint64, table *uint64, keys *uint64, homes []uint32)"
)

func main() {
	packAVX2()
	packAVX512()
	hashAVX2()
	hashAVX512()
	matchAVX2()
	matchAVX512()
	eachHome("fetch", PREFETCHT0)
	eachHome("bumpAVX2", INCQ)
	displace()
	search()
	prefetch()
	Generate()
}

type stride struct {
	pointer  reg.Register
	perToken int
}

// eachStep runs body for each eight of the left tokens.
func eachStep(left reg.Register, strides []stride, body func()) {
	Label("step")
	body()
	for _, s := range strides {
		ADDQ(U32(lanes*s.perToken), s.pointer)
	}
	SUBQ(Imm(lanes), left)
	JNZ(LabelRef("step"))
}

func load32(from reg.Register, offset int) reg.GPVirtual {
	r := GP64()
	MOVL(Mem{Base: from, Disp: offset}, r.As32())
	return r
}

// token is the address of token i. Packing leaves memory idle, so this is also
// the cheapest place to fetch the text that the scanner will want next.
func token(text, spans reg.Register, i int) Mem {
	at := Mem{Base: text, Index: load32(spans, 8*i), Scale: 1}
	if i%4 == 0 {
		PREFETCHT1(at.Offset(3 * 4096))
	}
	return at
}

func dwords(values ...uint32) (data []byte) {
	for _, v := range values {
		data = binary.LittleEndian.AppendUint32(data, v)
	}
	return data
}

// mix hashes the sum of a key's halves, in each lane. After two rounds, each
// output depends on every input.
func mix(sum reg.Register) {
	VAESENC(sum, sum, sum)
	VAESENC(sum, sum, sum)
}

// packAVX2 takes each key's padding from a table, by its length. A byte of
// padding has its top bit set, so it is its own mask.
func packAVX2() {
	var rows []byte
	for n := range maxInline + 1 {
		rows = append(append(rows, make([]byte, n)...), bytes.Repeat([]byte{byte(emptyPad - n)}, slotLen-n)...)
	}
	rows = append(rows, bytes.Repeat([]byte{0xff}, slotLen)...)
	table := vec.Constant("padding", rows)
	vec.AVX2.Func("pack", packSignature)
	keys, text, spans := vec.Pointer("keys"), vec.Pointer("text"), vec.Pointer("spans")
	padding, left, longest := GP64(), Load(Param("n"), GP64()), GP32()
	LEAQ(table, padding)
	MOVL(U32(maxInline+1), longest)
	long := vec.Pointer("long")
	eachStep(left, []stride{{keys, slotLen}, {spans, 8}}, func() {
		short := GP32()
		XORL(short, short)
		for i := lanes - 1; i >= 0; i-- {
			at, row := token(text, spans, i), load32(spans, 8*i+4)
			SUBQ(at.Index, row)
			CMPL(row.As32(), longest)
			CMOVLHI(longest, row.As32())
			ADCL(short, short)
			SHLL(Imm(slotShift), row.As32())
			pad, key := vec.AVX2.Load(Mem{Base: padding, Index: row, Scale: 1}), vec.AVX2.Load(at)
			VPBLENDVB(pad, pad, key, key)
			VMOVDQU(key, Mem{Base: keys, Disp: slotLen * i})
		}
		NOTL(short)
		MOVB(short.As8(), Mem{Base: long})
		INCQ(long)
	})
	VZEROUPPER()
	RET()
}

// packAVX512 holds two keys in a register.
func packAVX512() {
	var spreads, ordinals []byte
	for i := range lanes {
		spreads = append(spreads, bytes.Repeat([]byte{byte(8 * i)}, slotLen)...)
	}
	for i := range 2 * slotLen {
		var ordinal byte // above the padding of any key that reaches this far
		if i%slotLen < maxInline {
			ordinal = byte(emptyPad - i%slotLen)
		}
		ordinals = append(ordinals, ordinal)
	}
	spreadTable, ordinalTable := vec.Constant("spreads", spreads), vec.Constant("ordinals", ordinals)

	w := vec.AVX512
	w.Func("pack", packSignature)
	keys, text, spans := vec.Pointer("keys"), vec.Pointer("text"), vec.Pointer("spans")
	left, longest, ones, ordinal := Load(Param("n"), GP64()), w.Dwords(maxInline), w.Bytes(0xff), w.Load(ordinalTable)
	long, empty, lowHalves := vec.Pointer("long"), w.Dwords(emptyPad), ZMM()
	VPSRLQ(Imm(32), ones, lowHalves)
	VPSRLQ(Imm(32), longest, longest)
	var spreaders [lanes / 2]reg.VecVirtual
	for i := range spreaders {
		spreaders[i] = w.Load(spreadTable.Offset(64 * i))
	}
	eachStep(left, []stride{{keys, slotLen}, {spans, 8}}, func() {
		starts, pads := w.Load(Mem{Base: spans}), ZMM()
		VPSRLQ(Imm(32), starts, pads)
		VPSUBQ(w.And(lowHalves, starts), pads, pads)
		isLong := K()
		VPCMPUQ(Imm(6), longest, pads, isLong)
		KMOVB(isLong, Mem{Base: long})
		INCQ(long)
		VPSUBD(pads, empty, pads)
		VPBLENDMQ(ones, pads, isLong, pads)
		for i, spreader := range spreaders {
			raw, pair, inKey := ZMM(), ZMM(), K()
			VMOVDQU64(token(text, spans, 2*i), raw.AsY())
			VINSERTI64X4(Imm(1), token(text, spans, 2*i+1), raw, raw)
			VPERMB(pads, spreader, pair)
			VPCMPUB(Imm(1), ordinal, pair, inKey)
			VPBLENDMB(raw, pair, inKey, pair)
			VMOVDQU64(pair, Mem{Base: keys, Disp: 64 * i})
		}
	})
	VZEROUPPER()
	RET()
}

func hashAVX2() {
	vec.AVX2.Func("hash", hashSignature)
	keys, mask := vec.Pointer("keys"), vec.AVX2.Splat32(Load(Param("mask"), GP32()))
	homes, left := vec.Slice("homes")
	eachStep(left, []stride{{keys, slotLen}, {homes, 4}}, func() {
		for first := 0; first < lanes; first += 4 {
			var hashes [4]reg.VecVirtual
			for i := range hashes {
				hashes[i] = XMM()
				VMOVDQU(Mem{Base: keys, Disp: slotLen * (first + i)}, hashes[i])
				VPADDB(Mem{Base: keys, Disp: slotLen*(first+i) + 16}, hashes[i], hashes[i])
				mix(hashes[i])
			}
			VPUNPCKLDQ(hashes[1], hashes[0], hashes[0])
			VPUNPCKLDQ(hashes[3], hashes[2], hashes[2])
			VPUNPCKLQDQ(hashes[2], hashes[0], hashes[0])
			VPAND(mask.AsX(), hashes[0], hashes[0])
			VMOVDQU(hashes[0], Mem{Base: homes, Disp: 4 * first})
		}
	})
	VZEROUPPER()
	RET()
}

// hashAVX512 hashes four keys at once.
func hashAVX512() {
	firstTable := vec.Constant("firsts", append(dwords(0, 4, 8, 12, 16, 20, 24, 28), make([]byte, 32)...))
	w := vec.AVX512
	w.Func("hash", hashSignature)
	keys, mask, firsts := vec.Pointer("keys"), w.Splat32(Load(Param("mask"), GP32())), w.Load(firstTable)
	homes, left := vec.Slice("homes")
	eachStep(left, []stride{{keys, slotLen}, {homes, 4}}, func() {
		var hashes [2]reg.VecVirtual
		for i := range hashes {
			a, b, high := w.Load(Mem{Base: keys, Disp: 128 * i}), w.Load(Mem{Base: keys, Disp: 128*i + 64}), ZMM()
			VSHUFI64X2(Imm(0b11_01_11_01), b, a, high)
			VSHUFI64X2(Imm(0b10_00_10_00), b, a, a)
			VPADDB(high, a, a)
			mix(a)
			hashes[i] = a
		}
		VPERMT2D(hashes[1], firsts, hashes[0])
		VPANDD(mask, hashes[0], hashes[0])
		VMOVDQU32(hashes[0].AsY(), Mem{Base: homes})
	})
	VZEROUPPER()
	RET()
}

// slot is the address of the home of token i.
func slot(table, homes reg.Register, i int) Mem {
	return Mem{Base: table, Index: load32(homes, 4*i), Scale: 8}
}

// matchAVX2 narrows the comparisons of eight slots into one vector, whose low
// half covers the first two words of each slot and whose high half the others.
func matchAVX2() {
	vec.AVX2.Func("match", matchSignature)
	missed, table, keys := vec.Pointer("missed"), vec.Pointer("table"), vec.Pointer("keys")
	homes, left := vec.Slice("homes")
	valueBytes, ones := vec.AVX2.Dwords(0xff00ff00), vec.AVX2.Bytes(0xff)
	eachStep(left, []stride{{keys, slotLen}, {homes, 4}}, func() {
		var equal [lanes]reg.VecVirtual
		for i := range equal {
			equal[i] = vec.AVX2.Load(Mem{Base: keys, Disp: slotLen * i})
			VPCMPEQQ(slot(table, homes, i), equal[i], equal[i])
		}
		for distance := 1; distance < lanes; distance *= 2 {
			for i := 0; i < lanes; i += 2 * distance {
				VPACKSSWB(equal[i+distance], equal[i], equal[i])
			}
		}
		all, bits := XMM(), GP32()
		VEXTRACTI128(Imm(1), equal[0], all)
		VPOR(valueBytes.AsX(), all, all)
		VPAND(equal[0].AsX(), all, all)
		VPCMPEQW(ones.AsX(), all, all)
		VPACKSSWB(all, all, all)
		VPMOVMSKB(all, bits)
		NOTL(bits)
		MOVB(bits.As8(), Mem{Base: missed})
		INCQ(missed)
	})
	VZEROUPPER()
	RET()
}

// matchAVX512 first stores a bit for each word of each slot. Folding them in a
// second loop keeps the first one short, so that more cache misses overlap.
func matchAVX512() {
	vec.AVX512.Func("match", matchSignature)
	missed, table, keys := vec.Pointer("missed"), vec.Pointer("table"), vec.Pointer("keys")
	homes, left := vec.Slice("homes")
	differences, next, end := AllocLocal(probeLen/2), GP64(), GP64()
	LEAQ(differences, next)
	MOVQ(next, end)
	eachStep(left, []stride{{keys, slotLen}, {homes, 4}}, func() {
		for i := range lanes / 2 {
			pair, differ := ZMM(), K()
			VMOVDQU64(slot(table, homes, 2*i), pair.AsY())
			VINSERTI64X4(Imm(1), slot(table, homes, 2*i+1), pair, pair)
			VPCMPQ(Imm(4), Mem{Base: keys, Disp: 64 * i}, pair, differ)
			KMOVB(differ, Mem{Base: end, Disp: i})
		}
		ADDQ(Imm(lanes/2), end)
	})
	sevens, carries, bits := GP64(), GP64(), GP64()
	MOVQ(U64(0x7777777777777777), sevens)
	MOVQ(U64(0x8888888888888888), carries)
	Comment("Each token has three bits for its key. Adding 7 carries if any is set.")
	Label("fold")
	MOVQ(Mem{Base: next}, bits)
	ANDQ(sevens, bits)
	ADDQ(sevens, bits)
	PEXTQ(carries, bits, bits)
	MOVW(bits.As16(), Mem{Base: missed})
	ADDQ(Imm(2), missed)
	ADDQ(Imm(8), next)
	CMPQ(next, end)
	JB(LabelRef("fold"))
	VZEROUPPER()
	RET()
}

// eachHome generates a loop that applies an instruction to a word of each home.
func eachHome(name string, apply func(Op)) {
	TEXT(name, NOSPLIT, "func(words *int64, homes []uint32)")
	Pragma("noescape")
	words := vec.Pointer("words")
	homes, left := vec.Slice("homes")
	eachStep(left, []stride{{homes, 4}}, func() {
		for i := range lanes {
			apply(slot(words, homes, i))
		}
	})
	RET()
}

// displace takes one token a step.
func displace() {
	keyBytes := vec.Constant("keyBytes", append(bytes.Repeat([]byte{0xff}, maxInline+1), make([]byte, 8)...))
	const lastWordAt, valueAt = 16, 24
	vec.AVX2.Func("displace", "func(evicted *uint64, keys *uint64, homes *uint32, table *uint64, misses []uint32, values *int64, sumMask int64) int")
	evicted, keys, homes, table := vec.Pointer("evicted"), vec.Pointer("keys"), vec.Pointer("homes"), vec.Pointer("table")
	misses, left := vec.Slice("misses")
	inKey := vec.AVX2.Load(keyBytes)
	in := func(offset reg.Register, field int) Mem {
		return Mem{Base: table, Index: offset, Scale: 1, Disp: field}
	}
	Label("miss")
	i, first, second, value := load32(misses, 0), GP64(), GP64(), GP64()
	MOVL(Mem{Base: homes, Index: i, Scale: 4}, first.As32())
	MOVQ(Mem{Base: vec.Pointer("values"), Index: i, Scale: 8}, value)
	SHLL(Imm(3), first.As32())
	MOVL(first.As32(), second.As32())
	XORL(Imm(slotLen), second.As32())
	SHLL(Imm(slotShift), i.As32())
	key := vec.AVX2.Load(Mem{Base: keys, Index: i, Scale: 1})
	holdsKey := func(offset reg.Register) reg.GPVirtual {
		equal, mask := YMM(), GP64()
		VPCMPEQQ(in(offset, 0), key, equal)
		XORL(mask.As32(), mask.As32())
		VPTEST(inKey, equal)
		SBBQ(mask, mask)
		return mask
	}
	isFirst, merge, loser := holdsKey(first), holdsKey(second), GP64()
	MOVQ(in(second, valueAt), loser)
	SUBQ(in(first, valueAt), loser)
	ANDNQ(loser, isFirst, loser)
	ORQ(merge, loser)
	SARQ(Imm(63), loser)
	ANDL(Imm(slotLen), loser.As32())
	XORL(first.As32(), loser.As32())
	ORQ(isFirst, merge)
	ANDQ(vec.Pointer("sumMask"), merge)
	total := GP64()
	MOVQ(in(loser, valueAt), total)
	ANDQ(merge, total)
	ADDQ(value, total)
	JOS(LabelRef("overflow"))
	Label("summed")
	VMOVDQU(vec.AVX2.Load(in(loser, 0)), Mem{Base: evicted})
	CMPQ(in(loser, lastWordAt), Imm(1))
	SBBQ(value, value)
	ORQ(value, merge)
	NOTQ(merge)
	ANDL(Imm(slotLen), merge.As32())
	ADDQ(merge, evicted)
	XORL(Imm(slotLen), loser.As32())
	VMOVDQU(vec.AVX2.Load(in(loser, 0)), in(second, 0))
	VMOVDQU(key, in(first, 0))
	MOVQ(total, in(first, valueAt))
	ADDQ(Imm(4), misses)
	DECQ(left)
	JNZ(LabelRef("miss"))
	SUBQ(vec.Pointer("evicted"), evicted)
	SHRQ(Imm(slotShift), evicted)
	Store(evicted, ReturnIndex(0))
	VZEROUPPER()
	RET()
	Label("overflow")
	MOVQ(value, total)
	XORL(merge.As32(), merge.As32())
	JMP(LabelRef("summed"))
}

func prefetch() {
	TEXT("prefetch", NOSPLIT, "func(base *byte, offsets []uint64)")
	Pragma("noescape")
	base, offset := vec.Pointer("base"), GP64()
	offsets, left := vec.Slice("offsets")
	Label("next")
	MOVQ(Mem{Base: offsets}, offset)
	PREFETCHT0(Mem{Base: base, Index: offset, Scale: 1})
	ADDQ(Imm(8), offsets)
	DECQ(left)
	JNZ(LabelRef("next"))
	RET()
}
