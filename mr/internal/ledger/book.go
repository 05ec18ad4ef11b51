// Package ledger records which input a store has counted.
//
// The ledger is a set of small entries that the store commits together with the
// counts (see entry.go for their form). A Book overlays the entries changed since
// the last checkpoint on the committed ones, and looks up one key at a time, so
// its memory does not grow with the number of files.
//
// A file is known by its resolved path, and recognized by a fingerprint: its size
// and a sampled digest. Until it is done, each of its parts (the text itself, a
// member, a row group) has a mark that says how far it was counted, with a
// checksum of that much. A later run checks every mark against what it reads
// before it goes on, which is why a damaged file may be replaced.
//
// A new path may be a file that has moved. So each fingerprint lists the paths
// that had it, and a new path takes the place of one that has it no longer.
// Otherwise it is a second file with the same content, and counts. A run tries
// each listed path once, so that a million equal files take linear time.
//
// An unfinished file may both move and be replaced, and then has another
// fingerprint. So it is also known by its opening, a digest of its first bytes.
package ledger

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
)

// entryOverhead is about what a map spends on an entry beyond its bytes.
const entryOverhead = 96

// Committed gives the entries that a store holds. It is called concurrently.
type Committed interface {
	Get(key []byte) (value []byte, ok bool, err error)
}

// A Book is the ledger as one run sees it. It is safe for concurrent use.
type Book struct {
	committed Committed
	run       uint64 // tells this run's progress through a list of paths from an older one's
	limit     int64
	backlog   chan struct{}

	// byOpening serializes the files that could take the same record.
	byOpening [64]sync.Mutex

	mu      sync.Mutex
	pending map[string][]byte
	size    int64 // memory held by pending and by the marks of open files
	open    map[string]*File
	partial partial
}

// New returns a book whose Backlog signals when changed entries take limit bytes.
func New(committed Committed, limit int64) (*Book, error) {
	b := &Book{
		committed: committed, run: rand.Uint64(), limit: limit, backlog: make(chan struct{}, 1),
		pending: map[string][]byte{}, open: map[string]*File{}, partial: partial{},
	}
	_, err := b.get(partialKey, b.partial)
	return b, err
}

// Partial names a file that was open at a checkpoint, and that no run has since
// read to its end or to its damage.
func (b *Book) Partial() (path string, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.partial) == 0 {
		return "", false
	}
	return slices.Min(slices.Collect(maps.Values(b.partial))), true
}

// Backlog signals that the changed entries should be committed, to free their memory.
func (b *Book) Backlog() <-chan struct{} { return b.backlog }

// Changes hands over the entries changed since the last call; an empty value
// deletes. They must be committed before the book is used again.
func (b *Book) Changes() iter.Seq2[[]byte, []byte] {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, f := range b.open {
		f.flush()
		if f.record.marks > 0 {
			b.partial[f.record.id] = f.path
			b.notePartial()
		}
	}
	changes := b.pending
	b.pending, b.size = map[string][]byte{}, 0
	select {
	case <-b.backlog:
	default:
	}
	return func(yield func(key, value []byte) bool) {
		for key, value := range changes {
			if !yield([]byte(key), value) {
				return
			}
		}
	}
}

// notePartial follows a change of b.partial. The caller holds mu.
func (b *Book) notePartial() {
	var value []byte
	if len(b.partial) > 0 {
		value = encode(b.partial)
	}
	b.set(b.pending, partialKey, value)
}

// AddStream records a whole stream, and reports whether it was known already.
func (b *Book) AddStream(content Fingerprint) (known bool, err error) {
	key := streamKey(content)
	if known, err = b.get(key, &seen{}); err == nil && !known {
		b.put(key, &seen{})
	}
	return known, err
}

// Knows reports whether anything was counted from the file at a resolved path.
func (b *Book) Knows(path string) (bool, error) { return b.get(pathKey(path), &record{}) }

// get fills e from the entry at key, if there is one.
func (b *Book) get(key string, e entry) (ok bool, err error) {
	b.mu.Lock()
	value, changed := b.pending[key]
	b.mu.Unlock()
	if !changed {
		if value, _, err = b.committed.Get([]byte(key)); err != nil {
			return false, err
		}
	}
	if len(value) == 0 {
		return false, nil
	}
	if !decode(value, e) {
		return false, fmt.Errorf("the store's ledger is damaged at entry %q", key)
	}
	return true, nil
}

// put replaces the entry at key; nil deletes it.
func (b *Book) put(key string, e entry) {
	value := encode(e)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.set(b.pending, key, value)
}

// set stores an entry and accounts for it. The caller holds mu.
func (b *Book) set(entries map[string][]byte, key string, value []byte) {
	if old, ok := entries[key]; ok {
		b.size -= cost(key, old)
	}
	entries[key] = value
	if b.size += cost(key, value); b.size >= b.limit {
		select {
		case b.backlog <- struct{}{}:
		default:
		}
	}
}

func cost(key string, value []byte) int64 { return int64(len(key) + cap(value) + entryOverhead) }
