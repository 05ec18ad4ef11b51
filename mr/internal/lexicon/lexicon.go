// Package lexicon finds words in scripts that put no spaces between them.
//
// A word's probability is its count over the sum of all counts, and the cut of
// a run is the sequence of words with the greatest product. That is found from
// the end of the run backwards: the best cut from a character is the best, over
// the words that start there, of that word and the best cut after it. It is
// jieba's method, and the arithmetic is in jieba's order, since rounding decides
// between cuts that are equally probable.
//
// The words are a trie whose edges lie in one hash table. A double-array trie
// would be as quick to search, but takes ten times as long to build over an
// alphabet of thousands.
package lexicon

import (
	"math"
	"runtime"
	"unicode"
	"unsafe"

	"example.com/wordcount/mr/internal/memory"
)

// MaxWord is the most characters in a word. It bounds the work for each character of a run.
const MaxWord = math.MaxUint8

// A Lexicon is a set of words with probabilities. It is safe for concurrent use.
type Lexicon struct {
	// nodes has a node for each character below directRunes, and then the hash table.
	nodes []node
	// pairs is a Bloom filter of the pairs of characters that words start with. Half
	// of all pairs start none, and it fits the cache where the table does not.
	pairs [1 << pairBits / 64]uint64
	// costs holds the negated logarithm of each distinct probability.
	costs []float64
}

// The first two costs.
const (
	noWord      = iota // infinite
	unknownWord        // of a character that starts no word
)

// A node is a prefix of some word. From the top, its bits are its edge (the index
// of its parent, and its last character), a filter for the characters that its
// children end in, and the index of its cost. An empty slot is 0.
type node uint64

const (
	costBits   = 18
	costMask   = 1<<costBits - 1
	filterBits = 4
	edgeShift  = costBits + filterBits
	runeBits   = 18
	maxNodes   = 1 << (64 - edgeShift - runeBits)

	// directRunes covers the characters that are their own index as the first of a word.
	directRunes = 1 << 16
	pairBits    = 21
	pageNodes   = memory.HugePage / nodeSize
	nodeSize    = 8
)

func filterBit(r rune) node { return 1 << (costBits + uint32(r)%filterBits) }

func pairBit(a, b rune) uint32 { return (uint32(a)<<15 + uint32(b)) * 0x9e3779b1 >> (32 - pairBits) }

// mayLeadTo is 0 if n has no child for r.
func (n node) mayLeadTo(r rune) int { return one(n&filterBit(r) != 0) & one(r != 0) }

// InRun reports whether r is a letter or mark of a script that is cut by dictionary.
func InRun(r rune) bool {
	switch {
	case isCommonHan(r):
		return true
	case r == 'ー' || r == 'ｰ' || r == 'ﾞ' || r == 'ﾟ' || r == '\u3099' || r == '\u309a':
		return true // both kinds of kana use these, so they belong to neither script
	}
	return r >= 'ก' && unicode.In(r, unicode.L, unicode.M, unicode.Nl) &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

func isCommonHan(r rune) bool { return 0x4e00 <= r && r <= 0x9fff }

// newLexicon puts the nodes in huge pages, without which most of a search is spent on misses of the TLB.
func newLexicon(nodes int64) (*Lexicon, error) {
	region, err := memory.NewRegion(int(nodes * nodeSize))
	if err != nil {
		return nil, err
	}
	l := &Lexicon{nodes: unsafe.Slice((*node)(unsafe.Pointer(&region.Bytes[0])), nodes)}
	runtime.AddCleanup(l, func(r *memory.Region) { _ = r.Free() }, region) // it fails only for an address that is not mapped
	region.PreferHugePages(0)
	return l, region.Commit(0, len(region.Bytes))
}

// Size is the memory that the lexicon holds, in bytes.
func (l *Lexicon) Size() int64 { return int64(len(l.nodes)+cap(l.costs)+len(l.pairs)) * nodeSize }

// root returns the index of the node for r as the first character of a word.
func (l *Lexicon) root(r rune) uint32 {
	if r < directRunes {
		return uint32(r)
	}
	return child(l.nodes, 0, r)
}

// child returns the index of the node that r leads to, or of the empty slot
// where that node belongs. The parent of a first character is 0.
func child(nodes []node, parent uint32, r rune) uint32 {
	if parent == 0 && r < directRunes {
		return uint32(r)
	}
	edge := edgeOf(parent, r)
	for step := uint32(0); ; step++ {
		if at := slot(nodes, edge, step); nodes[at] == 0 || nodes[at]>>edgeShift == edge {
			return at
		}
	}
}

func edgeOf(parent uint32, r rune) node { return node(parent)<<runeBits | node(r) }

// slot returns where to look for an edge after so many steps of linear probing.
func slot(nodes []node, edge node, step uint32) uint32 {
	size := uint32(len(nodes) - directRunes)
	at := uint32(uint64(edge)*0x9e3779b97f4a7c15>>32*uint64(size)>>32) + step
	if at >= size {
		at -= size
	}
	return directRunes + at
}
