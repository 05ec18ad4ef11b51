package split

import (
	"errors"
	"strconv"
	"sync/atomic"
)

// A cursor is one layer of a task. Only the worker that has claimed the task calls it.
type cursor interface {
	// step does a bounded amount of work. It may fill the worker's batch, and
	// then reports ready; it may push another cursor, which runs to its end
	// first. It returns io.EOF, perhaps with a last batch, when it is exhausted.
	step(w *Worker) (ready bool, err error)
	close() error
}

// A task is a piece of input that one worker at a time can advance.
type task struct {
	file  *file
	hold  *hold // on whatever the task reads from
	stack []cursor
	child bool // spawned by another task

	decoders  int  // cursors in the stack that were admitted
	hungry    bool // the budget has refused the last step
	mustFit   bool // the current step cannot be repeated
	seenEnded int  // the schedule's count of ended tasks when it was claimed
}

func (t *task) push(c cursor) { t.stack = append(t.stack, c) }

// replace puts c in the place of the current cursor, which has handed on all that it held.
func (t *task) replace(c cursor) { t.stack[len(t.stack)-1] = c }

func (t *task) top() cursor { return t.stack[len(t.stack)-1] }

// pop closes the current cursor, and with the last one the task.
func (t *task) pop() error {
	c := t.top()
	t.stack = t.stack[:len(t.stack)-1]
	err := c.close()
	if len(t.stack) == 0 {
		err = firstOf(err, t.hold.release())
	}
	return err
}

func (t *task) close() (err error) {
	for len(t.stack) > 0 {
		err = firstOf(err, t.pop())
	}
	return err
}

func (t *task) role() role {
	switch t.top().(type) {
	case *zipMembers, *rowGroups:
		return spawning
	case *directory, *pathList:
		return listing
	}
	return reading
}

// errHungry parks a task until memory is freed; the step is then repeated.
var errHungry = errors.New("waiting for memory")

// An admission is memory that a cursor holds for its decoder.
type admission struct {
	task *task
	size int64
}

// charge takes memory from the budget, or returns errHungry.
func (t *task) charge(size int64, what string) error {
	budget, schedule := t.file.reader.config.Budget, &t.file.reader.schedule
	if ok, err := budget.Admit(size, what); ok || err != nil {
		return err
	}
	mayWait := !t.mustFit && !schedule.isAlone(t)
	if mayWait && t.decoders == 0 {
		return errHungry
	}
	// A task that has a decoder may be what fills the readers' share, so it waits
	// only for room in the whole budget, and only if that could ever be enough.
	err := budget.Force(size, what)
	if err != nil && mayWait && size < budget.Pool().Limit() {
		return errHungry
	}
	return err
}

// admit charges for a decoder.
func (t *task) admit(size int64, what string) (admission, error) {
	if err := t.charge(size, what); err != nil {
		return admission{}, err
	}
	t.decoders++
	return admission{t, size}, nil
}

func (a admission) leave() {
	if a.task != nil {
		a.task.decoders--
		a.task.file.reader.config.Budget.Leave(a.size)
	}
}

// A hold counts the users of something that outlives a claim: a batch holds its
// part, a part or task holds the archive or file that it lies in.
type hold struct {
	users  atomic.Int32
	parent *hold
	owner  interface{ free() error }
}

// init gives the caller the first hold on owner.
func (h *hold) init(owner interface{ free() error }, parent *hold) {
	h.owner, h.parent = owner, parent
	h.acquire()
	if parent != nil {
		parent.acquire()
	}
}

func (h *hold) acquire() *hold {
	h.users.Add(1)
	return h
}

func (h *hold) release() (err error) {
	for ; h != nil && h.users.Add(-1) == 0; h = h.parent {
		err = firstOf(err, h.owner.free())
	}
	return err
}

// maxDepth is how many layers of compression and archive may lie around a text.
const maxDepth = 8

// An origin says where some content lies.
type origin struct {
	file   *file
	within *hold
	name   string // for the user: "a.tar:dir/b.txt"
	id     string // for the ledger: the number of the member at each level
	depth  int
}

// member returns the origin of the ith member of the archive at o.
func (o origin) member(i int, name string) origin {
	o.id += "/" + strconv.Itoa(i)
	if name != "" {
		o.name += ":" + name
	}
	return o.inner()
}

func (o origin) inner() origin {
	o.depth++
	return o
}
