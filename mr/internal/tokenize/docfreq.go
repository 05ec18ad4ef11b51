package tokenize

import "example.com/wordcount/mr/internal/kernel"

// A repeatFilter drops the keys that their record has already had.
//
// A short key has one home in a small table, where it settles unless another
// key of its record got there first. Such a key, and any long one, is left to a
// keySet. A home changes hands only with the record, so within one record a key
// is always looked for in the same place.
type repeatFilter struct {
	next   stage
	sieve  sieve
	homes  [1 << homeBits]home
	others *keySet
	record int64 // that others holds the keys of
}

// A home holds a key of at most shortKey bytes, with its length in the last byte.
type home struct {
	low, high uint64
	record    int64 // numbers start at 1
}

const (
	homeBits = 11
	shortKey = 2*wordLen - 1
)

func (f *repeatFilter) put(c chunk) error {
	for _, i := range f.judge(c.text, c.spans, c.tags) {
		if c.tags[i] != f.record {
			f.others.reset()
			f.record = c.tags[i]
		}
		added, err := f.others.add(spanned(c.text, c.spans[i]))
		if err != nil {
			return err
		}
		f.sieve.keep[i] = uint8(one(added))
	}
	c.tags = nil
	return f.sieve.passOn(c, f.next)
}

func (f *repeatFilter) judge(text []byte, spans []kernel.Span, records []int64) (doubts []uint16) {
	records, n := records[:len(spans)], 0
	for i, s := range spans {
		length := s.End - s.Start
		if length > shortKey {
			n = f.sieve.judge(i, true, n, true)
			continue
		}
		low := wordAt(text, s.Start, length)
		high := wordAt(text, s.Start+wordLen, length%wordLen*(length/wordLen)) | uint64(length)<<(8*(wordLen-1))
		h := &f.homes[(low^high*goldenRatio)*goldenRatio>>(64-homeBits)]
		vacant := h.record != records[i]
		// One branch, and a rare one, for whether another key is at home.
		if ((h.low^low)|(h.high^high))&uint64(one(vacant)-1) != 0 {
			n = f.sieve.judge(i, true, n, true)
			continue
		}
		*h = home{low, high, records[i]}
		f.sieve.keep[uint(i)%chunkLen] = uint8(one(vacant))
	}
	return f.sieve.doubts[:n]
}
