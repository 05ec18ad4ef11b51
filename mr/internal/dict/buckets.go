package dict

import (
	"math/bits"
	"sync"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
)

// Sorting starts as a sample sort. Keys from a random sample divide the key
// space into buckets of about equal size, however skewed the keys are, and two
// parallel passes deal the records' offsets into them. A bucket's records fit
// in a core's cache, so it is sorted only when it is read, and its keys are then
// still there for the reader. The offsets take the place of the index, so that a
// full dictionary needs no more memory to be sorted.

const (
	bucketLen    = 2048 // the least mean size of a bucket, once there are several
	oversampling = 16
	// lookahead is how far ahead a walk through the records prefetches.
	lookahead = 8 << 10
	// Dealing to more buckets than this at once thrashes the cache.
	maxBucketBits = 13
)

// buckets holds the offset of every record, bucket after bucket.
type buckets struct {
	dict      *Dictionary
	records   records
	splitters splitters
	refs      slotArray
	starts    []int // where each bucket starts in refs, and the last one ends
	sorted    []sync.Once
}

// slotArray is the slots of all segments, as one array.
type slotArray []*segment

func (s slotArray) at(i int) *uint64 { return s[i>>segmentBits].at(uint64(i)) }

// note says, in half a slot, which bucket a record belongs to and where it is in its chunk.
type note struct{ bucket, ref uint16 }

func (s slotArray) note(i int) *note { return (*note)(unsafe.Add(unsafe.Pointer(s.at(i>>1)), i&1*4)) }

// bucketize destroys the index.
func (d *Dictionary) bucketize() *buckets {
	n := int(d.Len())
	depth := min(max(bits.Len(uint(n/bucketLen))-1, 0), maxBucketBits)
	b := &buckets{
		dict:    d,
		records: d.arena.records(),
		refs:    d.arena.segments,
		starts:  make([]int, 1<<depth+1),
		sorted:  make([]sync.Once, 1<<depth),
	}
	b.splitters = b.chooseSplitters(depth)

	shares := shareChunks(d.arena.chunks, n, min(d.config.Workers, 1<<depth))
	each := func(pass func(*share)) {
		var group sync.WaitGroup
		for i := range shares[1:] {
			group.Go(func() { pass(&shares[1+i]) })
		}
		pass(&shares[0])
		group.Wait()
	}
	each(b.classify)
	next := 0
	for bucket := range b.sorted {
		for _, s := range shares {
			s.cursors[bucket], next = next, next+s.cursors[bucket]
		}
		b.starts[bucket+1] = next
	}
	each(b.deal)
	return b
}

// chooseSplitters samples the index, whose order is random.
func (b *buckets) chooseSplitters(depth int) splitters {
	sample := make([]uint64, 0, oversampling<<depth)
	for i := 0; depth > 0 && len(sample) < cap(sample); i++ {
		if slot := *b.refs.at(i); slot != 0 {
			sample = append(sample, b.dict.layout.record(slot))
		}
	}
	s := b.newSorter()
	s.sort(sample)
	var keys [][]byte
	for i := oversampling; i < len(sample); i += oversampling {
		keys = append(keys, b.records.key(sample[i]))
	}
	return newSplitters(keys)
}

// share is the chunks that one goroutine deals.
type share struct {
	chunks    []chunk
	firstNote int
	cursors   []int // for each bucket, first a count and then the next place in refs
}

// shareChunks puts the notes of n records behind their n refs.
func shareChunks(chunks []chunk, n, workers int) []share {
	shares := make([]share, workers)
	seen := 0
	for i := range shares {
		shares[i].firstNote = 2*n + seen
		end := 0
		for ; end < len(chunks) && seen < n*(i+1)/workers; end++ {
			seen += chunks[end].records
		}
		shares[i].chunks, chunks = chunks[:end], chunks[end:]
	}
	return shares
}

func (b *buckets) classify(s *share) {
	s.cursors = make([]int, len(b.sorted))
	var (
		offsets [classifyLen]uint64
		found   [classifyLen]uint32
	)
	next := s.firstNote
	for _, c := range s.chunks {
		for at := c.start; at < c.end; {
			n := 0
			for ; n < classifyLen && at < c.end; n++ {
				offsets[n] = uint64(at)
				at += recordLen(*b.records.keyLen(uint64(at)))
			}
			kernel.Prefetch(b.records.keyStart(lookahead), offsets[:n])
			b.splitters.classify(b.dict.config.Kernel, &found, b.records, offsets[:n])
			for i, bucket := range found[:n] {
				s.cursors[bucket]++
				*b.refs.note(next) = note{uint16(bucket), uint16((int(offsets[i]) - c.start) / refUnit)}
				next++
			}
		}
	}
}

func (b *buckets) deal(s *share) {
	next, refs := s.firstNote, b.refs
	for _, c := range s.chunks {
		for end := next + c.records; next < end; next++ {
			note := *refs.note(next)
			cursor := &s.cursors[note.bucket]
			*refs.at(*cursor) = uint64(c.start + int(note.ref)*refUnit)
			*cursor++
		}
	}
}
