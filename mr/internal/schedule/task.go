package schedule

import (
	"cmp"
	"context"
	"iter"
	"runtime/debug"

	"example.com/wordcount/mr/internal/memory"
)

// A Task is a job under way. Only the job's own code calls its methods.
type Task struct {
	scheduler *Scheduler
	resume    func() (pause, bool)
	stop      func()
	yield     func(pause) bool

	job    Job
	fork   *fork // that started it, if it is a child
	worker int
	pinned bool
	leases int

	// Guarded by the scheduler's lock while the task is paused.
	unfinished  int // work and children
	isWaiting   bool
	isAlone     bool // nothing else can free memory for it
	sawReleases int
}

// A pause is why a task has let go of its worker.
type pause struct {
	reason reason
	work   func() error
	fork   *fork
	err    error
}

type reason uint8

const (
	ready reason = iota
	waiting
	starved
	ended
)

type fork struct {
	parent            *Task
	child             func(t *Task, i int) error
	children, started int
}

// newTask starts a coroutine that runs one job after another, so that a million
// tiny files do not each grow a stack.
func newTask(s *Scheduler) *Task {
	t := &Task{scheduler: s}
	t.resume, t.stop = iter.Pull(func(yield func(pause) bool) {
		debug.SetPanicOnFault(true) // a mapped file can shrink
		t.yield = yield
		for yield(pause{reason: ended, err: t.job(t)}) {
		}
	})
	return t
}

// advance runs the task until it lets go. While it is pinned, its work is done on the way.
func (t *Task) advance(worker int) (pause, error) {
	for t.worker = worker; ; {
		p, _ := t.resume()
		if !t.pinned || p.reason == ended {
			t.pinned = false
			return p, p.err
		}
		if p.work != nil {
			if err := p.work(); err != nil {
				return p, err
			}
		}
	}
}

func (t *Task) pause(p pause) error {
	if !t.yield(p) {
		return cmp.Or(t.Err(), context.Canceled)
	}
	return t.Err()
}

func (t *Task) depth() int {
	if t.fork == nil {
		return 0
	}
	return 1 + t.fork.parent.depth()
}

// Context ends with the first failure of any task.
func (t *Task) Context() context.Context { return t.scheduler.ctx }

// Err is that failure, or nil.
func (t *Task) Err() error {
	if t.scheduler.ctx.Err() == nil {
		return nil
	}
	return context.Cause(t.scheduler.ctx)
}

// Fail ends the job before the task has returned err, so that no checkpoint comes while it cleans up.
func (t *Task) Fail(err error) { t.scheduler.fail(err) }

// Worker is the number of the worker that runs the task now. It may change at any other call.
func (t *Task) Worker() int { return t.worker }

// Hand gives work to the present worker, and goes on with any. With pin it goes
// on with the same one, and no pause comes until work is handed without.
func (t *Task) Hand(work func() error, pin bool) error {
	t.pinned = pin
	return t.pause(pause{work: work})
}

// Yield lets a pause or a failure take effect. A task that goes long without handing out work calls it.
func (t *Task) Yield() error { return t.pause(pause{}) }

// Wait returns when all the work that the task has handed out is done, or will never be.
func (t *Task) Wait() error {
	t.pinned = false
	return t.pause(pause{reason: waiting})
}

// Add queues further jobs, as [Scheduler.Add] does.
func (t *Task) Add(jobs ...Job) { t.scheduler.Add(jobs...) }

// AddLast queues a job to start when no other is left to start.
func (t *Task) AddLast(job Job) { t.scheduler.addLast(job) }

// Fork runs child for each i below n, as tasks of their own, and waits for them.
func (t *Task) Fork(n int, child func(t *Task, i int) error) error {
	if n == 0 {
		return nil
	}
	return t.pause(pause{reason: waiting, fork: &fork{parent: t, child: child, children: n}})
}

// Block runs a call that may block for long and counts nothing. It holds up a
// pause only if the task is pinned, since its worker then has a record half counted.
func (t *Task) Block(call func()) {
	if t.pinned {
		call()
		return
	}
	s := t.scheduler
	s.mu.Lock()
	s.blocked++
	s.quiet.Broadcast()
	s.mu.Unlock()
	call()
	s.mu.Lock()
	defer s.mu.Unlock()
	// Until the pause has taken effect, it may be waiting for a worker that needs this one's memory.
	for s.isQuiet && s.ctx.Err() == nil {
		s.change.Wait()
	}
	s.blocked--
}

// Outside is Block for a task that holds no memory, so that none waits for it to release some.
func (t *Task) Outside(call func()) {
	s := t.scheduler
	s.mu.Lock()
	s.outside++
	s.change.Signal()
	s.mu.Unlock()
	t.Block(call)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outside--
}

// Reserve leases memory for a decoder or an index. While other tasks hold the
// readers' share of the budget, it waits for them. The lease goes back through Release.
func (t *Task) Reserve(n int64, what string) (*memory.Lease, error) {
	s := t.scheduler
	defer func() { t.isAlone = false }()
	for {
		s.mu.Lock()
		t.sawReleases = s.releases
		s.mu.Unlock()
		// A task that has a lease may itself be what fills the share, so it waits only for room.
		if t.leases > 0 || t.isAlone || !s.budget.Busy(n) {
			lease, err := s.budget.Reserve(n, what)
			if err == nil {
				t.leases++
			}
			if err == nil || t.isAlone || n > s.budget.Pool().Limit() {
				return lease, err
			}
		}
		if err := t.pause(pause{reason: starved}); err != nil {
			return nil, err
		}
	}
}

// Release ends a lease of Reserve, and lets those that wait for memory try again.
func (t *Task) Release(lease *memory.Lease) {
	lease.Release()
	t.leases--
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.releases++; len(s.starved) > 0 {
		s.change.Broadcast()
	}
}

// SpareCores is how many cores one decoder may use now: all when it is alone, one when jobs wait.
func (t *Task) SpareCores() int {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.jobs)+len(s.forks) > 0 {
		return 1
	}
	return max(1, s.workers/max(1, len(s.all)-len(s.spare)))
}
