package memory

import (
	"runtime/debug"
	"sync"
)

// Shares of the pool, as divisors.
const (
	readersShare  = 3  // what readers may hold side by side before they take turns
	accountsShare = 16 // what all workers may grow by before they take turns
	stepShare     = 32 // the fixed charge grows by this much, since each step may force a spill
	garbageShare  = 16 // a release this large is worth a garbage collection
)

// Budget is one job's claim on a [Pool].
type Budget struct {
	pool      *Pool
	allowance int64         // what an Account may hold without the turn
	turn      chan struct{} // held by the one Account that is past its allowance

	mu       sync.Mutex
	standing int64 // charged for as long as a phase lasts
	floor    int64 // kept for the dictionary
	admitted int64 // held by readers
	onDemand int64 // held by readers and accounts
	// covered is what the pool is charged for onDemand. It trails a release,
	// because the Go heap keeps freed memory for a while.
	covered int64
	elastic int64
}

// NewBudget returns a budget with a pool of its own.
func NewBudget(limit int64, workers int) *Budget { return NewPool(limit).NewBudget(workers) }

// NewBudget returns a budget for a job with that many workers.
func (p *Pool) NewBudget(workers int) *Budget {
	return &Budget{pool: p, allowance: p.limit / accountsShare / int64(workers), turn: make(chan struct{}, 1)}
}

// Pool is what the budget draws on.
func (b *Budget) Pool() *Pool { return b.pool }

// SetStanding replaces the charge for what the job holds all the time. It is
// never refused, so the job must plan for it.
func (b *Budget) SetStanding(n int64) {
	b.mu.Lock()
	b.pool.addFixed(n - b.standing)
	b.standing = n
	b.mu.Unlock()
	b.pool.makeRoom()
}

// Admit charges the state of a reader that is about to start. If it is not ok,
// the readers hold their share, and the caller tries again after a Leave.
func (b *Budget) Admit(n int64, what string) (ok bool, err error) {
	b.mu.Lock()
	if b.admitted > 0 && (b.admitted+n > b.pool.limit/readersShare || n > b.room()) {
		b.mu.Unlock()
		return false, nil
	}
	err = b.chargeAndUnlock(n, n, what)
	return err == nil, err
}

// Force is Admit for a reader that is under way and cannot step back.
func (b *Budget) Force(n int64, what string) error {
	b.mu.Lock()
	return b.chargeAndUnlock(n, n, what)
}

// Leave gives back what Admit or Force charged.
func (b *Budget) Leave(n int64) { b.release(n, n) }

// room is the most that can still be charged on demand.
func (b *Budget) room() int64 { return b.pool.limit - b.standing - b.floor - b.onDemand }

func (b *Budget) chargeAndUnlock(n, admitted int64, what string) error {
	room := b.room()
	if n > room {
		b.mu.Unlock()
		return &TooLargeError{What: what, Need: n, Room: room}
	}
	b.admitted += admitted
	b.onDemand += n
	if b.onDemand > b.covered {
		b.cover(b.onDemand + min(b.pool.limit/stepShare, room-n))
	}
	b.mu.Unlock()
	b.pool.makeRoom()
	return nil
}

func (b *Budget) release(n, admitted int64) {
	if n >= b.pool.limit/garbageShare {
		debug.FreeOSMemory()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.admitted -= admitted
	b.onDemand -= n
}

func (b *Budget) cover(n int64) {
	b.pool.addFixed(n - b.covered)
	b.covered = n
}

// SetElastic keeps floor bytes for a dictionary. When others need its memory,
// shrink is called, from any goroutine, and is expected to call Yield. A nil
// shrink says that the dictionary can shrink no more.
func (b *Budget) SetElastic(floor int64, shrink func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.floor = floor
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	if shrink == nil {
		delete(b.pool.budgets, b)
	} else {
		b.pool.budgets[b] = shrink
	}
}

// Stretch charges n more bytes to the dictionary if they are free, or within
// its floor.
func (b *Budget) Stretch(n int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fixed+p.elastic+n > p.limit && b.elastic+n > b.floor {
		return false
	}
	b.elastic += n
	p.elastic += n
	return true
}

// Yield gives back all that the dictionary was charged.
func (b *Budget) Yield() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	b.pool.elastic -= b.elastic
	b.elastic = 0
}

// Settle gives the memory that readers and workers have released back to the
// operating system, and ends its charge.
func (b *Budget) Settle() {
	debug.FreeOSMemory()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cover(b.onDemand)
}

// Close gives everything back to the pool.
func (b *Budget) Close() {
	b.SetElastic(0, nil)
	b.Yield()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cover(0)
	b.pool.addFixed(-b.standing)
	b.standing = 0
}
