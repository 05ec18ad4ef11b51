package output

import "sync"

// A pool lends out a bounded number of costly objects, and makes no more than are wanted at once.
type pool[T any] struct {
	slots  chan struct{}
	create func() T

	mu   sync.Mutex
	idle []T
}

func newPool[T any](limit int64, create func() T) *pool[T] {
	return &pool[T]{slots: make(chan struct{}, max(limit, 1)), create: create}
}

func (p *pool[T]) get() T {
	p.slots <- struct{}{}
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return p.create()
	}
	item := p.idle[last]
	p.idle = p.idle[:last]
	return item
}

func (p *pool[T]) put(item T) {
	p.mu.Lock()
	p.idle = append(p.idle, item)
	p.mu.Unlock()
	<-p.slots
}
