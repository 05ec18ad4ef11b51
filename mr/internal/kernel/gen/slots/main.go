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
	maxInline = 23
	slotLen   = 32
	slotShift = 5

	packSignature  = "func(keys *uint64, homes *uint32, text *byte, spans *uint32, n int, mask uint32)"
	matchSignature = "func(misses *uint32, table *uint64, keys *uint64, homes []uint32) int"
)

func main() {
	packAVX2()
	packAVX512()
	keyBytes := vec.Constant("keyBytes", append(bytes.Repeat([]byte{0xff}, maxInline+1), make([]byte, 8)...))
	matchAVX2(keyBytes)
	matchAVX512()
	bump()
	displace(keyBytes)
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

// hash mixes the halves of a key, in each lane. The low half gets three rounds
// and the high half two, after which each output depends on every input.
func hash(low, high reg.Register) {
	VAESENC(high, low, low)
	VAESENC(high, low, low)
	VAESENC(low, low, low)
}

// packAVX2 takes each key's mask and padding from a table, by its length.
func packAVX2() {
	var rows []byte
	for n := range maxInline + 2 {
		kept := min(n, maxInline)
		rows = append(rows, bytes.Repeat([]byte{0xff}, kept)...)
		rows = append(rows, make([]byte, slotLen)...)
		rows = append(rows, bytes.Repeat([]byte{byte(n + 1)}, slotLen-kept)...)
	}
	table := vec.Constant("padding", rows)
	vec.AVX2.Func("pack", packSignature)
	keys, homes, text, spans := vec.Pointer("keys"), vec.Pointer("homes"), vec.Pointer("text"), vec.Pointer("spans")
	padding, left := GP64(), Load(Param("n"), GP64())
	LEAQ(table, padding)
	mask := vec.AVX2.Splat32(Load(Param("mask"), GP32()))
	longest := vec.AVX2.Dwords(maxInline + 1)
	rowsAt := AllocLocal(8 * lanes)
	eachStep(left, []stride{{keys, slotLen}, {homes, 4}, {spans, 8}}, func() {
		for half := 0; half < 8*lanes; half += 32 {
			starts, lengths := vec.AVX2.Load(Mem{Base: spans, Disp: half}), YMM()
			VPSRLQ(Imm(32), starts, lengths)
			VPSUBD(starts, lengths, lengths)
			VPMINUD(longest, lengths, lengths)
			VPSLLD(Imm(slotShift+1), lengths, lengths)
			VMOVDQU(lengths, rowsAt.Offset(half))
		}
		var hashes [lanes]reg.VecVirtual
		for i := range hashes {
			row, high := GP64(), XMM()
			MOVL(rowsAt.Offset(8*i), row.As32())
			key := vec.AVX2.Load(token(text, spans, i))
			VPAND(Mem{Base: padding, Index: row, Scale: 1}, key, key)
			VPOR(Mem{Base: padding, Index: row, Scale: 1, Disp: slotLen}, key, key)
			VMOVDQU(key, Mem{Base: keys, Disp: slotLen * i})
			VEXTRACTI128(Imm(1), key, high)
			hash(key.AsX(), high)
			hashes[i] = key
			if i%2 == 1 {
				VPUNPCKLDQ(key.AsX(), hashes[i-1].AsX(), hashes[i-1].AsX())
			}
			if i%4 == 3 {
				four := hashes[i-3].AsX()
				VPUNPCKLQDQ(hashes[i-1].AsX(), four, four)
				VPAND(mask.AsX(), four, four)
				VMOVDQU(four, Mem{Base: homes, Disp: 4 * (i - 3)})
			}
		}
	})
	VZEROUPPER()
	RET()
}

// packAVX512 holds two keys in a register, and hashes four at once.
func packAVX512() {
	var spreads, ordinals []byte
	for i := range lanes {
		spreads = append(spreads, bytes.Repeat([]byte{byte(8 * i)}, slotLen)...)
	}
	for i := range 2 * slotLen {
		ordinal := byte(i%slotLen + 1)
		if ordinal > maxInline {
			ordinal = 0xff
		}
		ordinals = append(ordinals, ordinal)
	}
	spreadTable, ordinalTable := vec.Constant("spreads", spreads), vec.Constant("ordinals", ordinals)
	firstTable := vec.Constant("firsts", append(dwords(0, 4, 8, 12, 16, 20, 24, 28), make([]byte, 32)...))

	w := vec.AVX512
	w.Func("pack", packSignature)
	keys, homes, text, spans := vec.Pointer("keys"), vec.Pointer("homes"), vec.Pointer("text"), vec.Pointer("spans")
	left, mask := Load(Param("n"), GP64()), w.Splat32(Load(Param("mask"), GP32()))
	longest, one, ordinal, firsts := w.Dwords(maxInline+1), w.Dwords(1), w.Load(ordinalTable), w.Load(firstTable)
	var spread [lanes / 2]reg.VecVirtual
	for i := range spread {
		spread[i] = w.Load(spreadTable.Offset(64 * i))
	}
	eachStep(left, []stride{{keys, slotLen}, {homes, 4}, {spans, 8}}, func() {
		starts, pads := w.Load(Mem{Base: spans}), ZMM()
		VPSRLQ(Imm(32), starts, pads)
		VPSUBD(starts, pads, pads)
		VPMINUD(longest, pads, pads)
		VPADDD(one, pads, pads)
		var pairs [lanes / 2]reg.VecVirtual
		for i := range pairs {
			raw, inKey := ZMM(), K()
			pairs[i] = ZMM()
			VMOVDQU64(token(text, spans, 2*i), raw.AsY())
			VINSERTI64X4(Imm(1), token(text, spans, 2*i+1), raw, raw)
			VPERMB(pads, spread[i], pairs[i])
			VPCMPUB(Imm(1), pairs[i], ordinal, inKey)
			VPBLENDMB(raw, pairs[i], inKey, pairs[i])
			VMOVDQU64(pairs[i], Mem{Base: keys, Disp: 64 * i})
		}
		var hashes [2]reg.VecVirtual
		for i := range hashes {
			low, high := ZMM(), ZMM()
			VSHUFI64X2(Imm(0b10_00_10_00), pairs[2*i+1], pairs[2*i], low)
			VSHUFI64X2(Imm(0b11_01_11_01), pairs[2*i+1], pairs[2*i], high)
			hash(low, high)
			hashes[i] = low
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
	home := load32(homes, 4*i)
	SHLL(Imm(slotShift-3), home.As32())
	return Mem{Base: table, Index: home, Scale: 8}
}

func matchAVX2(keyBytes Mem) {
	vec.AVX2.Func("match", matchSignature)
	misses, table, keys := vec.Pointer("misses"), vec.Pointer("table"), vec.Pointer("keys")
	homes, left := vec.Slice("homes")
	inKey, n, index := vec.AVX2.Load(keyBytes), GP64(), GP32()
	XORQ(n, n)
	XORL(index, index)
	eachStep(left, []stride{{keys, slotLen}, {homes, 4}}, func() {
		for i := range lanes {
			equal := vec.AVX2.Load(Mem{Base: keys, Disp: slotLen * i})
			VPCMPEQQ(slot(table, homes, i), equal, equal)
			MOVL(index, Mem{Base: misses, Index: n, Scale: 4})
			INCL(index)
			VPTEST(inKey, equal)
			SBBQ(I8(-1), n)
		}
	})
	Store(n, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func matchAVX512() {
	indexTable := vec.Constant("laneIndexes", dwords(0, 1, 2, 3, 4, 5, 6, 7))
	vec.AVX512.Func("match", matchSignature)
	misses, table, keys := vec.Pointer("misses"), vec.Pointer("table"), vec.Pointer("keys")
	homes, left := vec.Slice("homes")
	indexes, eight := vec.AVX2.Load(indexTable), vec.AVX2.Dwords(lanes)
	n, carries := GP64(), GP32()
	XORQ(n, n)
	MOVL(U32(0x88888888), carries)
	eachStep(left, []stride{{keys, slotLen}, {homes, 4}}, func() {
		var differ [lanes / 2]reg.OpmaskVirtual
		for i := range differ {
			pair := ZMM()
			differ[i] = K()
			VMOVDQU64(slot(table, homes, 2*i), pair.AsY())
			VINSERTI64X4(Imm(1), slot(table, homes, 2*i+1), pair, pair)
			VPCMPQ(Imm(4), Mem{Base: keys, Disp: 64 * i}, pair, differ[i])
		}
		KUNPCKBW(differ[0], differ[1], differ[0])
		KUNPCKBW(differ[2], differ[3], differ[2])
		KUNPCKWD(differ[0], differ[2], differ[0])
		Comment("Each token has three bits for its key. Adding 7 carries if any is set.")
		missed, k, packed := GP64(), K(), YMM()
		KMOVD(differ[0], missed.As32())
		ANDL(U32(0x77777777), missed.As32())
		ADDL(U32(0x77777777), missed.As32())
		PEXTL(carries, missed.As32(), missed.As32())
		KMOVD(missed.As32(), k)
		VPCOMPRESSD_Z(indexes, k, packed)
		VMOVDQU32(packed, Mem{Base: misses, Index: n, Scale: 4})
		VPADDD(eight, indexes, indexes)
		POPCNTL(missed.As32(), missed.As32())
		ADDQ(missed, n)
	})
	Store(n, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func bump() {
	vec.AVX2.Func("bump", "func(values *int64, homes []uint32)")
	values := vec.Pointer("values")
	homes, left := vec.Slice("homes")
	eachStep(left, []stride{{homes, 4}}, func() {
		for i := range lanes {
			INCQ(slot(values, homes, i))
		}
	})
	RET()
}

// displace takes one token a step.
func displace(keyBytes Mem) {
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
	SHLL(Imm(slotShift), first.As32())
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
