package memory

// The dictionary holds no lease, since it can be made to give its memory back.

// OnPressure keeps floor bytes for a dictionary. When a lease needs its memory,
// spill is called, from any goroutine, and is expected to call ReleaseDictionary.
// A nil spill says that the dictionary can shrink no more.
func (b *Budget) OnPressure(floor int64, spill func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.floor = floor
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	if spill == nil {
		delete(b.pool.budgets, b)
	} else {
		b.pool.budgets[b] = spill
	}
}

// GrowDictionary charges n more bytes if they are free, or within its floor.
func (b *Budget) GrowDictionary(n int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fixed+p.elastic+n > p.limit && b.dictionary+n > b.floor {
		return false
	}
	b.dictionary += n
	p.elastic += n
	return true
}

// ReleaseDictionary gives back all that the dictionary was charged.
func (b *Budget) ReleaseDictionary() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	b.pool.elastic -= b.dictionary
	b.dictionary = 0
}
