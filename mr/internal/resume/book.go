package resume

import (
	"cmp"
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"
)

// Shares of the budget, as divisors.
const (
	backlogShare = 16
	filterShare  = 64
	maxBacklog   = 64 << 20
	maxFilter    = 16 << 20
	// entryOverhead is about what a map spends on an entry beyond its bytes.
	entryOverhead = 96
)

// Footprint is the memory that a Ledger holds within a budget of limit bytes.
func Footprint(limit int64) int64 {
	return min(limit/backlogShare, maxBacklog) + min(limit/filterShare, maxFilter)
}

// A book lays the entries that have changed since the last checkpoint over the
// committed ones. It looks up one key at a time, so its memory does not grow with the number of files.
type book struct {
	store   Store
	isShard bool
	limit   int64
	backlog chan struct{}

	// filter is a Bloom filter of the slots, openings, lineages and sightings, which spares a new file all look-ups.
	// A run that meets only known files never fills it.
	filter     []atomic.Uint64
	fillFilter func() error
	isFilled   atomic.Bool

	mu      sync.Mutex
	changed map[string][]byte
	size    int64
}

func newBook(s Store, isShard bool, limit int64) *book {
	b := &book{
		store: s, isShard: isShard, limit: min(limit/backlogShare, maxBacklog), backlog: make(chan struct{}, 1),
		filter: make([]atomic.Uint64, min(limit/filterShare, maxFilter)/8), changed: map[string][]byte{},
	}
	b.fillFilter = sync.OnceValue(func() error {
		err := b.scan("", string(slotEntry), func(key, _ []byte) bool { b.mark(hash(string(key))); return true })
		for _, kind := range []string{string(openingEntry), string(lineageEntry), string(sightingEntry)} {
			err = cmp.Or(err, b.scan("", kind, func(key, _ []byte) bool { b.mark(numberAt(key, 0)); return true }))
		}
		b.isFilled.Store(err == nil)
		return err
	})
	return b
}

func (b *book) probe(hash int64) (word *atomic.Uint64, mask uint64) {
	i, _ := bits.Mul64(uint64(hash), uint64(len(b.filter)))
	return &b.filter[i], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

func (b *book) mark(hash int64) {
	word, mask := b.probe(hash)
	word.Or(mask)
}

// mayHave is false if no slot has that hash, and no earlier run left such an opening, lineage or sighting.
func (b *book) mayHave(hash int64) bool {
	word, mask := b.probe(hash)
	return !b.isFilled.Load() || word.Load()&mask == mask
}

// get fills e from the entry at key, if there is one.
func (b *book) get(key string, e entry) (ok bool, err error) {
	if key[0] == slotEntry && !b.mayHave(hash(key)) {
		return false, nil
	}
	b.mu.Lock()
	value, changed := b.changed[key]
	b.mu.Unlock()
	if !changed {
		if value, _, err = b.store.Get([]byte(key)); err != nil {
			return false, err
		}
	}
	if len(value) > 0 && !decode(value, e) {
		return false, damagedAt(key)
	}
	return len(value) > 0, nil
}

func damagedAt(key string) error { return fmt.Errorf("the store's ledger is damaged at entry %q", key) }

// record returns the record of that ID, or nil.
func (b *book) record(id int64) (*record, error) {
	r := &record{ID: id}
	if ok, err := b.get(key(recordEntry, id), r); !ok {
		return nil, err
	}
	return r, nil
}

// scan visits the committed entries with a prefix, from a key on.
func (b *book) scan(from, prefix string, visit func(key, value []byte) (more bool)) error {
	return b.store.ScanLedger([]byte(max(from, prefix)), []byte(prefix), visit)
}

// put replaces the entry at key; nil deletes it.
func (b *book) put(key string, e entry) {
	var value []byte
	if e != nil {
		value = encode(e)
	}
	if key[0] == slotEntry {
		b.mark(hash(key))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	old, replaces := b.changed[key]
	if b.size += int64(cap(value) - cap(old)); !replaces {
		b.size += int64(len(key) + entryOverhead)
	}
	if b.changed[key] = value; b.size >= b.limit {
		select {
		case b.backlog <- struct{}{}:
		default:
		}
	}
}

// changes hands over what has changed since the last call, with the index of each record.
func (b *book) changes() entries {
	changed := b.changed
	b.changed, b.size = map[string][]byte{}, 0
	select {
	case <-b.backlog:
	default:
	}
	return func(yield func(key, value []byte) bool) {
		present := []byte{valueVersion}
		for key, value := range changed {
			if !yield([]byte(key), value) {
				return
			}
			if r := new(record); key[0] == recordEntry && decode(value, r) {
				r.ID = numberAt([]byte(key), 0)
				for _, key := range r.index(b.isShard) {
					if !yield([]byte(key), present) {
						return
					}
				}
			}
		}
	}
}
