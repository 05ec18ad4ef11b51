// Package memory keeps a job within its budget, and gets memory from the
// operating system where the Go heap will not do.
//
// Buffers and decoders need what they need: each reserves a [Lease], and releases
// it. The dictionary is elastic: it grows into whatever they leave, and is made to
// spill when they want more.
package memory

import (
	"fmt"
	"sync"
)

// Pool is an amount of memory that one or several jobs draw on.
type Pool struct {
	limit int64

	mu             sync.Mutex
	fixed, elastic int64
	budgets        map[*Budget]func() // how to shrink each job's dictionary
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit, budgets: map[*Budget]func(){}} }

// Limit is the size of the pool.
func (p *Pool) Limit() int64 { return p.limit }

// Free is what nobody holds now.
func (p *Pool) Free() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.limit - p.fixed - p.elastic
}

// Shared reports whether several dictionaries are growing in the pool.
func (p *Pool) Shared() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.budgets) > 1
}

// Borrow charges one part in share of what is free, but at least least, until
// giveBack is called.
func (p *Pool) Borrow(share, least int64) (n int64, giveBack func()) {
	n = max(p.Free()/share, least)
	p.addFixed(n)
	p.makeRoom()
	return n, func() { p.addFixed(-n) }
}

func (p *Pool) addFixed(n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fixed += n
}

// makeRoom shrinks dictionaries until the pool is within its limit.
func (p *Pool) makeRoom() {
	p.mu.Lock()
	var shrinkers []func()
	for _, shrink := range p.budgets {
		shrinkers = append(shrinkers, shrink)
	}
	p.mu.Unlock()
	for _, shrink := range shrinkers {
		if p.Free() >= 0 {
			return
		}
		shrink()
	}
}

// TooLargeError reports something that cannot fit in the budget.
type TooLargeError struct {
	What       string
	Need, Room int64
	// AtLeast says that it was not seen to its end, and needs more than Need.
	AtLeast bool
}

func (e *TooLargeError) Error() string {
	need := fmt.Sprint((e.Need + 1<<20 - 1) >> 20)
	if e.AtLeast {
		need = fmt.Sprint("more than ", e.Need>>20)
	}
	return fmt.Sprintf("%s needs %s MiB, and the budget has room for %d MiB; raise Job.Memory", e.What, need, max(e.Room, 0)>>20)
}
