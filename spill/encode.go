package spill

// Workers turn parts into bytes, and the caller's goroutine writes the bytes in the order of the parts.
//
// Having workers take turns to write would leave them idle behind the slowest. Instead each queues its
// filled buffers under the number of its part and goes on to the next part. A worker waits only when
// the queues hold all that they may, and the worker whose part is being written never waits for
// anything but the writer, so the queues always drain.

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/wordcount/spill/group"
)

const (
	minChunk = 32 << 10
	maxChunk = 256 << 10
)

// Encoder appends the encoding of pairs to dst.
type Encoder func(dst []byte, pairs []Pair) ([]byte, error)

// Encode encodes the parts of p in parallel, and passes the bytes to write in order, on the caller's
// goroutine. What one call of an Encoder appends is never divided between writes, and write must not
// keep its argument. newEncoder is called once on each goroutine, concurrently.
func Encode(ctx context.Context, p Parts, l Limits, newEncoder func() Encoder, write func([]byte) error) (err error) {
	workers := readersOf(p, l.workersFor(8*minChunk))
	q := &queues{waiting: map[int]*queue{}, lead: 4 * workers}
	q.chunk = int(min(max(l.Memory/int64(8*workers), minChunk), maxChunk))
	q.limit = l.Memory - int64((workers+2)*q.bufferSize())
	q.filled.L = &q.mu

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	g, ctx := group.New(ctx)
	defer context.AfterFunc(ctx, q.stop)()
	var next atomic.Int64
	for range workers {
		g.Go(func() error {
			out := &producer{queues: q, encoder: newEncoder(), buf: make([]byte, 0, q.bufferSize())}
			out.admitted.L = &q.mu
			return eachPart(ctx, p, &next, func(r PartReader, part int) error {
				out.part = part
				if err := r.Read(ctx, part, out.encode); err != nil {
					return err
				}
				return out.send(true)
			})
		})
	}
	defer func() { // also when write panics, as the body of a range loop may
		if q.head < p.Len() {
			cancel(err)
			err = context.Cause(ctx)
		}
		err = cmp.Or(err, g.Wait())
	}()
	return q.drain(p.Len(), write)
}

// queues holds the buffers that wait to be written.
type queues struct {
	chunk int   // a buffer is sent once it holds this much
	limit int64 // of queued
	lead  int   // parts that workers may be ahead; more would only touch fresh pages behind a slow writer

	mu      sync.Mutex
	filled  sync.Cond
	blocked []*producer    // that wait for room
	waiting map[int]*queue // by part
	head    int            // the part being written
	queued  int64          // capacity of the buffers that wait, are being written or are reserved
	writing bool
	free    [][]byte
	stopped bool
}

type queue struct {
	buffers [][]byte
	ended   bool
}

func (q *queues) bufferSize() int { return q.chunk + q.chunk/2 }

// isOrdinary tells buffers that are worth reusing from those that grew for a huge key.
func (q *queues) isOrdinary(size int64) bool { return size <= int64(2*q.bufferSize()) }

func (q *queues) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
	q.filled.Broadcast()
	q.admitBlocked()
}

// admitBlocked wakes only the workers that can go on. Behind a slow writer nearly all are blocked.
func (q *queues) admitBlocked() { q.blocked = slices.DeleteFunc(q.blocked, (*producer).tryAdmit) }

func (q *queues) drain(parts int, write func([]byte) error) error {
	var buf []byte
	for {
		var err error
		if buf, err = q.next(buf, parts); buf == nil {
			return err
		}
		if len(buf) == 0 {
			continue
		}
		if err := write(buf); err != nil {
			return err
		}
	}
}

// next takes back the buffer that was just written, and waits for the one that follows; nil at the end.
func (q *queues) next(written []byte, parts int) ([]byte, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if written != nil {
		q.queued -= int64(cap(written))
		q.writing = false
		if q.isOrdinary(int64(cap(written))) {
			q.free = append(q.free, written[:0])
		}
		q.admitBlocked()
	}
	for q.head < parts {
		switch head := q.waiting[q.head]; {
		case q.stopped:
			return nil, context.Canceled
		case head != nil && len(head.buffers) > 0:
			buf := head.buffers[0]
			head.buffers[0], head.buffers = nil, head.buffers[1:]
			q.writing = true
			return buf, nil
		case head != nil && head.ended:
			delete(q.waiting, q.head)
			q.head++
			q.admitBlocked()
		default:
			q.filled.Wait()
		}
	}
	return nil, nil
}

// producer is one worker's end of the queues.
type producer struct {
	*queues
	encoder  Encoder
	part     int
	buf      []byte
	reserved int64 // of queued, for buf
	wanted   int64 // of queued, while it is blocked
	admitted sync.Cond
}

func (o *producer) encode(pairs []Pair) (err error) {
	for len(pairs) > 0 {
		n := fitting(pairs, o.chunk/3)
		if size := len(pairs[0].Key); size > o.chunk {
			if err := o.reserve(size + o.bufferSize()); err != nil {
				return err
			}
		}
		if o.buf, err = o.encoder(o.buf, pairs[:n]); err != nil {
			return err
		}
		if len(o.buf) >= o.chunk || o.reserved > 0 {
			if err := o.send(false); err != nil {
				return err
			}
		}
		pairs = pairs[n:]
	}
	return nil
}

// fitting is how many of pairs, and at least one, take about size bytes as text.
func fitting(pairs []Pair, size int) int {
	for i := range pairs {
		if size -= len(pairs[i].Key) + 8; size < 0 {
			return max(i, 1)
		}
	}
	return len(pairs)
}

// reserve grows the buffer for a huge key once there is room, so that not every worker holds one at once.
func (o *producer) reserve(size int) error {
	o.mu.Lock()
	err := o.admit(int64(size))
	o.mu.Unlock()
	if err == nil {
		o.reserved, o.buf = int64(size), slices.Grow(o.buf, size)
	}
	return err
}

// admit waits until size more bytes may be queued, and counts them. The caller holds the lock.
func (o *producer) admit(size int64) error {
	if o.wanted = size; !o.tryAdmit() {
		o.blocked = append(o.blocked, o)
		o.admitted.Wait()
	}
	if o.stopped {
		return context.Canceled
	}
	return nil
}

// tryAdmit ends the worker's wait if it can, and reports whether it did.
func (o *producer) tryAdmit() bool {
	ok := o.stopped || o.queued+o.wanted <= o.limit && o.part <= o.head+o.lead || o.writerNeeds(o.wanted)
	if ok {
		o.queued += o.wanted
		o.admitted.Signal()
	}
	return ok
}

// writerNeeds reports whether a buffer must be let past the limit. A huge one waits for the last to be written.
func (o *producer) writerNeeds(size int64) bool {
	mine := o.waiting[o.part]
	return o.part == o.head && (mine == nil || len(mine.buffers) == 0) && (!o.writing || o.isOrdinary(size))
}

// send queues the worker's buffer and gives it an empty one.
func (o *producer) send(endsPart bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if size := int64(cap(o.buf)); o.reserved > 0 {
		o.queued += size - o.reserved
	} else if len(o.buf) > 0 {
		if err := o.admit(size); err != nil {
			return err
		}
	}
	mine := o.waiting[o.part]
	if mine == nil {
		mine = new(queue)
		o.waiting[o.part] = mine
	}
	if len(o.buf) > 0 || o.reserved > 0 {
		mine.buffers = append(mine.buffers, o.buf)
		o.buf, o.reserved = o.emptyBuffer(), 0
	}
	mine.ended = endsPart
	if o.part == o.head {
		o.filled.Signal()
	}
	return nil
}

func (q *queues) emptyBuffer() []byte {
	if n := len(q.free) - 1; n >= 0 {
		buf := q.free[n]
		q.free = q.free[:n]
		return buf
	}
	return make([]byte, 0, q.bufferSize())
}
