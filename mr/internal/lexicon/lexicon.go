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
	"unicode"
)

// MaxWord is the most characters in a word. It bounds the work for each character of a run.
const MaxWord = math.MaxUint8

// A Lexicon is a set of words with probabilities. It is safe for concurrent use.
type Lexicon struct {
	// nodes has a node for each character below directRunes, and then the hash table.
	nodes []node
	// weights holds the logarithm of each distinct probability. The first is for
	// a character that starts no word.
	weights []float64
}

// A node is a prefix of some word. From the top, its bits are the index of its
// parent, its last character, whether it has children, and the index of its
// weight, or 0 if it is no word. An empty slot is 0.
type node uint64

const (
	weightBits  = 19
	weightMask  = 1<<weightBits - 1
	hasChildren = 1 << weightBits
	edgeShift   = weightBits + 1
	runeBits    = 18
	maxNodes    = 1 << (64 - edgeShift - runeBits)

	// directRunes covers the characters that are their own index as the first of a word.
	directRunes = 1 << 16
	nodeSize    = 8
)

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

// Size is the memory that the lexicon holds, in bytes.
func (l *Lexicon) Size() int64 { return int64(len(l.nodes)+cap(l.weights)) * nodeSize }

// child returns the index of the node that r leads to, or of the empty slot
// where that node belongs. The parent of a first character is 0.
func child(nodes []node, parent uint32, r rune) uint32 {
	if parent == 0 && r < directRunes {
		return uint32(r)
	}
	edge := edgeOf(parent, r)
	i := directRunes + uint32(uint64(edge)*0x9e3779b97f4a7c15>>32*uint64(len(nodes)-directRunes)>>32)
	for nodes[i] != 0 && nodes[i]>>edgeShift != edge {
		if i++; int(i) == len(nodes) {
			i = directRunes
		}
	}
	return i
}

func edgeOf(parent uint32, r rune) node { return node(parent)<<runeBits | node(r) }

// A Step is one character of a run, and what [Lexicon.Cut] works out for it.
type Step struct {
	Rune rune
	// Length is the number of characters in the first word of the best cut from here.
	Length uint32
	score  float64
}

// StepSize is the size of a Step in bytes.
const StepSize = 16

// Cut sets the Length of each step. The last one only marks the end of the run.
func (l *Lexicon) Cut(steps []Step) {
	nodes, weights, end := l.nodes, l.weights, len(steps)-1
	steps[end].score = 0
	for i := end - 1; i >= 0; i-- {
		best, length := math.Inf(-1), 0
		for at, j := uint32(0), i; j < end; {
			at = child(nodes, at, steps[j].Rune)
			n := nodes[at]
			j++
			if n&weightMask != 0 {
				if score := weights[n&weightMask] + steps[j].score; score >= best { // the longer word wins a tie
					best, length = score, j-i
				}
			}
			if n&hasChildren == 0 {
				break
			}
		}
		if length == 0 {
			best, length = weights[0]+steps[i+1].score, 1
		}
		steps[i].score, steps[i].Length = best, uint32(length)
	}
}
