// Unquote generates the loops that copy a JSON string and decode its two-byte
// escapes. They work on whole blocks of 64 bytes, and say whether they met a
// byte to stop at or ran out of blocks.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"example.com/wordcount/mr/internal/kernel/gen/vec"
)

func main() {
	unquoteAVX2()
	unquoteAVX512()
	Generate()
}

// cursor holds the arguments and the progress through them.
type cursor struct {
	dst, src, length, escapes reg.Register
	written, read             reg.GPVirtual
}

func begin(w vec.Width) cursor {
	w.Func("unquote", "func(dst, src []byte, escapes *[256]byte) (written, read int, stopped bool)")
	c := cursor{dst: Load(Param("dst").Base(), GP64()), escapes: vec.Pointer("escapes"), written: zero(), read: zero()}
	c.src, c.length = vec.Slice("src")
	return c
}

func (c cursor) in(offset int) Mem { return Mem{Base: c.src, Index: c.read, Scale: 1, Disp: offset} }
func (c cursor) out(offset int) Mem {
	return Mem{Base: c.dst, Index: c.written, Scale: 1, Disp: offset}
}

// need leaves for the label "short" unless n more bytes can be read.
func (c cursor) need(n int) {
	end := GP64()
	LEAQ(Mem{Base: c.read, Disp: n}, end)
	CMPQ(end, c.length)
	JA(LabelRef("short"))
}

func (c cursor) finish(stopped uint64) {
	flag := GP8()
	MOVB(Imm(stopped), flag)
	Store(c.written, Return("written"))
	Store(c.read, Return("read"))
	Store(flag, Return("stopped"))
	VZEROUPPER()
	RET()
}

func zero() reg.GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

func clone(from reg.Register) reg.GPVirtual {
	r := GP64()
	MOVQ(from, r)
	return r
}

// unquoteAVX2 copies a block, and starts the next one after its first escape.
func unquoteAVX2() {
	const w = vec.AVX2
	c := begin(w)
	quote, backslash, lastControl := w.Bytes('"'), w.Bytes('\\'), w.Bytes(' '-1)

	Label("block")
	c.need(65)
	special := w.Block(func(offset int) []reg.GPVirtual {
		bytes, hits, other := w.Load(c.in(offset)), w.New(), w.New()
		VMOVDQU(bytes, c.out(offset))
		VPMINUB(lastControl, bytes, hits)
		VPCMPEQB(bytes, hits, hits)
		for _, b := range []reg.VecVirtual{quote, backslash} {
			VPCMPEQB(b, bytes, other)
			w.Or(other, hits)
		}
		return []reg.GPVirtual{w.Signs(hits)}
	})[0]
	TZCNTQ(special, special)
	LEAQ(Mem{Base: c.read, Index: special, Scale: 1}, c.read)
	LEAQ(Mem{Base: c.written, Index: special, Scale: 1}, c.written)
	JC(LabelRef("block"))

	CMPB(c.in(0), Imm('\\'))
	JNE(LabelRef("stop"))
	b := GP64()
	MOVBQZX(c.in(1), b)
	MOVBQZX(Mem{Base: c.escapes, Index: b, Scale: 1}, b)
	TESTQ(b, b)
	JZ(LabelRef("stop"))
	MOVB(b.As8(), c.out(0))
	INCQ(c.written)
	ADDQ(Imm(2), c.read)
	JMP(LabelRef("block"))

	Label("stop")
	c.finish(1)
	Label("short")
	c.finish(0)
}

// unquoteAVX512 decodes all escapes of a block at once: it translates the
// escaped bytes by a table and squeezes out the backslashes before them.
func unquoteAVX512() {
	const w = vec.AVX512
	c := begin(w)
	quote, backslash, space := w.Bytes('"'), w.Bytes('\\'), w.Bytes(' ')
	low, high := w.Load(Mem{Base: c.escapes}), w.Load(Mem{Base: c.escapes, Disp: 64})
	odd, carry := GP64(), zero() // carry: the last block ended in the middle of an escape
	MOVQ(U64(0xaaaaaaaaaaaaaaaa), odd)
	k := K()
	mask := func() reg.GPVirtual {
		r := GP64()
		KMOVQ(k, r)
		return r
	}

	Label("block")
	c.need(64)
	bytes := w.Load(c.in(0))
	VPCMPEQB(backslash, bytes, k)
	slashes := mask()
	ANDNQ(slashes, carry, slashes)

	Comment("In a run of backslashes every other one opens an escape. The subtraction",
		"borrows through each run, and so flips the odd bits by where the run starts.")
	opens := GP64()
	LEAQ(Mem{Base: slashes, Index: slashes, Scale: 1}, opens)
	ORQ(odd, opens)
	SUBQ(slashes, opens)
	XORQ(odd, opens)
	ANDQ(slashes, opens)
	escaped := GP64()
	LEAQ(Mem{Base: carry, Index: opens, Scale: 2}, escaped)

	Comment("Stop at a bare quote, a control byte, or an escaped byte that the table lacks.")
	isEscaped, known, decoded := K(), K(), w.New()
	KMOVQ(escaped, isEscaped)
	VMOVDQA64(bytes, decoded)
	VPERMI2B(high, low, isEscaped, decoded)
	VPCMPEQB(quote, bytes, k)
	VPCMPUB(Imm(1), space, bytes, known)
	KORQ(known, k, k)
	KANDNQ(k, isEscaped, k)
	stops := mask()
	VPMOVB2M(bytes, k)
	VPTESTNMB(decoded, decoded, known)
	KORQ(known, k, k)
	KANDQ(isEscaped, k, k)
	ORQ(mask(), stops)

	kept := clone(opens)
	NOTQ(kept)
	KMOVQ(kept, k)
	VPCOMPRESSB_Z(decoded, k, decoded)
	VMOVDQU64(decoded, c.out(0))
	TESTQ(stops, stops)
	JNZ(LabelRef("stop"))
	POPCNTQ(kept, kept)
	ADDQ(kept, c.written)
	ADDQ(Imm(64), c.read)
	SHRQ(Imm(63), opens)
	MOVQ(opens, carry)
	JMP(LabelRef("block"))

	Label("stop")
	TZCNTQ(stops, stops)
	BZHIQ(stops, kept, kept)
	POPCNTQ(kept, kept)
	ADDQ(kept, c.written)
	ADDQ(stops, c.read)
	Comment("If that byte is escaped, stop at its backslash.")
	BTQ(stops, escaped)
	SBBQ(Imm(0), c.read)
	c.finish(1)

	Label("short")
	SUBQ(carry, c.read)
	c.finish(0)
}
