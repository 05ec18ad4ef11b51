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
}

func (b *buckets) newSorter() sorter { return sorter{kernel: b.dict.config.Kernel, records: b.records} }

// sort orders the offsets of records with distinct keys.
func (s *sorter) sort(refs []uint64) {
	if need := len(refs) + kernel.SortSlack; need > len(s.words) {
		s.words, s.scratch = make([]int64, need+need/4), make([]int64, need+need/4)
	}
	s.sortFrom(refs, s.words[:len(refs)], 0)
}

// sortFrom sorts keys that are equal up to depth, if read with zeros past their
// end. The largest tie is left to the loop, which bounds the recursion.
func (s *sorter) sortFrom(refs []uint64, words []int64, depth int) {
	for len(refs) > 2 {
		differ, longest := s.loadWords(refs, words, depth)
		if longest <= depth {
			slices.SortFunc(refs, func(a, b uint64) int { return cmp.Compare(s.records.keyLen(a), s.records.keyLen(b)) })
			return
		}
		if differ == 0 {
			depth += 8
			continue
		}
		shared, indexBits := bits.LeadingZeros64(differ), bits.Len(uint(len(refs)-1))
		indexMask := int64(1)<<indexBits - 1
		for i, word := range words {
			words[i] = (word<<(shared&63)^-1<<63)&^indexMask | int64(i)
		}
		s.kernel.Sort(words, s.scratch)
		unsorted := s.scratch[:len(refs)]
		copy(unsorted, unsafe.Slice((*int64)(unsafe.Pointer(&refs[0])), len(refs)))
		for i, word := range words {
			refs[i] = uint64(unsorted[word&indexMask])
		}
		depth += min(shared+64-indexBits, 64) / 8

		var majority, majorityEnd int
		for start := 0; start < len(words)-1; {
			end := start + 1
			for end < len(words) && (words[end]^words[start])&^indexMask == 0 {
				end++
			}
			if end-start > len(words)/2 {
				majority, majorityEnd = start, end
			} else if end-start > 1 {
				s.sortFrom(refs[start:end], words[start:end], depth)
			}
			start = end
		}
		refs, words = refs[majority:majorityEnd], words[majority:majorityEnd]
	}
	if len(refs) == 2 && bytes.Compare(s.records.key(refs[0]), s.records.key(refs[1])) > 0 {
		refs[0], refs[1] = refs[1], refs[0]
	}
}

// loadWords returns the bits in which some words differ, and the longest key's length.
func (s *sorter) loadWords(refs []uint64, words []int64, depth int) (differ uint64, longest int) {
	r, some, all := s.records, uint64(0), ^uint64(0)
	words = words[:len(refs)]
	for i, at := range refs {
		start, keep := r.rest(at, depth)
		word := bits.ReverseBytes64(start.A & keep.A)
		words[i], some, all, longest = int64(word), some|word, all&word, max(longest, int(r.keyLen(at)))
	}
	return some ^ all, longest
}
