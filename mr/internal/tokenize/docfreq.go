package tokenize

import "example.com/wordcount/mr/internal/kernel"

// A repeatFilter drops the keys that their record has already had.
//
// A short key hashes to one slot of a small table, and takes it unless another
// key of the same record has. Such a key, and any long one, goes to a keySet.
// A slot is freed only when the record ends, so within a record a key is always
// looked for in the same place.
type repeatFilter struct {
	mapper    *Mapper
	records   [chunkLen]int64
	next      stage
	selection selection
	slots     [1 << slotBits]recordSlot
	others    *keySet
	record    int64 // that others holds the keys of
}

// A recordSlot holds a key of at most shortKey bytes, with its length in the last byte.
type recordSlot struct {
	low, high uint64
	record    int64 // numbers start at 1
}

const (
	slotBits = 11
	shortKey = 2*wordLen - 1
)

func (f *repeatFilter) put(c chunk) error {
	records := f.mapper.recordsOf(c.tags, &f.records)
	for _, i := range f.classify(c.text, c.spans, records) {
		if records[i] != f.record {
			f.others.reset()
			f.record = records[i]
		}
		added, err := f.others.add(spanned(c.text, c.spans[i]))
		if err != nil {
			return err
		}
		f.selection.keep[i] = uint8(one(added))
	}
	if len(f.mapper.batch.Groups) == 0 {
		c.tags = nil
	}
	return f.selection.passOn(c, f.next)
}

func (f *repeatFilter) classify(text []byte, spans []kernel.Span, records []int64) (unsure []uint16) {
	records, n := records[:len(spans)], 0
	for i, s := range spans {
		length := s.End - s.Start
		if length > shortKey {
			n = f.selection.classify(i, true, n, true)
			continue
		}
		low := wordAt(text, s.Start, length)
		high := wordAt(text, s.Start+wordLen, length%wordLen*(length/wordLen)) | uint64(length)<<(8*(wordLen-1))
		h := &f.slots[(low^high*goldenRatio)*goldenRatio>>(64-slotBits)]
		vacant := h.record != records[i]
		// One branch, and a rare one, for whether another key has the slot.
		if ((h.low^low)|(h.high^high))&uint64(one(vacant)-1) != 0 {
			n = f.selection.classify(i, true, n, true)
			continue
		}
		*h = recordSlot{low, high, records[i]}
		f.selection.keep[uint(i)%chunkLen] = uint8(one(vacant))
	}
	return f.selection.unsure[:n]
}
