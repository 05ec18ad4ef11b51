package spill

// Workers turn parts into bytes, and the caller's goroutine writes the bytes in the order of the parts.
//
// Having workers take turns to write would leave them idle behind the slowest. Instead each queues its
// filled buffers under the number of its part and goes on to the next part. A worker waits only when
// the queues hold all the memory that they may, and the worker whose part is being written never waits
// for anything but the writer, so the queues always drain.

import (
	"context"
	"sync"
	"sync/atomic"
)

const (
	minChunk = 32 << 10
	maxChunk = 256 << 10
	// maxQueued bounds the queue of each worker: more would only touch fresh pages when the writer is slow.
	maxQueued = 8 << 20
)

// Encoder appends the encoding of pairs to dst.
type Encoder func(dst []byte, pairs []Pair) ([]byte, error)

// Encode encodes the parts of p in parallel, and passes the bytes to write in order, on the caller's
// goroutine. What one call of an Encoder appends is never divided between writes, and write must not
// keep its argument. newEncoder is called once on each goroutine, concurrently.
func Encode(ctx context.Context, p Parts, l Limits, newEncoder func() Encoder, write func([]byte) error) error {
	return ordered(ctx, p, l, write, func(out *outlet) producer {
		encode := newEncoder()
		return producer{add: func(pairs []Pair) (err error) {
			for len(pairs) > 0 && err == nil {
				n := fitting(pairs, out.chunk/4)
				if out.buf, err = encode(out.buf, pairs[:n]); err == nil {
					err = out.sendIfFull()
				}
				pairs = pairs[n:]
			}
			return err
		}}
	})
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

// producer is one worker's way to turn pairs into bytes, which it appends to its outlet.
type producer struct {
	add     func([]Pair) error
	endPart func() error // may be nil
	close   func()       // may be nil
}

// ordered runs a producer on each worker, and passes what they make to write in the order of the parts.
func ordered(ctx context.Context, p Parts, l Limits, write func([]byte) error, newProducer func(*outlet) producer) (err error) {
	workers := readersOf(p, l.workersFor(8*minChunk))
	q := &queues{waiting: map[int]*queue{}}
	q.chunk = int(min(max(l.Memory/int64(8*workers), minChunk), maxChunk))
	q.limit = min(l.Memory-int64((workers+2)*q.bufferSize()), int64(workers)*maxQueued)
	q.filled.L, q.drained.L = &q.mu, &q.mu

	g := newGroup(ctx)
	defer context.AfterFunc(g.ctx, q.stop)()
	var next atomic.Int64
	for range workers {
		g.run(func() error { return q.produce(g.ctx, p, &next, newProducer) })
	}
	drained := false
	defer func() { // also when write panics, as the body of a range loop may
		if !drained {
			g.fail(firstError(err, context.Canceled))
		}
		err = g.wait()
	}()
	err = q.drain(p.Len(), write)
	drained = err == nil
	return err
}

// queues holds the buffers that wait to be written.
type queues struct {
	chunk int   // a buffer is sent once it holds this much
	limit int64 // of queued

	mu              sync.Mutex
	filled, drained sync.Cond
	waiting         map[int]*queue // by part
	head            int            // the part being written
	queued          int64          // capacity of the buffers in waiting and being written
	writing         bool
	free            [][]byte
	stopped         bool
}

type queue struct {
	buffers [][]byte
	ended   bool
}

func (q *queues) bufferSize() int { return q.chunk + q.chunk/2 }

func (q *queues) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
	q.filled.Broadcast()
	q.drained.Broadcast()
}

func (q *queues) produce(ctx context.Context, p Parts, next *atomic.Int64, newProducer func(*outlet) producer) error {
	out := &outlet{queues: q, buf: make([]byte, 0, q.bufferSize())}
	pr := newProducer(out)
	if pr.close != nil {
		defer pr.close()
	}
	return eachPart(ctx, p, next, func(r PartReader, part int) error {
		out.part = part
		err := r.Read(ctx, part, pr.add)
		if err == nil && pr.endPart != nil {
			err = pr.endPart()
		}
		if err != nil {
			return err
		}
		return out.send(true)
	})
}

func (q *queues) drain(parts int, write func([]byte) error) error {
	var buf []byte
	for {
		var err error
		if buf, err = q.next(buf, parts); buf == nil {
			return err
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
		if cap(written) <= 2*q.bufferSize() { // one that grew for a huge key is let go
			q.free = append(q.free, written[:0])
		}
		q.drained.Broadcast()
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
			q.drained.Broadcast()
		default:
			q.filled.Wait()
		}
	}
	return nil, nil
}

// outlet is one worker's end of the queues.
type outlet struct {
	*queues
	part int
	buf  []byte
}

func (o *outlet) sendIfFull() error {
	if len(o.buf) < o.chunk {
		return nil
	}
	return o.send(false)
}

// send queues the worker's buffer and gives it an empty one.
func (o *outlet) send(endsPart bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	mine := o.waiting[o.part]
	if mine == nil {
		mine = new(queue)
		o.waiting[o.part] = mine
	}
	size := int64(cap(o.buf))
	for len(o.buf) > 0 && o.queued+size > o.limit && !o.stopped && !o.writerNeeds(mine, size) {
		o.drained.Wait()
	}
	if o.stopped {
		return context.Canceled
	}
	if len(o.buf) > 0 {
		mine.buffers = append(mine.buffers, o.buf)
		o.queued += size
		o.buf = o.emptyBuffer()
	}
	mine.ended = endsPart
	if o.part == o.head {
		o.filled.Signal()
	}
	return nil
}

// writerNeeds reports whether a buffer must be let past the limit. A huge one waits for the last to be written.
func (o *outlet) writerNeeds(mine *queue, size int64) bool {
	return o.part == o.head && len(mine.buffers) == 0 && (!o.writing || size <= int64(o.bufferSize()))
}

func (q *queues) emptyBuffer() []byte {
	if n := len(q.free) - 1; n >= 0 {
		buf := q.free[n]
		q.free = q.free[:n]
		return buf
	}
	return make([]byte, 0, q.bufferSize())
}
