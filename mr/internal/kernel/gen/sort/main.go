// Sort generates the two steps of the quicksort of words, and the search of a tree.
package main

import (
	"encoding/binary"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"example.com/wordcount/mr/internal/kernel/gen/vec"
)

const (
	rankLen  = 32 // the most words that sortSmall takes
	groupLen = 16 // how many it ranks in one pass over the others
)

func main() {
	orders := vec.Constant("orders", chosenFirst())
	for _, w := range []vec.Width{vec.AVX2, vec.AVX512} {
		partition(w, orders)
		sortSmall(w)
	}
	rank()
	Generate()
}

// chosenFirst gives, for each choice among four words, the permutation of
// their halves that moves the chosen to the front. It is AVX2's compress.
func chosenFirst() (table []byte) {
	for chosen := range 16 {
		var row []byte
		for word := range uint32(4) {
			if chosen>>word&1 != 0 {
				row = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(row, 2*word), 2*word+1)
			}
		}
		table = append(append(table, row...), make([]byte, 32-len(row))...)
	}
	return table
}

func partition(w vec.Width, orders Mem) {
	w.Func("partition", "func(words []int64, high *int64, pivot int64) int")
	from, left := vec.Slice("words")
	low, high, pivot, table := GP64(), vec.Pointer("high"), w.New(), GP64()
	MOVQ(from, low)
	LEAQ(orders, table)
	VMOVQ(Load(Param("pivot"), GP64()), pivot.AsX())
	VPBROADCASTQ(pivot.AsX(), pivot)
	Label("vector")
	words, lows, highs, below := w.Load(Mem{Base: from}), w.New(), w.New(), GP64()
	if w == vec.AVX512 {
		k := K()
		VPCMPGTQ(words, pivot, k)
		KMOVB(k, below.As32())
		VPCOMPRESSQ_Z(words, k, lows)
		KNOTB(k, k)
		VPCOMPRESSQ_Z(words, k, highs)
	} else {
		VPCMPGTQ(words, pivot, lows)
		VMOVMSKPD(lows, below.As32())
		SHLL(Imm(5), below.As32())
		VPERMD(words, w.Load(Mem{Base: table, Index: below, Scale: 1}), lows)
		above := GP64()
		MOVL(below.As32(), above.As32())
		XORL(U32(15<<5), above.As32())
		VPERMD(words, w.Load(Mem{Base: table, Index: above, Scale: 1}), highs)
	}
	w.Store(lows, Mem{Base: low})
	w.Store(highs, Mem{Base: high})
	POPCNTL(below.As32(), below.As32())
	LEAQ(Mem{Base: low, Index: below, Scale: 8}, low)
	NEGQ(below)
	LEAQ(Mem{Base: high, Index: below, Scale: 8, Disp: int(w)}, high)
	ADDQ(Imm(uint64(w)), from)
	SUBQ(Imm(uint64(w/8)), left)
	JNZ(LabelRef("vector"))
	SUBQ(Load(Param("words").Base(), GP64()), low)
	SHRQ(Imm(3), low)
	Store(low, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// sortSmall counts, for each word, the smaller ones, and stores it at that index.
func sortSmall(w vec.Width) {
	TEXT("sortSmall"+w.String(), NOSPLIT, "func(words []int64)")
	Pragma("noescape")
	words, n := vec.Slice("words")
	copies, ranks := AllocLocal(8*rankLen), AllocLocal(8*rankLen)
	minusOne, first, i := w.Bytes(0xff), GP64(), GP64()
	XORQ(first, first)
	Label("group")
	group, rank := make([]reg.VecVirtual, 8*groupLen/int(w)), make([]reg.VecVirtual, 8*groupLen/int(w))
	for v := range group {
		group[v], rank[v] = w.Load(Mem{Base: words, Index: first, Scale: 8, Disp: v * int(w)}), w.New()
		VPSUBQ(minusOne, minusOne, rank[v])
	}
	MOVQ(n, i)
	Label("other")
	other := w.New()
	VPBROADCASTQ(Mem{Base: words, Index: i, Scale: 8, Disp: -8}, other)
	for v := range group {
		if w == vec.AVX512 {
			k := K()
			VPCMPGTQ(other, group[v], k)
			VPSUBQ(minusOne, rank[v], k, rank[v])
		} else {
			greater := w.New()
			VPCMPGTQ(other, group[v], greater)
			VPSUBQ(greater, rank[v], rank[v])
		}
	}
	DECQ(i)
	JNZ(LabelRef("other"))
	for v := range group {
		w.Store(group[v], copies.Offset(v*int(w)).Idx(first, 8))
		w.Store(rank[v], ranks.Offset(v*int(w)).Idx(first, 8))
	}
	ADDQ(Imm(groupLen), first)
	CMPQ(first, n)
	JB(LabelRef("group"))
	Label("place")
	word, place := GP64(), GP64()
	MOVQ(copies.Idx(i, 8), word)
	MOVQ(ranks.Idx(i, 8), place)
	MOVQ(word, Mem{Base: words, Index: place, Scale: 8})
	INCQ(i)
	CMPQ(i, n)
	JB(LabelRef("place"))
	VZEROUPPER()
	RET()
}

// rank takes eight heads down the tree together, which hides each step's latency.
func rank() {
	vec.AVX2.Func("rank", "func(ranks []uint32, highs []uint64, lows *uint64, heads *uint64)")
	ranks, left := vec.Slice("ranks")
	highs, lows, heads := Load(Param("highs").Base(), GP64()), vec.Pointer("lows"), vec.Pointer("heads")
	size, _ := Param("highs").Len().Resolve()
	var nodes [8]reg.GPVirtual
	Label("heads")
	for i := range nodes {
		nodes[i] = GP64()
		MOVL(U32(1), nodes[i].As32())
	}
	Label("level")
	word := GP64()
	for i, node := range nodes {
		MOVQ(Mem{Base: heads, Disp: 16*i + 8}, word)
		CMPQ(word, Mem{Base: lows, Index: node, Scale: 8})
		MOVQ(Mem{Base: heads, Disp: 16 * i}, word)
		SBBQ(Mem{Base: highs, Index: node, Scale: 8}, word)
		ADCQ(node, node)
	}
	CMPQ(nodes[0], size.Addr)
	JB(LabelRef("level"))
	MOVQ(size.Addr, word)
	for i, node := range nodes {
		NOTQ(node)
		LEAQ(Mem{Base: node, Index: word, Scale: 2}, node)
		MOVL(node.As32(), Mem{Base: ranks, Disp: 4 * i})
	}
	ADDQ(Imm(4*8), ranks)
	ADDQ(U32(16*8), heads)
	SUBQ(Imm(8), left)
	JNZ(LabelRef("heads"))
	RET()
}
