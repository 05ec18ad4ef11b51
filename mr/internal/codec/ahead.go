package codec

import (
	"slices"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// Where the end of a unit shows without decoding it, the reading goroutine copies
// pieces of the input that lies ahead, and other goroutines decode them. This is
// only ever a short cut. A piece stays in the source until its content has been
// read. So if it fails, or the budget has no room for it, the streaming decoder
// simply takes over: bytes and errors are the same on any number of cores.

const (
	usualPiece   = 1 << 20 // decoded bytes; small frames are gathered up to this
	largestPiece = 128 << 20
	pieceShare   = 48 // of the budget, as a divisor: several pieces must fit side by side
)

// A lookahead returns the input from some place on, without consuming it: n
// bytes or more, or fewer if it cannot. They are valid until the next call.
type lookahead func(n int) []byte

func (look lookahead) after(skip int) lookahead {
	return func(n int) []byte {
		data := look(skip + n)
		return data[min(skip, len(data)):]
	}
}

// A splitter is a decoder whose units can be decoded apart.
type splitter interface {
	// split returns the piece that look starts with, or nil. It follows
	// previous, or if that is nil, it starts where the decoder stands.
	split(look lookahead, previous *piece, b *memory.Budget) *piece
}

// A piece is one or more units.
type piece struct {
	size    int // of the input that it consumes
	overlap int // the bytes after those that it needs as well
	decoded int // at most, until it is done
	memory  int // what decode uses
	decode  func(dst, src []byte) (int, error)
	// commit, if not nil, moves the decoder past the piece.
	commit func()
	// bzip2End is where the next piece of bzip2 starts.
	bzip2End bzip2Place

	buffer *spare.Buffer // the content, then the input
	done   chan struct{}
	err    error
}

type readAhead struct {
	cores  func() int // nil: decode nothing ahead
	queue  []*piece
	queued int // the sizes in queue
	taken  int // bytes of queue[0] that have been read
	// lease covers what queue needs. A piece's part passes straight to the next,
	// since a large release makes the host collect the buffers that it would reuse.
	lease  *memory.Lease
	needed int64
	// resumeAt is the end of the last piece that failed or did not fit. Trying
	// again at each of its units would take quadratic time.
	resumeAt int64
}

// read copies from the next piece, or returns 0 if the next unit is left to d.
// The first always is, so a file of one frame pays nothing for a search for its end.
func (a *readAhead) read(p []byte, d decoder, src *source) (n int) {
	s, ok := d.(splitter)
	for n == 0 && ok && a.cores != nil && src.offset >= a.resumeAt {
		if a.taken == 0 {
			a.launch(s, src)
		}
		if len(a.queue) == 0 {
			break
		}
		next := a.queue[0]
		if <-next.done; next.err != nil {
			a.resumeAt = src.offset + int64(next.size)
			a.drop()
			break
		}
		n = copy(p, next.buffer.Bytes[a.taken:next.decoded])
		if a.taken += n; a.taken == next.decoded {
			if src.advance(next.size); next.commit != nil {
				next.commit()
			}
			a.pop()
		}
	}
	return n
}

// launch keeps a piece under way for each core, besides the one to read next.
func (a *readAhead) launch(s splitter, src *source) {
	defer a.shrink()
	far := lookahead(func(n int) []byte {
		data, _ := src.peekFar(n, true) // too few bytes tell of a refusal
		return data
	})
	for cores := a.cores(); cores > 1 && len(a.queue) <= cores; {
		look := far.after(a.queued)
		var previous *piece
		if len(a.queue) > 0 {
			previous = a.queue[len(a.queue)-1]
		}
		p := s.split(look, previous, src.budget)
		if p == nil {
			return
		}
		if !a.start(p, look, src.budget) {
			if len(a.queue) == 0 {
				a.resumeAt = src.offset + int64(p.size)
			}
			return
		}
	}
}

// reserve makes the lease cover n more bytes, unless the budget is busy.
func (a *readAhead) reserve(n int64, b *memory.Budget) bool {
	if a.lease == nil {
		a.lease, _ = b.Reserve(0, "decoding ahead") // nothing cannot be refused
	}
	more := a.needed + n - a.lease.Size()
	return more <= 0 || !b.Busy(more) && a.lease.Resize(a.needed+n) == nil
}

// start decodes p in the background, if the budget has room and the input is whole.
func (a *readAhead) start(p *piece, look lookahead, b *memory.Budget) bool {
	const slack = 64 // lets the zstd library copy in whole vectors
	size := p.size + p.overlap
	bufferSize := spare.Round(size + p.decoded + slack)
	if !a.reserve(int64(bufferSize+p.memory), b) || len(look(size)) < size {
		return false
	}
	p.buffer, p.done = spare.NewBuffer(bufferSize, b), make(chan struct{})
	out, in := p.buffer.Bytes[:bufferSize-size], p.buffer.Bytes[bufferSize-size:]
	copy(in, look(size))
	go func() {
		defer close(p.done)
		p.decoded, p.err = p.decode(out, in)
	}()
	a.queue, a.queued, a.needed = append(a.queue, p), a.queued+p.size, a.needed+int64(bufferSize+p.memory)
	return true
}

func (a *readAhead) pop() {
	p := a.queue[0]
	<-p.done
	a.queue, a.queued, a.taken = slices.Delete(a.queue, 0, 1), a.queued-p.size, 0
	a.needed -= int64(len(p.buffer.Bytes) + p.memory)
	p.buffer.Release()
	p.buffer = nil
}

// shrink gives back what the queue does not need.
func (a *readAhead) shrink() {
	if a.lease != nil {
		_ = a.lease.Resize(a.needed) // shrinking cannot fail
	}
}

func (a *readAhead) drop() {
	for len(a.queue) > 0 {
		a.pop()
	}
	a.shrink()
}

// gatherFrames makes a piece of whole frames. measure returns the size of the
// next, or 0 if it cannot tell, and the most that it decodes to.
func gatherFrames(f Format, look lookahead, b *memory.Budget, measure func(lookahead) (size, decoded int)) *piece {
	limit := int(min(largestPiece, b.Pool().Limit()/pieceShare))
	within := lookahead(func(n int) []byte {
		data := look(min(n, limit))
		return data[:min(len(data), limit)]
	})
	var size, decoded int
	for max(size, decoded) < usualPiece {
		frameSize, frameDecoded := measure(within.after(size))
		if frameSize == 0 || decoded+frameDecoded > limit {
			break
		}
		size, decoded = size+frameSize, decoded+frameDecoded
	}
	if size == 0 {
		return nil
	}
	return &piece{
		size: size, decoded: decoded, memory: DecodeMemory,
		decode: func(dst, src []byte) (int, error) { return Decode(f, dst, src, b) },
	}
}
