package source

import (
	"sync"
	"sync/atomic"
)

// Notes gathers what a job should say about its input once all is read.
type Notes struct {
	// NoText and SideFiles were left out of directories and archives.
	NoText, SideFiles Tally
	// RecordsAsText are files of JSON Lines that were counted as plain text.
	RecordsAsText Tally
	// Walked says that a directory was listed, and Selected that the globs let a file pass.
	Walked, Selected Flag
	// Archives says that one was opened, Members that a member was selected, and
	// Unread that some input was left to another shard or an earlier run.
	Archives, Members, Unread Flag
	// Hidden says that a file or member was left out for its name.
	Hidden Flag
}

// A Flag is set by any number of workers.
type Flag struct{ value atomic.Bool }

// Set does not take the flag's cache line from other cores each time.
func (f *Flag) Set() {
	if !f.value.Load() {
		f.value.Store(true)
	}
}

// IsSet reports whether Set has been called.
func (f *Flag) IsSet() bool { return f.value.Load() }

// A Tally counts names, and keeps the first in byte order.
type Tally struct {
	mu    sync.Mutex
	count int64
	first string
}

// Add counts a name.
func (t *Tally) Add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.count++; t.count == 1 || name < t.first {
		t.first = name
	}
}

// Result returns the number of names and the first.
func (t *Tally) Result() (count int64, first string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.count, t.first
}
