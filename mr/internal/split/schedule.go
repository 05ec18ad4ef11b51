package split

import (
	"context"
	"io"
	"slices"
	"sync"
)

// A role says what a task will do next. Lower roles are served first, so that
// what is open gets finished before more is opened.
type role int

const (
	reading  role = iota // yields batches
	spawning             // yields a task for each member or row group
	listing              // yields items
	roles
)

// maxOpen is more items than any number of workers keeps open.
const maxOpen = 1 << 14

// A schedule matches workers with tasks.
type schedule struct {
	reader  *Reader
	maxOpen int

	mu    sync.Mutex
	work  sync.Cond // something may be claimable
	quiet sync.Cond // no batch is out

	items   []item // not opened yet; a stack, so that a walk goes deep before it goes wide
	idle    [roles][]*task
	starved []*task // waiting for memory
	claimed int
	open    int // items that hold a descriptor
	ended   int // tasks and items so far; each may have freed memory
	out     int // workers between a claim and their next call of Next
	paused  bool
}

func (s *schedule) init(r *Reader, items []item) {
	slices.Reverse(items)
	s.reader, s.items, s.maxOpen = r, items, descriptorShare()
	s.work.L, s.quiet.L = &s.mu, &s.mu
}

// claim waits for a task. The worker's previous batch must be finished.
func (s *schedule) claim(w *Worker) (*task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checkInLocked(w)
	for {
		if s.reader.ctx.Err() != nil {
			return nil, context.Cause(s.reader.ctx)
		}
		if !s.paused {
			if t := s.pick(w.last); t != nil {
				s.claimed++
				t.seenEnded = s.ended
				// A list of paths may come from a pipe, which must not hold up a pause.
				if w.out = t.role() != listing; w.out {
					s.out++
				}
				return t, nil
			}
			if s.claimed+len(s.items)+len(s.starved) == 0 {
				return nil, io.EOF
			}
		}
		s.work.Wait()
	}
}

// pick returns the most urgent task, preferring last, whose state is in the worker's cache.
func (s *schedule) pick(last *task) *task {
	for i, t := range s.starved {
		if t.seenEnded != s.ended || s.stalled(t, 0) {
			s.starved = slices.Delete(s.starved, i, i+1)
			return t
		}
	}
	if t := s.take(reading, last); t != nil || s.childStarves() {
		return t
	}
	if t := s.take(spawning, nil); t != nil || len(s.starved) > 0 {
		return t
	}
	if n := len(s.items); n > 0 && s.open < s.maxOpen {
		t := s.reader.newTask(s.items[n-1])
		s.items = slices.Delete(s.items, n-1, n)
		s.open++
		return t
	}
	// Listing ahead fills memory with names, so do it only when nothing else will free a descriptor.
	if len(s.items) == 0 || s.open == len(s.idle[listing]) {
		return s.take(listing, nil)
	}
	return nil
}

// stalled reports whether nothing that t could wait for is going on, apart from
// its own claims. A child cannot wait for the index that it keeps alive itself.
func (s *schedule) stalled(t *task, own int) bool {
	return s.claimed <= own && s.out <= own && len(s.idle[reading]) == 0 &&
		(t.child || len(s.idle[spawning]) == 0 && !s.childStarves())
}

func (s *schedule) childStarves() bool {
	return slices.ContainsFunc(s.starved, func(t *task) bool { return t.child })
}

// isAlone reports whether waiting would free no memory for t, which is claimed.
func (s *schedule) isAlone(t *task) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return t.seenEnded == s.ended && s.stalled(t, 1)
}

func (s *schedule) take(r role, preferred *task) *task {
	idle := s.idle[r]
	if len(idle) == 0 {
		return nil
	}
	i := slices.Index(idle, preferred)
	if i < 0 {
		i = len(idle) - 1
	}
	t := idle[i]
	s.idle[r] = slices.Delete(idle, i, i+1)
	return t
}

// release ends a claim, and takes over the items that the task found.
func (s *schedule) release(t *task, found []item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claimed--
	for _, it := range slices.Backward(found) {
		s.items = append(s.items, it)
	}
	switch {
	case len(t.stack) == 0:
		s.ended++
	case t.hungry:
		s.starved = append(s.starved, t)
	default:
		s.idle[t.role()] = append(s.idle[t.role()], t)
		if t.role() == reading {
			s.work.Signal()
			return
		}
	}
	s.work.Broadcast()
}

// swap lets go of a spawning task, whose claim passes to its child.
func (s *schedule) swap(parent, child *task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	child.seenEnded = s.ended
	s.idle[spawning] = append(s.idle[spawning], parent)
	s.work.Signal()
}

// closed notes that an item has given back its descriptor.
func (s *schedule) closed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended++
	if s.open--; len(s.items) > 0 {
		s.work.Signal()
	}
}

// checkIn notes that w has no batch out.
func (s *schedule) checkIn(w *Worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checkInLocked(w)
	s.work.Broadcast() // a starved task may have waited for this worker
}

func (s *schedule) checkInLocked(w *Worker) {
	if w.out {
		w.out = false
		if s.out--; s.out == 0 {
			s.quiet.Broadcast()
		}
	}
}

// spareCores is how many cores one decoder may use now: all when it is alone, one when files wait.
func (s *schedule) spareCores() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.items)+len(s.idle[spawning])+len(s.idle[listing]) > 0 {
		return 1
	}
	return max(1, s.reader.config.Workers/max(1, s.claimed+len(s.idle[reading])))
}

func (s *schedule) pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = true
	for s.out > 0 {
		s.quiet.Wait()
	}
}

func (s *schedule) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = false
	s.work.Broadcast()
}

func (s *schedule) wakeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.work.Broadcast()
}

// drain removes the tasks that are left.
func (s *schedule) drain() []*task {
	s.mu.Lock()
	defer s.mu.Unlock()
	left := slices.Concat(s.idle[reading], s.idle[spawning], s.idle[listing], s.starved)
	s.items, s.idle, s.starved = nil, [roles][]*task{}, nil
	return left
}
