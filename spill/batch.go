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
	const span = 2 * wide
	at, n, size := b.end, len(b.pairs), r.shared+r.end-r.start
	if r.shared > min(span, at-b.start) || r.end-r.start > wide || r.start+wide > cap(data) || at+2*span > len(b.text) || n >= min(cap(b.pairs), batchPairs) {
		return b.addAny(r, data)
	}
	// The last key's wide bytes overlap the new key's. Copied from the end, none is read just after it is written.
	to, from := (*[span + wide]byte)(b.text[at:]), (*[span]byte)(b.text[b.start:])
	*(*[16]byte)(to[48:]) = [16]byte(from[48:])
	*(*[16]byte)(to[32:]) = [16]byte(from[32:])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	*(*[16]byte)(to[0:]) = [16]byte(from[0:])
	copyWide(to[r.shared:], data[r.start:r.start+wide])
	b.start, b.end, b.pairs = at, at+size, b.pairs[:n+1]
	b.pairs[n] = Pair{b.text[at : at+size], r.value}
	return nil
}

// addAny is add for a key of any length, and a batch that may be full.
func (b *batch) addAny(r *record, data []byte) error {
	if r.shared > b.end-b.start {
		return errBlock
	}
	at, size := b.end, r.shared+r.end-r.start
	if at+size+wide > len(b.text) || len(b.pairs) >= batchPairs {
		if err := b.flush(); err != nil {
			return err
		}
		b.makeRoom(size)
		at = 0
	}
	copy(b.text[at:], b.last()[:r.shared])
	copy(b.text[at+r.shared:], data[r.start:r.end])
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
