package dict

import (
	"bytes"
	"context"
	"sort"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill"
)

const (
	// pairsLen is the most pairs that a reader yields at once.
	pairsLen = 2048
	// fetchLen records are prefetched at a time.
	fetchLen = 32
	// overread is about how far past a key the wide moves of its readers go.
	overread = 32
	// A part has several buckets, so that writes are large, as long as each worker gets enough parts.
	maxPartLen    = 12
	partsOfWorker = 32
)

// Len implements [spill.Parts].
func (b *buckets) Len() int { return b.within(nil).Len() }

// Open implements [spill.Parts].
func (b *buckets) Open() spill.PartReader { return b.within(nil).Open() }

// bucketRange is the keys that start with a prefix.
type bucketRange struct {
	*buckets
	prefix      []byte
	first, last int
	partLen     int // in buckets
}

func (b *buckets) within(prefix []byte) bucketRange {
	first := b.splitters.bucket(prefix)
	last := first
	for last < len(b.splitters.keys) && bytes.HasPrefix(b.splitters.keys[last], prefix) {
		last++
	}
	return bucketRange{b, prefix, first, last, min(1+(last-first)/(partsOfWorker*b.dict.config.Workers), maxPartLen)}
}

func (r bucketRange) Len() int { return (r.last-r.first)/r.partLen + 1 }

func (r bucketRange) Open() spill.PartReader {
	return &bucketReader{bucketRange: r, sorter: r.newSorter()}
}

type bucketReader struct {
	bucketRange
	sorter  sorter
	offsets []uint64
	pairs   []spill.Pair
}

// fetch copies a bucket's offsets, and starts its records on their way into the cache.
func (r *bucketReader) fetch(bucket int) {
	r.offsets = r.offsets[:0]
	r.refs.pieces(r.starts[bucket], r.starts[bucket+1], func(piece []ref) {
		offsets := r.offsets
		for i := range piece {
			offsets = append(offsets, piece[i].get())
		}
		r.offsets = offsets
	})
	// A record's first line tells which of the next two will be read.
	var ends [fetchLen][2]uint64
	records, rest := r.records, r.offsets
	kernel.Prefetch(records.base, rest[:min(fetchLen, len(rest))])
	for len(rest) > 0 {
		step := rest[:min(fetchLen, len(rest))]
		rest = rest[len(step):]
		kernel.Prefetch(records.base, rest[:min(fetchLen, len(rest))])
		for i, at := range step {
			size := headerLen + uint64(records.keyLen(at)) + overread
			ends[i%fetchLen] = [2]uint64{at + min(size, 64), at + min(size, 128)}
		}
		kernel.Prefetch(records.base, unsafe.Slice(&ends[0][0], 2*len(step)))
	}
}

// sortOnce sorts a bucket for all readers, and reports whether this call did.
func (r *bucketReader) sortOnce(bucket int) (fetched bool) {
	r.sorted[bucket].Do(func() {
		r.fetch(bucket)
		r.sorter.sort(r.offsets, r.splitters.sharedIn(bucket))
		rest := r.offsets
		r.refs.pieces(r.starts[bucket], r.starts[bucket+1], func(piece []ref) {
			for i := range piece {
				piece[i].set(rest[i])
			}
			rest = rest[len(piece):]
		})
		fetched = true
	})
	return fetched
}

func (r *bucketReader) Read(ctx context.Context, part int, yield func([]spill.Pair) error) error {
	first := r.first + part*r.partLen
	for bucket := first; bucket <= min(first+r.partLen-1, r.last); bucket++ {
		if err := r.readBucket(ctx, bucket, yield); err != nil {
			return err
		}
	}
	return nil
}

func (r *bucketReader) readBucket(ctx context.Context, bucket int, yield func([]spill.Pair) error) error {
	if !r.sortOnce(bucket) {
		r.fetch(bucket)
	}
	offsets, records := r.offsets, r.records
	if len(r.prefix) > 0 {
		offsets = offsets[sort.Search(len(offsets), func(i int) bool { return bytes.Compare(records.key(offsets[i]), r.prefix) >= 0 }):]
		offsets = offsets[:sort.Search(len(offsets), func(i int) bool { return !bytes.HasPrefix(records.key(offsets[i]), r.prefix) })]
	}
	for len(offsets) > 0 && ctx.Err() == nil {
		n := min(len(offsets), pairsLen)
		if n > cap(r.pairs) {
			r.pairs = make([]spill.Pair, n)
		}
		pairs := r.pairs[:n]
		for i, at := range offsets[:n] {
			pairs[i] = spill.Pair{Key: records.key(at), Value: records.value(at)}
		}
		if err := yield(pairs); err != nil {
			return err
		}
		offsets = offsets[n:]
	}
	return context.Cause(ctx)
}

func (*bucketReader) Close() error { return nil }

func (b *buckets) lookup(key []byte) (int64, bool) {
	bucket := b.splitters.bucket(key)
	reader := bucketReader{bucketRange: bucketRange{buckets: b}, sorter: b.newSorter()}
	reader.sortOnce(bucket)
	start := b.starts[bucket]
	i, found := sort.Find(b.starts[bucket+1]-start, func(i int) int { return bytes.Compare(key, b.records.key(b.refs.at(start+i).get())) })
	if !found {
		return 0, false
	}
	return b.records.value(b.refs.at(start + i).get()), true
}

// chunkParts is the records in the order of the arena, a part for each chunk.
type chunkParts struct{ arena *arena }

func (p chunkParts) Len() int { return len(p.arena.chunks) }

func (p chunkParts) Open() spill.PartReader { return &chunkReader{chunkParts: p} }

type chunkReader struct {
	chunkParts
	pairs []spill.Pair
}

func (r *chunkReader) Read(ctx context.Context, part int, yield func([]spill.Pair) error) error {
	c, records, pairs := r.arena.chunks[part], r.arena.records(), r.pairs[:0]
	var offsets [classifyLen]uint64
	for next := c.start; next < c.end; {
		var n int
		n, next = records.walk(offsets[:], next, c.end)
		for _, at := range offsets[:n] {
			pairs = append(pairs, spill.Pair{Key: records.key(at), Value: records.value(at)})
		}
	}
	r.pairs = pairs
	if len(pairs) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return yield(pairs)
}

func (*chunkReader) Close() error { return nil }
