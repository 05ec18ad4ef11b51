// Package vec lets a generator write a loop once for AVX2 and AVX-512.
package vec

import (
	"encoding/binary"
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Width is the size of a vector in bytes.
type Width int

// The widths.
const (
	AVX2   Width = 32
	AVX512 Width = 64
)

func (w Width) String() string { return map[Width]string{AVX2: "AVX2", AVX512: "AVX512"}[w] }

// Func starts the function name+w, whose arguments do not escape.
func (w Width) Func(name, signature string) {
	build.TEXT(fmt.Sprint(name, w), build.NOSPLIT, signature)
	build.Pragma("noescape")
}

// New returns a fresh register.
func (w Width) New() reg.VecVirtual {
	if w == AVX512 {
		return build.ZMM()
	}
	return build.YMM()
}

// Load reads a whole vector.
func (w Width) Load(from operand.Mem) reg.VecVirtual {
	v := w.New()
	if w == AVX512 {
		build.VMOVDQU64(from, v)
	} else {
		build.VMOVDQU(from, v)
	}
	return v
}

// Store writes a whole vector.
func (w Width) Store(v reg.Register, to operand.Mem) {
	if w == AVX512 {
		build.VMOVDQU64(v, to)
	} else {
		build.VMOVDQU(v, to)
	}
}

// Table reads 16 bytes into every lane, ready for Lookup.
func (w Width) Table(from operand.Mem) reg.VecVirtual {
	v := w.New()
	if w == AVX512 {
		build.VBROADCASTI32X4(from, v)
	} else {
		build.VBROADCASTI128(from, v)
	}
	return v
}

// Splat repeats the low byte of a 32-bit register.
func (w Width) Splat(from reg.Register) reg.VecVirtual {
	v := w.New()
	build.VMOVD(from, v.AsX())
	build.VPBROADCASTB(v.AsX(), v)
	return v
}

// Bytes repeats a constant.
func (w Width) Bytes(b byte) reg.VecVirtual {
	r := build.GP32()
	build.MOVL(operand.U32(b), r)
	return w.Splat(r)
}

// Splat32 repeats a 32-bit register.
func (w Width) Splat32(from reg.Register) reg.VecVirtual {
	v := w.New()
	build.VMOVD(from, v.AsX())
	build.VPBROADCASTD(v.AsX(), v)
	return v
}

// Dwords repeats a 32-bit constant.
func (w Width) Dwords(n uint32) reg.VecVirtual {
	r := build.GP32()
	build.MOVL(operand.U32(n), r)
	return w.Splat32(r)
}

// Lookup returns table[index] for each byte, and 0 where the index is not ASCII.
func (w Width) Lookup(table, index reg.Register) reg.VecVirtual {
	v := w.New()
	build.VPSHUFB(index, table, v)
	return v
}

// And returns a & b.
func (w Width) And(a operand.Op, b reg.Register) reg.VecVirtual {
	v := w.New()
	if w == AVX512 {
		build.VPANDQ(a, b, v)
	} else {
		build.VPAND(a, b, v)
	}
	return v
}

// Or does into |= a.
func (w Width) Or(a operand.Op, into reg.Register) {
	if w == AVX512 {
		build.VPORQ(a, into, into)
	} else {
		build.VPOR(a, into, into)
	}
}

// HighNibbles returns each byte shifted right by four; fifteen is Bytes(15).
func (w Width) HighNibbles(bytes, fifteen reg.Register) reg.VecVirtual {
	v := w.New()
	build.VPSRLW(operand.Imm(4), bytes, v)
	return w.And(fifteen, v)
}

// Signs returns the top bit of each byte.
func (w Width) Signs(v reg.Register) reg.GPVirtual {
	r := build.GP64()
	if w == AVX512 {
		k := build.K()
		build.VPMOVB2M(v, k)
		build.KMOVQ(k, r)
	} else {
		build.VPMOVMSKB(v, r.As32())
	}
	return r
}

// Test returns a bit for each byte in which a & b is not zero.
func (w Width) Test(a, b reg.Register) reg.GPVirtual {
	if w == AVX512 {
		r, k := build.GP64(), build.K()
		build.VPTESTMB(a, b, k)
		build.KMOVQ(k, r)
		return r
	}
	v, zero := w.And(a, b), w.New()
	build.VPXOR(zero, zero, zero)
	build.VPCMPEQB(zero, v, v)
	r := w.Signs(v)
	build.NOTL(r.As32())
	return r
}

// Block calls step for each vector of a 64-byte block, and joins the bits that
// it returns into masks of the whole block.
func (w Width) Block(step func(offset int) []reg.GPVirtual) []reg.GPVirtual {
	masks := step(0)
	if w == AVX2 {
		for i, high := range step(int(w)) {
			build.SHLQ(operand.Imm(32), high)
			build.ORQ(high, masks[i])
		}
	}
	return masks
}

// Constant defines read-only data, whose length is a multiple of eight.
func Constant(name string, data []byte) operand.Mem {
	mem := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i := 0; i < len(data); i += 8 {
		build.DATA(i, operand.U64(binary.LittleEndian.Uint64(data[i:])))
	}
	return mem
}

// Pointer loads a pointer argument.
func Pointer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// Slice loads the base and the length of a slice argument.
func Slice(name string) (base, length reg.Register) {
	return build.Load(build.Param(name).Base(), build.GP64()), build.Load(build.Param(name).Len(), build.GP64())
}
