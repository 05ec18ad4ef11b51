package dict

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
)

// sorterFootprint covers the largest likely bucket, a reader's pairs, and a share's cursors.
const sorterFootprint = 4*8*(8*bucketLen) + 32*pairsLen + 8<<maxBucketBits

// sorter orders records by key without comparing keys. It packs the next bytes
// of each key above its index into one word, sorts the words with the vector
// kernel, and repeats, further into the keys, for each group that still ties.
type sorter struct {
	kernel         kernel.Kernel
	records        records
	words, scratch []int64

	refs          []uint64
	ties, couples []tie // that are still to be sorted; a couple is a tie of two
}

// A tie is a range of refs whose keys are equal up to depth, if read with zeros past their end.
type tie struct{ start, end, depth int }

func (b *buckets) newSorter() sorter { return sorter{kernel: b.dict.config.Kernel, records: b.records} }

// sort orders the offsets of records with distinct keys, which are equal up to depth.
func (s *sorter) sort(refs []uint64, depth int) {
	if need := len(refs) + kernel.SortSlack; need > len(s.words) {
		s.words, s.scratch = make([]int64, need+need/4), make([]int64, need+need/4)
	}
	s.refs, s.ties, s.couples = refs, s.ties[:0], s.couples[:0]
	if len(refs) > 1 {
		s.ties = append(s.ties, tie{0, len(refs), depth})
	}
	for n := len(s.ties); n > 0; n = len(s.ties) {
		t := s.ties[n-1]
		s.ties = s.ties[:n-1]
		s.refine(t)
	}
	for _, t := range s.couples {
		s.orderCouple((*[2]uint64)(refs[t.start:]), t.depth)
	}
}

// refine sorts a tie by its next bits, and lists the ties that are left.
func (s *sorter) refine(t tie) {
	refs := s.refs[t.start:t.end]
	words, depth := s.words[:len(refs)], t.depth
	differ := s.loadWords(refs, words, depth)
	for ; differ == 0; differ = s.loadWords(refs, words, depth) {
		if depth += 8; !slices.ContainsFunc(refs, func(at uint64) bool { return int(s.records.keyLen(at)) > depth }) {
			slices.SortFunc(refs, func(a, b uint64) int { return cmp.Compare(s.records.keyLen(a), s.records.keyLen(b)) })
			return
		}
	}
	shared, indexBits := bits.LeadingZeros64(differ), bits.Len(uint(len(refs)-1))
	indexMask := int64(1)<<(indexBits&63) - 1
	for i, word := range words {
		words[i] = (word<<(shared&63)^-1<<63)&^indexMask | int64(i)
	}
	s.kernel.Sort(words, s.scratch)
	unsorted := unsafe.Slice((*uint64)(unsafe.Pointer(&s.scratch[0])), len(refs))
	copy(unsorted, refs)
	depth += min(shared+64-indexBits, 64) / 8

	// Each bit of tied says that a word ties with the one before. Ties start and end where that changes.
	previous, start, wasTied := ^words[0], 0, uint64(0)
	for at := 0; at <= len(words); at += 64 {
		var tied uint64
		for i := at; i < min(at+64, len(words)); i++ {
			word := words[i]
			refs[i] = unsorted[word&indexMask]
			tied |= (1 - nonZero(uint64((word^previous)&^indexMask))) << (i & 63)
			previous = word
		}
		for changes := tied ^ (tied<<1 | wasTied); changes != 0; changes &= changes - 1 {
			i := bits.TrailingZeros64(changes)
			if tied>>(i&63)&1 != 0 {
				start = at + i - 1
			} else if found := (tie{t.start + start, t.start + at + i, depth}); at+i-start == 2 {
				s.couples = append(s.couples, found)
			} else {
				s.ties = append(s.ties, found)
			}
		}
		wasTied = tied >> 63
	}
}

// orderCouple branches only if the next sixteen bytes tie too.
func (s *sorter) orderCouple(refs *[2]uint64, depth int) {
	a, keepA := s.records.rest(refs[0], depth)
	b, keepB := s.records.rest(refs[1], depth)
	low, swap := bits.Sub64(bits.ReverseBytes64(b.B&keepB.B), bits.ReverseBytes64(a.B&keepA.B), 0)
	high, swap := bits.Sub64(bits.ReverseBytes64(b.A&keepB.A), bits.ReverseBytes64(a.A&keepA.A), swap)
	if high|low == 0 {
		swap = uint64(bytes.Compare(s.records.key(refs[1]), s.records.key(refs[0]))) >> 63
	}
	change := (refs[0] ^ refs[1]) & -swap
	refs[0], refs[1] = refs[0]^change, refs[1]^change
}

// loadWords returns the bits in which some words differ.
func (s *sorter) loadWords(refs []uint64, words []int64, depth int) (differ uint64) {
	r, some, all := s.records, uint64(0), ^uint64(0)
	words = words[:len(refs)]
	for i, at := range refs {
		start, keep := r.rest(at, depth)
		word := bits.ReverseBytes64(start.A & keep.A)
		words[i], some, all = int64(word), some|word, all&word
	}
	return some ^ all
}
