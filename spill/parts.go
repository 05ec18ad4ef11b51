// Package spill keeps sorted pairs that do not fit in memory, and reads them back in parallel.
//
// Everything here takes and gives Parts: one ordered sequence of pairs, cut into consecutive parts
// that can be read independently. Runs.Write turns Parts into a run of compressed blocks, Merge
// turns runs into Parts by key range, Rank reorders them, and Scan and Encode consume them
// on many goroutines. Only the last write of a file is ever serial.
package spill

import (
	"context"
	"sync/atomic"
)

// Pair is a key and its value. The key may be empty, and zero and negative values are real.
type Pair struct {
	Key   []byte
	Value int64
}

// Parts is an ordered sequence of pairs, cut into consecutive parts.
type Parts interface {
	// Len is the number of parts, any of which may be empty.
	Len() int
	// Open returns a reader for one goroutine.
	Open() PartReader
}

// PartReader reads parts, in any order.
type PartReader interface {
	// Read passes the pairs of one part to yield, in order and in batches. A batch is valid until
	// yield returns; yield may reorder or overwrite the slice, but not the bytes of keys. It may
	// read Key[:cap(Key)], so that short keys can be copied with one wide move.
	Read(ctx context.Context, part int, yield func([]Pair) error) error
	Close() error
}

// Limits says what one call may use. Parts that a call returns go on using it while they are read.
type Limits struct {
	Workers int   // goroutines; fewer are used if Memory is small
	Memory  int64 // bytes, besides a few copies of the longest key that is present
}

// share is l with num/den of its memory.
func (l Limits) share(num, den int64) Limits {
	l.Memory = l.Memory / den * num
	return l
}

// workersFor is how many workers that need each bytes apiece fit in l, and at least one.
func (l Limits) workersFor(each int64) int {
	return int(max(1, min(int64(l.Workers), l.Memory/each)))
}

// limitedReaders is implemented by Parts whose memory pays for only so many readers at once.
type limitedReaders interface{ readers() int }

// readersOf is how many of the workers can usefully read p at once.
func readersOf(p Parts, workers int) int {
	if r, ok := p.(limitedReaders); ok {
		workers = min(workers, r.readers())
	}
	return max(1, min(workers, p.Len()))
}

// Transform passes each batch of p through a stage, which may drop pairs or only look at them.
// newStage is called once for each reader, on the reader's goroutine.
func Transform(p Parts, newStage func() func([]Pair) []Pair) Parts {
	return transformed{p, newStage}
}

type transformed struct {
	Parts
	newStage func() func([]Pair) []Pair
}

func (t transformed) Open() PartReader {
	stage := t.newStage()
	return transformedReader{t.Parts.Open(), stage}
}

func (t transformed) readers() int { return readersOf(t.Parts, t.Len()) }

type transformedReader struct {
	PartReader
	stage func([]Pair) []Pair
}

func (t transformedReader) Read(ctx context.Context, part int, yield func([]Pair) error) error {
	return t.PartReader.Read(ctx, part, func(pairs []Pair) error {
		if pairs = t.stage(pairs); len(pairs) == 0 {
			return nil
		}
		return yield(pairs)
	})
}

// Observe shows the batches of p to observers as they are read, but those of a part only the first time.
// newObserver is called at most once for each reader, on the reader's goroutine.
func Observe(p Parts, newObserver func() func([]Pair)) Parts {
	return observed{p, newObserver, make([]atomic.Bool, p.Len())}
}

type observed struct {
	Parts
	newObserver func() func([]Pair)
	seen        []atomic.Bool
}

func (o observed) Open() PartReader { return &observedReader{PartReader: o.Parts.Open(), parts: o} }

func (o observed) readers() int { return readersOf(o.Parts, o.Len()) }

type observedReader struct {
	PartReader
	parts   observed
	observe func([]Pair)
}

func (o *observedReader) Read(ctx context.Context, part int, yield func([]Pair) error) error {
	if o.parts.seen[part].Swap(true) {
		return o.PartReader.Read(ctx, part, yield)
	}
	if o.observe == nil {
		o.observe = o.parts.newObserver()
	}
	return o.PartReader.Read(ctx, part, func(pairs []Pair) error {
		o.observe(pairs)
		return yield(pairs)
	})
}
