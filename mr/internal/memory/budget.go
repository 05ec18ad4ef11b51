package memory

import "sync"

// Shares of the pool, as divisors.
const (
	readersShare  = 3  // what readers may hold side by side before they take turns
	accountsShare = 16 // what all workers may reserve before they take turns
	stepShare     = 32 // the fixed charge grows by this much, since each step may force a spill
	garbageShare  = 16 // a release this large is worth a garbage collection
)

// Budget is one job's claim on a [Pool].
type Budget struct {
	// OnGarbage, if set, is called when the job has left much garbage on the Go heap.
	OnGarbage func()

	pool      *Pool
	allowance int64         // what an Account may hold side by side with the others
	oversize  chan struct{} // held by the one Account that is past its allowance

	mu      sync.Mutex
	planned int64 // charged for as long as a phase lasts
	floor   int64 // kept for the dictionary
	readers int64 // leased from the budget itself
	leased  int64 // from the budget and from its accounts
	// charged is what the pool is charged for leased. It trails a release,
	// because the Go heap keeps freed memory for a while.
	charged    int64
	dictionary int64
}

// NewBudget returns a budget with a pool of its own.
func NewBudget(limit int64, workers int) *Budget { return NewPool(limit).NewBudget(workers) }

// NewBudget returns a budget for a job with that many workers.
func (p *Pool) NewBudget(workers int) *Budget {
	return &Budget{pool: p, allowance: p.limit / accountsShare / int64(workers), oversize: make(chan struct{}, 1)}
}

// Pool is what the budget draws on.
func (b *Budget) Pool() *Pool { return b.pool }

// Plan replaces the charge for what the job holds throughout a phase. It is never refused.
func (b *Budget) Plan(n int64) {
	b.mu.Lock()
	b.pool.addFixed(n - b.planned)
	b.planned = n
	b.mu.Unlock()
	b.pool.makeRoom()
}

// Reserve implements [Reserver] for decoders and other readers. It never waits.
func (b *Budget) Reserve(n int64, what string) (*Lease, error) { return newLease(b, n, what) }

// Busy reports whether other readers hold so much that one more of that size
// should wait for them, or do without.
func (b *Budget) Busy(n int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.readers > 0 && (b.readers+n > b.pool.limit/readersShare || n > b.room())
}

func (b *Budget) resize(by int64, what string) error { return b.charge(by, by, what) }

// room is the most that can still be leased.
func (b *Budget) room() int64 { return b.pool.limit - b.planned - b.floor - b.leased }

// charge adds n bytes, which may be negative, to the leases.
func (b *Budget) charge(n, toReaders int64, what string) error {
	if -n >= b.pool.limit/garbageShare {
		b.ReportGarbage()
	}
	b.mu.Lock()
	room := b.room()
	if n > max(room, 0) {
		b.mu.Unlock()
		return &TooLargeError{What: what, Need: n, Room: room}
	}
	b.readers += toReaders
	b.leased += n
	grown := b.leased > b.charged
	if grown {
		b.setCharged(b.leased + min(b.pool.limit/stepShare, room-n))
	}
	b.mu.Unlock()
	if grown {
		b.pool.makeRoom()
	}
	return nil
}

func (b *Budget) setCharged(n int64) {
	b.pool.addFixed(n - b.charged)
	b.charged = n
}

// ReportGarbage tells the host, if it wants to know, that a collection would free much.
func (b *Budget) ReportGarbage() {
	if b.OnGarbage != nil {
		b.OnGarbage()
	}
}

// Trim ends the charge for memory that has been released.
func (b *Budget) Trim() {
	b.ReportGarbage()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.setCharged(b.leased)
}

// Close gives everything back to the pool.
func (b *Budget) Close() {
	b.OnPressure(0, nil)
	b.ReleaseDictionary()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.setCharged(0)
	b.pool.addFixed(-b.planned)
	b.planned = 0
}
