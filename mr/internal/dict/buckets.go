package dict

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill/group"
)

// Sorting starts as a sample sort. Keys from a random sample divide the key
// space into buckets of about equal size, however skewed the keys are, and two
// parallel passes deal the records' offsets into them. A bucket's records fit
// in a core's cache, so it is sorted only when it is read, and its keys are then
// still there for the reader. The offsets take the place of the index, so that a
// full dictionary needs no more memory to be sorted.

const (
	bucketLen    = 1024 // the least mean size of a bucket, once there are several
	oversampling = 8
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
	refs      refArray
	starts    []int // where each bucket starts in refs, and the last one ends
	sorted    []sync.Once
}

// refArray uses the index's segments as two arrays, of offsets and of notes.
type refArray []*refSegment

// A refSegment is no larger than a segment.
type refSegment struct {
	notes [maxLoad]note
	refs  [maxLoad]ref
	_     [segmentSize - maxLoad*(unsafe.Sizeof(note{})+unsafe.Sizeof(ref{}))]byte
}

// note says which bucket a record belongs to, and where it is in its chunk.
type note struct{ bucket, ref uint16 }

// ref is the offset of a record in refUnits, in little-endian order.
type ref [5]byte

func (r *ref) get() uint64 {
	return (uint64(binary.LittleEndian.Uint32(r[:])) | uint64(r[4])<<32) * refUnit
}

func (r *ref) set(at uint64) {
	binary.LittleEndian.PutUint32(r[:], uint32(at/refUnit))
	r[4] = byte(at / refUnit >> 32)
}

// at avoids plain indexing, which would check for nil by loading the segment's first line.
func (s refArray) at(i int) *ref {
	return (*ref)(unsafe.Add(unsafe.Pointer(s[uint(i)/maxLoad]), unsafe.Offsetof(s[0].refs)+uintptr(i)%maxLoad*unsafe.Sizeof(ref{})))
}

// notes returns up to n notes from i on, and at least one.
func (s refArray) notes(i, n int) []note {
	notes := s[i/maxLoad].notes[i%maxLoad:]
	return notes[:min(n, len(notes))]
}

// pieces visits the offsets from start to end, a segment at a time.
func (s refArray) pieces(start, end int, visit func([]ref)) {
	for start < end {
		piece := s[start/maxLoad].refs[start%maxLoad:]
		piece = piece[:min(len(piece), end-start)]
		visit(piece)
		start += len(piece)
	}
}

// bucketize destroys the index.
func (d *Dictionary) bucketize() *buckets {
	n := int(d.Len())
	depth := min(max(bits.Len(uint(n/bucketLen))-1, 0), maxBucketBits)
	b := &buckets{
		dict:    d,
		records: d.arena.records(),
		starts:  make([]int, 1<<depth+1),
		sorted:  make([]sync.Once, 1<<depth),
	}
	b.splitters = b.chooseSplitters(depth)
	for _, at := range d.index.segments {
		b.refs = append(b.refs, (*refSegment)(unsafe.Add(b.records.base, at)))
	}

	shares := shareChunks(d.arena.chunks, int(d.claimed.Load()), min(d.config.Workers, 1<<depth))
	each := func(pass func(*share)) {
		group.Divide(len(shares), len(shares), func(i, _ int) { pass(&shares[i]) })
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
	x, sample := &b.dict.index, make([]uint64, 0, oversampling<<depth)
	for i := 0; depth > 0 && len(sample) < cap(sample); i++ {
		if slot := b.records.segment(x.segments[i/segmentLen])[i%segmentLen]; slot != 0 {
			sample = append(sample, x.record(slot))
		}
	}
	s := b.newSorter()
	s.sort(sample, 0)
	var chosen []uint64
	for i := oversampling; i < len(sample); i += oversampling {
		chosen = append(chosen, sample[i])
	}
	return newSplitters(b.records, chosen)
}

// share is the chunks that one goroutine deals.
type share struct {
	chunks    []*chunk
	firstNote int
	cursors   []int // for each bucket, first a count and then the next place in refs
}

// shareChunks divides chunks of n records evenly.
func shareChunks(chunks []*chunk, n, workers int) []share {
	shares := make([]share, workers)
	seen := 0
	for i := range shares {
		shares[i].firstNote = seen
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
		first := next
		for at := c.start; at < c.end; {
			var n int
			n, at = b.records.walk(offsets[:], at, c.end)
			kernel.Prefetch(b.records.keyStart(lookahead), offsets[:n])
			b.splitters.classify(b.dict.config.Kernel, &found, b.records, offsets[:n])
			for done := 0; done < n; {
				notes := b.refs.notes(next, n-done)
				s.count(notes, found[done:], offsets[done:], c.start)
				done, next = done+len(notes), next+len(notes)
			}
		}
		c.records = next - first
	}
}

//go:noinline
func (s *share) count(notes []note, found []uint32, offsets []uint64, chunkStart uint64) {
	cursors, found, offsets := s.cursors, found[:len(notes)], offsets[:len(notes)]
	for i, bucket := range found {
		cursors[bucket]++
		notes[i] = note{uint16(bucket), uint16((offsets[i] - chunkStart) / refUnit)}
	}
}

func (b *buckets) deal(s *share) {
	next := s.firstNote
	for _, c := range s.chunks {
		for end := next + c.records; next < end; {
			notes := b.refs.notes(next, end-next)
			b.refs.deal(notes, s.cursors, c.start)
			next += len(notes)
		}
	}
}

//go:noinline
func (s refArray) deal(notes []note, cursors []int, chunkStart uint64) {
	for _, note := range notes {
		cursor := &cursors[note.bucket]
		s.at(*cursor).set(chunkStart + uint64(note.ref)*refUnit)
		*cursor++
	}
}
