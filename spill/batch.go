package spill

import "context"

const (
	batchPairs = 2048
	batchText  = 64 << 10
	// batchMemory is what a batch holds, besides a key longer than longKey.
	batchMemory = batchText + longKey + 32*batchPairs
)

// batch rebuilds front-coded keys, and yields them when it is full.
type batch struct {
	ctx     context.Context
	yield   func([]Pair) error
	longest int // no key is longer

	pairs      []Pair
	text       []byte
	start, end int // the last key is text[start:end]; it outlives a flush
}

// reset empties the batch. Records that follow are coded against base.
func (b *batch) reset(ctx context.Context, base []byte, yield func([]Pair) error) {
	b.ctx, b.yield = ctx, yield
	b.pairs, b.start, b.end = b.pairs[:0], 0, 0
	b.makeRoom(len(base))
	b.end = copy(b.text, base)
}

func (b *batch) last() []byte { return b.text[b.start:b.end] }

// add appends the pair of a record in data. It flushes before, not after, so the last pair can still be changed.
func (b *batch) add(r *record, data []byte) error {
	suffix := data[r.start:r.end]
	size := r.shared + len(suffix)
	if r.shared > b.end-b.start {
		return errBlock
	}
	at := b.end
	if at+size+wide > len(b.text) || len(b.pairs) == batchPairs {
		if err := b.flush(); err != nil {
			return err
		}
		b.makeRoom(size)
		at = 0
		copy(b.text, b.text[b.start:b.start+r.shared])
	} else if r.shared <= wide {
		copyWide(b.text[at:], b.text[b.start:])
	} else {
		copy(b.text[at:], b.text[b.start:b.start+r.shared])
	}
	if len(suffix) <= wide && cap(suffix) >= wide {
		copyWide(b.text[at+r.shared:], suffix)
	} else {
		copy(b.text[at+r.shared:], suffix)
	}
	b.start, b.end = at, at+size
	b.pairs = append(b.pairs, Pair{b.text[at : at+size], r.value})
	return nil
}

// makeRoom makes text large enough for a key of this size. It grows at most once for long keys.
func (b *batch) makeRoom(size int) {
	if size+wide <= len(b.text) {
		return
	}
	if size > batchText {
		size = max(size, b.longest)
	}
	text := make([]byte, max(size, batchText)+wide)
	b.start, b.end, b.text = 0, copy(text, b.last()), text
}

func (b *batch) flush() error {
	if b.ctx.Err() != nil || len(b.pairs) == 0 {
		return context.Cause(b.ctx)
	}
	pairs := b.pairs
	b.pairs = b.pairs[:0]
	return b.yield(pairs)
}

// addAll appends the pairs of all the records in data, where none is coded against a long key.
func (b *batch) addAll(data []byte) error {
	var r record
	for r.end < len(data) {
		if !r.parse(data, r.end) {
			return errBlock
		}
		var err error
		if r.end-r.start > longKey && r.shared == 0 {
			err = b.yieldInPlace(Pair{data[r.start:r.end], r.value})
		} else {
			err = b.add(&r, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// yieldInPlace passes on a long key without a copy.
func (b *batch) yieldInPlace(p Pair) error {
	b.pairs = append(b.pairs, p)
	return b.flush()
}
