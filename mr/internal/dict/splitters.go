package dict

import (
	"bytes"
	"math/bits"
	"sort"

	"example.com/wordcount/mr/internal/kernel"
)

// classifyLen keys are classified at a time.
const classifyLen = 128

// splitters divide the key space. Bucket i starts at keys[i-1].
type splitters struct {
	keys [][]byte // sorted; one fewer than a power of two
	// shared is what all the keys start with. It tells none apart, so the
	// heads are the sixteen bytes after it.
	shared []byte
	heads  []kernel.Head
	tree   kernel.Tree
}

func newSplitters(r records, offsets []uint64) splitters {
	keys := make([][]byte, len(offsets))
	for i, at := range offsets {
		keys[i] = r.key(at)
	}
	s := splitters{keys: keys, heads: make([]kernel.Head, len(keys))}
	if len(keys) > 1 {
		s.shared = commonPrefix(keys[0], keys[len(keys)-1])
	}
	r.loadHeads(s.heads, offsets, len(s.shared))
	s.tree = kernel.NewTree(s.heads)
	return s
}

func commonPrefix(a, b []byte) []byte {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

// sharedIn is a number of bytes that all keys of a bucket start with.
func (s *splitters) sharedIn(bucket int) int {
	if bucket == 0 || bucket == len(s.keys) {
		return 0
	}
	return len(commonPrefix(s.keys[bucket-1], s.keys[bucket]))
}

// bucket finds the bucket of any key.
func (s *splitters) bucket(key []byte) int { return s.search(key, len(s.keys)) }

// search counts the splitters that are at most key, of which there are at most
// limit. It gallops back from there, since the answer is usually near.
func (s *splitters) search(key []byte, limit int) int {
	from := limit
	for step := 1; from > 0 && bytes.Compare(s.keys[from-1], key) > 0; step *= 2 {
		limit, from = from-1, max(from-step, 0)
	}
	return from + sort.Search(limit-from, func(i int) bool { return bytes.Compare(s.keys[from+i], key) > 0 })
}

// classify finds the bucket of each record.
func (s *splitters) classify(k kernel.Kernel, found *[classifyLen]uint32, r records, offsets []uint64) {
	var heads [classifyLen]kernel.Head
	depth := len(s.shared)
	r.loadHeads(heads[:], offsets, depth)
	k.Rank(found[:], s.tree, heads[:(len(offsets)+7)&^7])
	for i, at := range offsets {
		if depth > 0 && !bytes.HasPrefix(r.key(at), s.shared) {
			found[i] = uint32(s.bucket(r.key(at)))
		} else if bucket := int(found[i]); bucket > 0 && s.heads[bucket-1] == heads[i] {
			found[i] = uint32(s.search(r.key(at), bucket))
		}
	}
}

// loadHeads reads sixteen bytes of each key, from depth on, with zeros past its end.
func (r records) loadHeads(heads []kernel.Head, offsets []uint64, depth int) {
	heads = heads[:len(offsets)]
	for i, at := range offsets {
		start, keep := r.rest(at, depth)
		heads[i] = kernel.Head{High: bits.ReverseBytes64(start.A & keep.A), Low: bits.ReverseBytes64(start.B & keep.B)}
	}
}
