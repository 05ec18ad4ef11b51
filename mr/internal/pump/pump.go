// Package pump reads pipes and other streams that may block for ever.
//
// Go cannot interrupt a Read, so a goroutine does the reading, a few buffers
// ahead, and the consumer waits on a channel that a context can end. The writer
// of a pipe also keeps running while every worker is counting.
package pump

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	buffers    = 3
	bufferSize = 128 << 10
	// Footprint is the memory that a Pump holds.
	Footprint = buffers * bufferSize

	maxEmptyReads = 100
)

// A Pump is a stream whose Read returns as soon as its context ends.
type Pump struct {
	ctx     context.Context
	stop    context.CancelFunc
	full    chan chunk
	empty   chan []byte
	current chunk
	taken   int   // bytes of current already read
	read    int64 // in all
	group   *Group
}

type chunk struct {
	data []byte
	err  error // what follows data
}

// New starts reading r, which it never closes.
func New(ctx context.Context, r io.Reader) *Pump {
	p := newPump(ctx)
	go p.run(r)
	return p
}

// Open starts reading the pipe or device at path. Opening it may block too, so
// a failure to open is reported by Read.
func Open(ctx context.Context, path string) *Pump {
	p := newPump(ctx)
	go p.run(&namedPipe{ctx: p.ctx, path: path})
	return p
}

// A namedPipe opens itself at the first Read, and closes itself at its end or when ctx ends.
type namedPipe struct {
	ctx  context.Context
	path string
	file *os.File
}

func (p *namedPipe) Read(dst []byte) (n int, err error) {
	if p.file == nil {
		if p.file, err = open(p.ctx, p.path); err != nil {
			return 0, err
		}
		widen(p.file)
		// Closing interrupts a Read where the system can poll the file.
		context.AfterFunc(p.ctx, func() { _ = p.file.Close() })
	}
	if n, err = p.file.Read(dst); err != nil {
		_ = p.file.Close()
	}
	return n, err
}

// open is os.Open that does not outlast ctx by waiting for the writer of a named pipe.
func open(ctx context.Context, path string) (*os.File, error) {
	var returned atomic.Bool
	defer returned.Store(true)
	defer context.AfterFunc(ctx, func() {
		// The first try may come before the open has begun.
		for wait := time.Millisecond; wait < time.Second && !returned.Load(); wait *= 2 {
			releaseOpen(path)
			time.Sleep(wait)
		}
	})()
	return os.Open(path)
}

func newPump(ctx context.Context) *Pump {
	p := &Pump{full: make(chan chunk, buffers), empty: make(chan []byte, buffers)}
	p.ctx, p.stop = context.WithCancel(ctx)
	for range buffers {
		p.empty <- nil // allocated when first needed
	}
	return p
}

func (p *Pump) run(r io.Reader) {
	if f, ok := r.(*os.File); ok {
		widen(f)
	}
	for {
		select {
		case buf := <-p.empty:
			if buf == nil {
				buf = make([]byte, bufferSize)
			}
			n, err := fill(p.ctx, r, buf[:bufferSize])
			p.full <- chunk{buf[:n], err}
			if err != nil {
				return
			}
		case <-p.ctx.Done():
			return
		}
	}
}

// fill reads until buf is full, so that small writes do not each wake the consumer.
func fill(ctx context.Context, r io.Reader, buf []byte) (n int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the reader panicked: %v", cause)
		}
	}()
	for empty := 0; n < len(buf) && err == nil; {
		if ctx.Err() != nil {
			return n, context.Cause(ctx)
		}
		var got int
		got, err = r.Read(buf[n:])
		n += got
		if got > 0 {
			empty = 0
		} else if empty++; empty == maxEmptyReads && err == nil {
			err = io.ErrNoProgress
		}
	}
	return n, err
}

func (p *Pump) Read(dst []byte) (int, error) {
	for p.taken == len(p.current.data) {
		if p.current.err != nil {
			return 0, p.current.err
		}
		if p.current.data != nil {
			p.empty <- p.current.data
		}
		p.taken = 0
		p.current = p.next()
	}
	n := copy(dst, p.current.data[p.taken:])
	p.taken += n
	p.read += int64(n)
	return n, nil
}

func (p *Pump) next() chunk {
	for {
		select {
		case c := <-p.full:
			return c
		case <-p.ctx.Done():
			return chunk{err: context.Cause(p.ctx)}
		case <-p.group.stalled():
			p.group.drain(p.read)
		}
	}
}

// Close stops the reading. It does not wait for a Read that is blocked.
func (p *Pump) Close() error {
	p.stop()
	return nil
}
