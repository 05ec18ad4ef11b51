// Package schedule runs tasks on a fixed number of workers, within the budget.
//
// A task is plain sequential code, such as "open this file and read it to its
// end", that runs as a coroutine of whichever worker has claimed it. Whenever it
// has read a split, it hands that worker the work to do on it. The worker lets
// go of the task first, so that another can read the next split meanwhile.
//
// A worker starts a new task only when every open one is claimed. So one pipe or
// compressed file is decoded while other workers count it, many files are decoded
// side by side, and no more are open than there are workers.
package schedule

import (
	"context"
	"errors"
	"slices"
	"sync"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/spill/group"
)

// A Job is the code of a task. It is called even after a failure, so that it can
// close what it holds, and should then return at once.
type Job func(*Task) error

// A Scheduler matches workers with tasks.
type Scheduler struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	unwatch func() bool
	budget  *memory.Budget
	workers int
	maxOpen int

	mu     sync.Mutex
	change sync.Cond // a task may be claimable
	quiet  sync.Cond // no worker is busy, or one has woken

	jobs     []Job   // not started; a stack, so that a walk goes deep before it goes wide
	forks    []*fork // that have children to start
	ready    []*Task
	starved  []*Task // waiting for memory
	spare    []*Task // coroutines without a job
	all      []*Task
	open     int // jobs that have started and not ended, children apart
	busy     int // workers that have a task or its work
	blocked  int // those of them that wait for something outside the job
	outside  int // those of the blocked that hold no memory
	idle     int // workers that wait for a task
	wakes    int // of idle workers, so far
	releases int // of memory, so far
	paused   bool
	isQuiet  bool // the pause has taken effect
}

// New returns a scheduler that keeps at most maxOpen jobs open. It calls fail,
// which must end ctx, with the error of a task or of its work.
func New(ctx context.Context, fail context.CancelCauseFunc, budget *memory.Budget, workers, maxOpen int) *Scheduler {
	s := &Scheduler{ctx: ctx, fail: fail, budget: budget, workers: workers, maxOpen: maxOpen}
	s.change.L, s.quiet.L = &s.mu, &s.mu
	s.unwatch = context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.change.Broadcast()
	})
	return s
}

// Add queues jobs, to start in this order and before those that are queued already.
func (s *Scheduler) Add(jobs ...Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, job := range slices.Backward(jobs) {
		s.jobs = append(s.jobs, job)
	}
	s.change.Broadcast()
}

// addLast queues a job to start after all others.
func (s *Scheduler) addLast(job Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = slices.Insert(s.jobs, 0, job)
	s.change.Broadcast()
}

// Work is the loop of one worker. It returns when all jobs have ended, or one has failed.
func (s *Scheduler) Work(worker int) {
	var t *Task
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		if t = s.claim(t); t == nil {
			return
		}
		s.serve(t, worker)
	}
}

// claim waits for a task, and returns nil if there will be none.
func (s *Scheduler) claim(last *Task) *Task {
	for s.ctx.Err() == nil {
		if !s.paused {
			if t := s.pick(last); t != nil {
				return t
			}
			if s.open+len(s.jobs) == 0 {
				break
			}
		}
		s.idle++
		s.change.Wait()
		s.idle--
		s.wakes++
		s.quiet.Broadcast()
	}
	s.change.Broadcast()
	return nil
}

// pick prefers to finish what is open, and first of all last, which is in the worker's cache.
func (s *Scheduler) pick(last *Task) *Task {
	if i := slices.IndexFunc(s.starved, func(t *Task) bool { return t.sawReleases != s.releases }); i >= 0 {
		return take(&s.starved, i)
	}
	if len(s.ready) > 0 {
		return take(&s.ready, max(slices.Index(s.ready, last), 0))
	}
	// Children come before a task that is starved, since their parent may hold the memory.
	starved := slices.IndexFunc(s.starved, func(t *Task) bool { return t.fork != nil })
	if starved < 0 && len(s.forks) > 0 {
		return s.startChild()
	}
	switch {
	case len(s.starved) > 0 && s.busy == s.outside:
		t := take(&s.starved, max(starved, 0))
		t.isAlone = true
		return t
	case len(s.starved) == 0 && len(s.jobs) > 0 && s.open < s.maxOpen:
		s.open++
		job := s.jobs[len(s.jobs)-1]
		s.jobs = slices.Delete(s.jobs, len(s.jobs)-1, len(s.jobs))
		return s.start(job, nil)
	}
	return nil
}

func take(tasks *[]*Task, i int) *Task {
	t := (*tasks)[i]
	*tasks = slices.Delete(*tasks, i, i+1)
	return t
}

func (s *Scheduler) start(job Job, f *fork) (t *Task) {
	if n := len(s.spare); n > 0 {
		t = take(&s.spare, n-1)
	} else {
		t = newTask(s)
		s.all = append(s.all, t)
	}
	t.job, t.fork = job, f
	return t
}

func (s *Scheduler) startChild() *Task {
	f := s.forks[len(s.forks)-1]
	i := f.started
	if f.started++; f.started == f.children {
		s.forks = s.forks[:len(s.forks)-1]
	}
	return s.start(func(t *Task) error { return f.child(t, i) }, f)
}

// serve advances a task until it lets go, and then does the work that it has handed over.
func (s *Scheduler) serve(t *Task, worker int) {
	s.busy++
	defer func() {
		if s.busy--; s.busy == s.blocked {
			s.quiet.Broadcast()
		}
	}()
	var last pause
	s.unlocked(func() (err error) {
		last, err = t.advance(worker)
		return err
	})
	if s.ctx.Err() != nil {
		return
	}
	s.shelve(t, last)
	if last.work != nil {
		s.unlocked(last.work)
		s.finish(t)
	}
}

// unlocked reports a failure before the worker counts as idle, so that no
// checkpoint can take half-done work for whole.
func (s *Scheduler) unlocked(step func() error) {
	s.mu.Unlock()
	defer s.mu.Lock()
	err := errors.New("a function of the job ended its goroutine")
	defer func() {
		if err != nil {
			s.fail(err)
		}
	}()
	err = group.Guard(step)
}

// shelve puts a task where its pause says.
func (s *Scheduler) shelve(t *Task, p pause) {
	switch p.reason {
	case ended:
		s.releases++
		s.spare = append(s.spare, t)
		if t.fork == nil {
			s.open--
		} else {
			s.finish(t.fork.parent)
		}
		if len(s.starved) > 0 || len(s.jobs) > 1 {
			s.change.Signal()
		}
	case starved:
		s.starved = append(s.starved, t)
	case waiting:
		if p.fork != nil {
			t.unfinished += p.fork.children
			s.forks = append(s.forks, p.fork)
			s.change.Broadcast()
		}
		if t.isWaiting = t.unfinished > 0; !t.isWaiting {
			s.ready = append(s.ready, t)
		}
	default:
		if p.work != nil {
			t.unfinished++
			s.change.Signal()
		}
		s.ready = append(s.ready, t)
	}
}

// finish notes that some work or a child of t is done.
func (s *Scheduler) finish(t *Task) {
	if t.unfinished--; t.unfinished == 0 && t.isWaiting {
		t.isWaiting = false
		s.ready = append(s.ready, t)
		s.change.Signal()
	}
}

// Pause returns once every task is between two splits, or blocked, and all work is done. None goes on until Resume.
func (s *Scheduler) Pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.paused = true; s.busy > s.blocked; {
		s.quiet.Wait()
	}
	s.isQuiet = true
}

// Resume ends a pause. It returns once an idle worker has looked for a task, or
// pauses in quick succession would keep the job from ever getting on.
func (s *Scheduler) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused, s.isQuiet = false, false
	s.change.Broadcast()
	for wakes := s.wakes; s.idle > 0 && s.wakes == wakes; {
		s.quiet.Wait()
	}
}

// Close lets the tasks and jobs that a failure has left close what they hold.
// Every call of Work must have returned.
func (s *Scheduler) Close() {
	s.unwatch()
	// Children go first, since they read what their parents hold.
	slices.SortStableFunc(s.all, func(a, b *Task) int { return b.depth() - a.depth() })
	for _, t := range s.all {
		t.stop()
	}
	closed := &Task{scheduler: s, yield: func(pause) bool { return false }}
	for _, job := range s.jobs {
		_ = job(closed) // it only repeats the failure
	}
}
