// Package spare recycles decoders and buffers between files.
//
// A sync.Pool would do, but for the budget: what lies idle is charged to
// nobody, so it has to stay small. Here idle things are held weakly, like
// garbage, and their sizes are added up. Before anything new is allocated, a
// sum that has grown past a small share of the budget is reported to the host,
// which may collect. Files that need the same sizes never cause that.
package spare

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"weak"

	"example.com/wordcount/mr/internal/memory"
)

// IdleShare of the budget, as a divisor, may lie idle.
const IdleShare = 32

// idle counts the bytes given up since the last report.
var idle atomic.Int64

// Round returns the size class of n, which is at most a quarter larger, so
// that things of about the same size can stand in for each other.
func Round(n int) int {
	const smallest = 64 << 10
	if n <= smallest {
		return smallest
	}
	step := 1 << (bits.Len(uint(n)) - 3)
	return (n + step - 1) &^ (step - 1)
}

// Reclaim reports what lies idle if that is too much. Call it before
// allocating something that no pool holds.
func Reclaim(b *memory.Budget) {
	if n := idle.Load(); n > b.Pool().Limit()/IdleShare && idle.CompareAndSwap(n, 0) {
		b.ReportGarbage()
	}
}

// Discard records that n bytes which cannot be reused have become garbage.
func Discard(n int) { idle.Add(int64(n)) }

// Pool holds idle values by their size in bytes. The zero value is empty.
type Pool[T any] struct {
	mu     sync.Mutex
	bySize map[int][]weak.Pointer[T]
}

// Get returns an idle value of that size, or else a zero one.
func (p *Pool[T]) Get(size int, b *memory.Budget) *T {
	if v := p.take(size); v != nil {
		idle.Add(-int64(size))
		return v
	}
	Reclaim(b)
	return new(T)
}

func (p *Pool[T]) take(size int) (v *T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for list := p.bySize[size]; v == nil && len(list) > 0; p.bySize[size] = list {
		v, list = list[len(list)-1].Value(), list[:len(list)-1]
	}
	return v
}

// Put gives up v. The caller must drop its pointers into v as well.
func (p *Pool[T]) Put(size int, v *T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bySize == nil {
		p.bySize = map[int][]weak.Pointer[T]{}
	}
	p.bySize[size] = append(p.bySize[size], weak.Make(v))
	Discard(size)
}

// Buffer is recycled memory. Its content is undefined at first.
type Buffer struct{ Bytes []byte }

var buffers Pool[Buffer]

// NewBuffer returns a buffer of Round(n) bytes.
func NewBuffer(n int, b *memory.Budget) *Buffer {
	buffer := buffers.Get(Round(n), b)
	if buffer.Bytes == nil {
		buffer.Bytes = make([]byte, Round(n))
	}
	return buffer
}

// Release gives up the buffer, which may be nil.
func (b *Buffer) Release() {
	if b != nil {
		buffers.Put(len(b.Bytes), b)
	}
}
