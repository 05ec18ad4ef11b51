package format

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A Search finds out which fields a source has, so that a misspelt one is an
// error and not an empty count. It is for formats whose records each name their
// own fields; one with a header or a schema returns [NoField] instead. It is safe
// for concurrent use.
type Search struct {
	found   []atomic.Bool
	lacking atomic.Bool
	listed  atomic.Bool // others is final, so Lacking needs no lock

	mu     sync.Mutex
	others []string
}

// NewSearch starts a search for that many fields.
func NewSearch(fields int) *Search { return &Search{found: make([]atomic.Bool, fields)} }

// Found notes that a sound record has a field, even if its value is null. Columns
// past those of the search are a format's own, and need not be found.
func (s *Search) Found(column int) {
	if column < len(s.found) && !s.found[column].Load() { // a store would take the cache line from other cores
		s.found[column].Store(true)
	}
}

// Has reports whether a field has been found.
func (s *Search) Has(column int) bool { return s.found[column].Load() }

// Done reports whether every field has been found.
func (s *Search) Done() bool {
	for i := range s.found {
		if !s.found[i].Load() {
			return false
		}
	}
	return true
}

// Lacking notes that a sound record lacks a field that has not been found yet.
// list gives the fields of that record, and is called only until it gives some.
func (s *Search) Lacking(list func() []string) {
	if s.listed.Load() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lacking.Store(true); len(s.others) == 0 {
		s.others = list()
		s.listed.Store(len(s.others) > 0)
	}
}

// Missing reports whether sound records were seen, and none had the field.
func (s *Search) Missing(column int) bool { return s.lacking.Load() && !s.found[column].Load() }

// Others lists the fields of a record that lacked one.
func (s *Search) Others() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.others)
}
