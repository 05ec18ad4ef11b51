package kernel

import "math/bits"

// Head is a 128-bit number.
type Head struct{ High, Low uint64 }

// Tree is a search tree laid out as a heap from index 1, with the greater heads
// on the left, so that a comparison's borrow is the next bit of the path.
type Tree struct{ highs, lows []uint64 }

// NewTree takes sorted heads, one fewer than a power of two.
func NewTree(heads []Head) Tree {
	size := len(heads) + 1
	t := Tree{make([]uint64, size), make([]uint64, size)}
	for i, head := range heads {
		rank := len(heads) - i
		node := (size + rank) >> (bits.TrailingZeros(uint(rank)) + 1)
		t.highs[node], t.lows[node] = head.High, head.Low
	}
	return t
}

// Rank counts, for each head, those of the tree that are at most it. The heads
// descend side by side, and their number is a multiple of eight.
func (k Kernel) Rank(ranks []uint32, t Tree, heads []Head) {
	ranks = ranks[:len(heads)]
	if len(t.highs) == 1 || len(heads) == 0 {
		clear(ranks)
		return
	}
	k.rank(ranks, t, heads)
}

func rankPortable(ranks []uint32, t Tree, heads []Head) {
	for i := range ranks {
		ranks[i] = 1
	}
	for level := len(t.highs); level > 1; level /= 2 {
		for i, node := range ranks {
			_, below := bits.Sub64(heads[i].Low, t.lows[node], 0)
			_, below = bits.Sub64(heads[i].High, t.highs[node], below)
			ranks[i] = 2*node + uint32(below)
		}
	}
	for i, leaf := range ranks {
		ranks[i] = uint32(2*len(t.highs)-1) - leaf
	}
}
