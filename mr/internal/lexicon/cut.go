package lexicon

import (
	"math"
	"math/bits"
	"runtime"
	"slices"
)

// Whether a word goes on is a coin toss, so a plain walk down the trie spends its
// time on mispredicted branches and on one cache miss after another. Instead a
// block of text is searched a level at a time, without branches: all its pairs of
// characters, then the triples that can follow from those, and so on. Only words
// longer than shortWord, which are rare, are found by a walk.

const (
	shortWord = 4
	blockBits = 10
	blockLen  = 1 << blockBits
	groupLen  = 64 // probes that one mask describes
	// mayBeLong marks, beside a word's first cost, that a longer word may start there.
	mayBeLong = 1 << 31

	// Padding is how many zeros must follow the text that Cut takes.
	Padding = shortWord
)

// A Cutter is one goroutine's scratch memory for cutting runs.
type Cutter struct {
	*Lexicon
	// words holds the index of the cost of the word of each length at each place of the block.
	words [blockLen][shortWord]uint32
	// A probe is an edge to look for, and below it the place where its word starts.
	probes  [2][blockLen]uint64
	further [groupLen]uint64
	best    [MaxWord + 1]float64 // the cost of the best cut from each of the last places, in a ring
}

// Cut takes the characters of runs, with a zero after each run and Padding more
// at the end. It sets, for each place, the length of the first word of the best
// cut from there, or 1 at a zero.
func (c *Cutter) Cut(lengths []uint8, text []rune) {
	clear(c.best[:])
	for end := len(text) - Padding; end > 0; end -= blockLen {
		start := max(end-blockLen, 0)
		c.findShortWords(text[start : end+Padding])
		c.choose(lengths, text, start, end)
	}
	runtime.KeepAlive(c.Lexicon) // its nodes are freed with it
}

func (c *Cutter) findShortWords(block []rune) {
	probes, next := c.probes[0][:0], c.probes[1][:0]
	for first, size := 0, len(block)-Padding; first < size; first += groupLen {
		group := block[first : min(first+groupLen, size)+1]
		for goOn := c.findSingles(group, first); goOn != 0; goOn &= goOn - 1 {
			i := first + bits.TrailingZeros64(goOn)
			probes = append(probes, uint64(edgeOf(c.root(block[i]), block[i+1]))<<blockBits|uint64(i))
		}
	}
	for depth := 1; depth < shortWord; depth++ {
		for step := uint32(0); len(probes) > 0; step++ {
			left := probes[:0]
			for group := range slices.Chunk(probes, groupLen) {
				goOn, again := c.probe(group, step, block[depth+1:], depth)
				next, left = appendChosen(next, c.further[:], goOn), appendChosen(left, group, again)
			}
			probes = left
		}
		probes, next = next, probes
	}
	for _, p := range probes {
		c.words[p%blockLen][0] |= mayBeLong
	}
}

// findSingles finds the words of one character in a group, whose last character belongs
// to the next group. It returns the mask of the places where a longer word may start.
func (c *Cutter) findSingles(group []rune, first int) (goOn uint64) {
	singles, pairs, after := (*[directRunes]node)(c.nodes), &c.pairs, group[len(group)-1]
	var seen rune
	for j := len(group) - 2; j >= 0; j-- {
		r := group[j]
		c.words[uint(first+j)%blockLen] = [shortWord]uint32{uint32(singles[uint16(r)] & costMask)}
		bit := pairBit(r, after)
		goOn, after, seen = goOn<<1|pairs[bit/64]>>(bit%64)&uint64(one(r != 0)&one(after != 0)), r, seen|r
	}
	if seen >= directRunes {
		for j, r := range group[:len(group)-1] {
			c.words[first+j][0] = uint32(c.nodes[c.root(r)] & costMask)
		}
	}
	return goOn
}

// probe looks for each edge so many steps past its first slot, and puts the edge that
// would follow it in c.further. Its masks say which of those may exist, and which
// probes met another node.
func (c *Cutter) probe(probes []uint64, step uint32, following []rune, depth int) (goOn, again uint64) {
	nodes := c.nodes
	var slots [groupLen]uint32
	var found [groupLen]node
	for j, p := range probes { // a short loop keeps many cache misses in flight
		at := slot(nodes, node(p>>blockBits), step)
		slots[uint(j)%groupLen], found[uint(j)%groupLen] = at, nodes[at]
	}
	for j := len(probes) - 1; j >= 0; j-- {
		n, i := found[uint(j)%groupLen], probes[j]%blockLen
		hit, r := one(n>>edgeShift == node(probes[j]>>blockBits)), following[i]
		c.words[i][uint(depth)%shortWord] = uint32(n&costMask) & uint32(-hit)
		c.further[uint(j)%groupLen] = uint64(edgeOf(slots[uint(j)%groupLen], r))<<blockBits | i
		goOn, again = goOn<<1|uint64(hit&n.mayLeadTo(r)), again<<1|uint64(one(n != 0)&^hit)
	}
	return goOn, again
}

func appendChosen(dst, probes []uint64, chosen uint64) []uint64 {
	for ; chosen != 0; chosen &= chosen - 1 {
		dst = append(dst, probes[bits.TrailingZeros64(chosen)])
	}
	return dst
}

// choose works out the best cut from each place of a block, backwards.
func (c *Cutter) choose(lengths []uint8, text []rune, start, end int) {
	for end > start {
		if end = start + c.chooseShort(lengths[start:end], text[start:end], uint8(start)); end > start {
			end--
			c.best[uint8(end)], lengths[end] = c.walk(text, end)
		}
	}
}

// chooseShort works backwards until a long word may start, and returns how many
// places of the block are left. Calling nothing keeps its loop in registers.
func (c *Cutter) chooseShort(lengths []uint8, block []rune, first uint8) int {
	costs, end := c.costs, first+uint8(len(block))
	after1, after2, after3, after4 := c.best[end], c.best[end+1], c.best[end+2], c.best[end+3]
	ceilings := [2]float64{0, math.Inf(1)} // a run's end costs nothing
	for i := len(block) - 1; i >= 0; i-- {
		w := &c.words[uint(i)%blockLen]
		if w[0]&mayBeLong != 0 {
			return i + 1
		}
		single := costs[w[0]|uint32(one(w[0]|w[1]|w[2]|w[3] == noWord))*unknownWord] + after1
		pair, triple, four := costs[w[1]]+after2, costs[w[2]]+after3, costs[w[3]]+after4
		long := min(triple, four)
		several := min(pair, long)
		// The longer word wins a tie.
		lengths[i] = uint8(1 + one(several <= single)*(1+one(long <= pair)*(1+one(four <= triple))))
		after1, after2, after3, after4 = min(single, min(several, ceilings[one(block[i] != 0)])), after1, after2, after3
		c.best[first+uint8(i)] = after1
	}
	return 0
}

// walk returns the best cut from a place by trying every word that starts there.
func (c *Cutter) walk(text []rune, from int) (best float64, length uint8) {
	best = math.Inf(1)
	for at, i := uint32(0), from; i == from || c.nodes[at].mayLeadTo(text[i]) != 0; i++ {
		at = child(c.nodes, at, text[i])
		if word := c.nodes[at] & costMask; word != noWord {
			if sum := c.costs[word] + c.best[uint8(i+1)]; sum <= best {
				best, length = sum, uint8(i+1-from)
			}
		}
	}
	if length == 0 {
		best, length = c.costs[unknownWord]+c.best[uint8(from+1)], 1
	}
	return best, length
}

// one is 1 if b, and compiles to no branch.
func one(b bool) int {
	if b {
		return 1
	}
	return 0
}
