package pump

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// One writer may feed several pipes, as tee does, and then stops at the first
// that is full. If that one has to wait for its turn, the others never end. So
// when a pump stalls, the streams that wait are read ahead, onto disk, to about
// twice as far as the stalled one has come.
const (
	patience  = 200 * time.Millisecond
	drainStep = 4 << 20
)

// Scratch is a temporary file.
type Scratch interface {
	io.WriteCloser
	io.ReaderAt
}

// A Group is streams that may share a writer.
type Group struct {
	ctx        context.Context
	stop       context.CancelFunc
	newScratch func() (Scratch, error)

	mu      sync.Mutex
	change  sync.Cond
	waiting map[*Stream]bool
	ahead   int64 // how far each waiting stream may be read
}

// A Stream is a member of a group.
type Stream struct {
	group   *Group
	r       io.Reader
	drained chan struct{} // nil until it is read ahead, and closed when that has stopped
	rest    io.Reader     // then, all that is left to read
}

// NewGroup returns a group that reads ahead into scratch files. It must be closed.
func NewGroup(newScratch func() (Scratch, error)) *Group {
	g := &Group{newScratch: newScratch, waiting: map[*Stream]bool{}}
	g.ctx, g.stop = context.WithCancel(context.Background())
	g.change.L = &g.mu
	return g
}

// Add adds r or, if that is nil, the pipe at path. A pump that is stalled already may not notice it.
func (g *Group) Add(r io.Reader, path string) *Stream {
	if r == nil {
		r = &namedPipe{ctx: g.ctx, path: path}
	}
	s := &Stream{group: g, r: r}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting[s] = true
	return s
}

// Start begins to read the stream.
func (s *Stream) Start(ctx context.Context) *Pump {
	g, p := s.group, newPump(ctx)
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.waiting, s)
	g.change.Broadcast()
	p.group = g
	go func() {
		if s.drained == nil {
			p.run(s.r)
			return
		}
		<-s.drained
		p.run(s.rest)
	}()
	return p
}

// stalled signals when a read has waited so long that a waiting stream may be the cause.
func (g *Group) stalled() <-chan time.Time {
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.waiting) == 0 {
		return nil
	}
	return time.After(patience)
}

func (g *Group) drain(stalledAt int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ahead = max(g.ahead, 2*stalledAt) + drainStep
	g.change.Broadcast()
	for s := range g.waiting {
		if s.drained == nil {
			s.drained = make(chan struct{})
			go s.readAhead()
		}
	}
}

func (s *Stream) readAhead() {
	defer close(s.drained)
	g := s.group
	scratch, err := g.newScratch()
	if err != nil {
		s.rest = ended{fmt.Errorf("reading ahead: %w", err)}
		return
	}
	context.AfterFunc(g.ctx, func() { _ = scratch.Close() })
	var size int64
	buf := make([]byte, bufferSize/4)
	for err == nil && s.mayRead(size) {
		var n int
		n, err = fill(g.ctx, s.r, buf)
		if _, failed := scratch.Write(buf[:n]); failed != nil {
			n, err = 0, fmt.Errorf("reading ahead: %w", failed)
		}
		size += int64(n)
	}
	if s.rest = s.r; err != nil {
		s.rest = ended{err}
	}
	s.rest = io.MultiReader(io.NewSectionReader(scratch, 0, size), s.rest)
}

// mayRead waits until the stream may be read past size, and is false if its turn comes first.
func (s *Stream) mayRead(size int64) bool {
	g := s.group
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.waiting[s] && size >= g.ahead {
		g.change.Wait()
	}
	return g.waiting[s]
}

type ended struct{ err error }

func (e ended) Read([]byte) (int, error) { return 0, e.err }

// Close closes the pipes and removes the scratch files.
func (g *Group) Close() {
	g.stop()
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.waiting)
	g.change.Broadcast()
}
