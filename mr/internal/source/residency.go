package source

import (
	"slices"
	"sync"

	"example.com/wordcount/mr/internal/memory"
)

// residency decides when the pages of a mapping are dropped. It counts in huge
// pages, since touching a page also maps its neighbours.
//
// Each drop interrupts every core, so one for each split would cost ever more with
// more workers. But a split is allowed its size and a huge page at each end, and
// splits that lie side by side share their ends. Finished pages wait in the room
// that this leaves, and go together.
type residency struct {
	mu       sync.Mutex
	users    map[int64]int // of each page that may be resident
	dropping int           // pages
	allowed  int64         // bytes
}

func allowance(from, to int64) int64 { return to - from + 2*memory.HugePage }

func (r *residency) use(from, to int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count(from, to, 1)
}

func (r *residency) count(from, to int64, users int) {
	if r.users == nil {
		r.users = map[int64]int{}
	}
	for page := from / memory.HugePage; page*memory.HugePage < to; page++ {
		r.users[page] += users
	}
	r.allowed += int64(users) * allowance(from, to)
}

// release ends a use, and calls drop for each range of bytes that has to go.
func (r *residency) release(from, to int64, drop func(from, to int64)) {
	var idle []int64
	r.mu.Lock()
	if r.count(from, to, -1); int64(len(r.users)+r.dropping)*memory.HugePage > r.allowed {
		for page, users := range r.users {
			if users == 0 {
				idle = append(idle, page)
				delete(r.users, page)
			}
		}
		r.dropping += len(idle)
	}
	r.mu.Unlock()
	if len(idle) == 0 {
		return
	}
	slices.Sort(idle)
	first := 0
	for i, page := range idle {
		if i+1 == len(idle) || idle[i+1] != page+1 {
			drop(idle[first]*memory.HugePage, (page+1)*memory.HugePage)
			first = i + 1
		}
	}
	r.mu.Lock()
	r.dropping -= len(idle)
	r.mu.Unlock()
}
