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
const sorterFootprint = 4*8*(16*bucketLen) + 32*pairsLen + 8<<maxBucketBits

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
	pack(words, 1<<(shared&63), indexMask)
	s.kernel.Sort(words, s.scratch)
	unsorted := unsafe.Slice((*uint64)(unsafe.Pointer(&s.scratch[0])), len(refs))
	copy(unsorted, refs)
	depth += min(shared+64-indexBits, 64) / 8

	// Each bit of tied says that a word ties with the one before. Ties start and end where that changes.
	start, wasTied := 0, uint64(0)
	for at := 0; at <= len(words); at += 64 {
		tied := unpack(refs[at:], unsorted, words[at:min(at+64, len(words))], indexMask, words[max(at-1, 0)])
		if at == 0 {
			tied &^= 1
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

// pack scales words so that the bits which they share are gone, and puts their indexes in the lowest bits.
// Inlined, it and unpack would run short of registers.
//
//go:noinline
func pack(words []int64, scale, indexMask int64) {
	for i, word := range words {
		words[i] = (word*scale^-1<<63)&^indexMask | int64(i)
	}
}

// unpack puts refs in the order of up to 64 words, and returns a bit for each that ties with the word before it.
//
//go:noinline
func unpack(refs, unsorted []uint64, words []int64, indexMask, previous int64) (tied uint64) {
	refs = refs[:len(words)]
	for i, word := range words {
		refs[i] = unsorted[word&indexMask]
		_, differs := bits.Sub64(uint64(indexMask), uint64(word^previous), 0)
		tied, _ = bits.Add64(tied, tied, differs)
		previous = word
	}
	return bits.Reverse64(^tied << (64 - len(words)))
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
	if depth+8 > longLen { // headers do not tell such lengths apart
		for i, at := range refs {
			start, keep := r.rest(at, depth)
			word := bits.ReverseBytes64(start.A & keep.A)
			words[i], some, all = int64(word), some|word, all&word
		}
		return some ^ all
	}
	from, masks := r.keyStart(uint64(depth)), (*[longLen + 1]uint64)(wordMasks[longLen-depth:])
	for i, at := range refs {
		word := bits.ReverseBytes64(*(*uint64)(unsafe.Add(from, at)) & masks[*r.header(at)&longLen])
		words[i], some, all = int64(word), some|word, all&word
	}
	return some ^ all
}

// wordMasks[longLen+n] selects the first n bytes of a word, and none if n is negative.
var wordMasks = func() (masks [2*longLen + 1]uint64) {
	for n, keep := range restMasks {
		masks[longLen+n] = keep.A
	}
	return masks
}()
