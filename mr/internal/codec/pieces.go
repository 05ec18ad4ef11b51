package codec

import (
	"bytes"
	"io"
	"slices"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// Where the end of a frame shows without decoding it, the reading goroutine
// cuts the input into pieces of whole frames, and other goroutines decode them.
// This is only ever a short cut. A frame that is too large, or that the budget
// has no room for, is left to the streaming decoder. So is a piece that fails,
// with all after it: the bytes before an error, and the error, are then the
// same on any number of cores.

const (
	usualPiece   = 1 << 20 // decoded bytes; small frames are gathered up to this
	largestPiece = 128 << 20
	pieceShare   = 48 // of the budget, as a divisor: several pieces must fit side by side
)

// A lookahead returns the next n bytes of input without consuming them, or nil
// if it cannot. They are valid until the next call.
type lookahead func(n int) []byte

// A measure returns the size of the next frame, and the most that it decodes
// to. The size is 0 if it cannot tell.
type measure func(lookahead) (size, decoded int)

// lookahead looks at what follows the next skip bytes, within the buffer.
func (s *source) lookahead(skip int) lookahead {
	return func(n int) []byte {
		if skip+n > len(s.buffer.Bytes) || len(s.peek(skip+n)) < skip+n {
			return nil
		}
		return s.unread[skip : skip+n]
	}
}

type piece struct {
	in, out       *spare.Buffer
	size, decoded int
	lease         *memory.Lease
	done          chan struct{}
	failed        bool
}

type pieces struct {
	budget *memory.Budget
	cores  func() int // nil: decode nothing ahead
	queue  []*piece
	taken  int           // bytes of queue[0] that have been read
	grown  *memory.Lease // charged for a larger buffer of the source
	parent *source       // what a replay goes on with
}

// read copies from the next piece. It returns 0 if the next frame is for the
// streaming decoder; if failed, that must read from replay.
func (q *pieces) read(p []byte, f Format, src *source) (n int, failed bool) {
	for n == 0 && q.cores != nil {
		if q.taken == 0 {
			q.launch(f, src)
		}
		if len(q.queue) == 0 {
			break
		}
		next := q.queue[0]
		if <-next.done; next.failed {
			return 0, true
		}
		n = copy(p, next.out.Bytes[q.taken:next.decoded])
		if q.taken += n; q.taken == next.decoded {
			q.pop()
		}
	}
	return n, false
}

// launch keeps a piece under way for each core, besides the one to read next.
func (q *pieces) launch(f Format, src *source) {
	var measure measure
	switch f {
	case Gzip:
		measure = measureBGZF
	case Zstd:
		measure = measureZstd
	default:
		return
	}
	for cores := q.cores(); cores > 1 && len(q.queue) <= cores; {
		next := q.cut(src, measure)
		if next == nil {
			return
		}
		q.queue = append(q.queue, next)
		go func() {
			defer close(next.done)
			n, err := Decode(f, next.out.Bytes, next.in.Bytes[:next.size], q.budget)
			next.decoded, next.failed = n, err != nil
		}()
	}
}

// cut takes the next piece from src, if there is one that the budget admits.
func (q *pieces) cut(src *source, measure measure) *piece {
	limit := int(min(largestPiece, q.budget.Pool().Limit()/pieceShare))
	size, decoded := 0, 0
	for max(size, decoded) < usualPiece {
		frameSize, frameDecoded := measure(func(n int) []byte {
			if size+n > limit || !q.grow(src, size+n) {
				return nil
			}
			return src.lookahead(size)(n)
		})
		if frameSize == 0 || decoded+frameDecoded > limit {
			break
		}
		size, decoded = size+frameSize, decoded+frameDecoded
	}
	const slack = 64 // lets the zstd library copy in whole vectors
	if size == 0 {
		return nil
	}
	lease := q.reserve(int64(spare.Round(size) + spare.Round(decoded+slack) + DecodeMemory))
	if lease == nil {
		return nil
	}
	next := &piece{
		in: spare.NewBuffer(size, q.budget), out: spare.NewBuffer(decoded+slack, q.budget),
		size: size, lease: lease, done: make(chan struct{}),
	}
	src.advance(copy(next.in.Bytes, src.unread[:size]))
	return next
}

// grow makes the buffer of src hold n bytes.
func (q *pieces) grow(src *source, n int) bool {
	old := src.buffer
	if n <= len(old.Bytes) {
		return true
	}
	size := spare.Round(2 * n)
	lease := q.reserve(int64(size))
	if lease == nil {
		return false
	}
	src.moveTo(spare.NewBuffer(size, q.budget))
	old.Release()
	q.grown.Release()
	q.grown = lease
	return true
}

func (q *pieces) reserve(n int64) *memory.Lease {
	if q.budget.Busy(n) {
		return nil
	}
	lease, _ := q.budget.Reserve(n, "decoding ahead") // a refusal leaves the work to the streaming decoder
	return lease
}

// replay stops decoding ahead, and returns a source that starts again at the
// first piece and goes on with src.
func (q *pieces) replay(src *source) *source {
	var parts []io.Reader
	offset := src.offset
	for _, p := range q.queue {
		parts = append(parts, bytes.NewReader(p.in.Bytes[:p.size]))
		offset -= int64(p.size)
	}
	q.cores, q.parent = nil, src
	again := newSource(io.MultiReader(append(parts, src)...), q.budget)
	again.offset = offset
	return again
}

func (q *pieces) pop() {
	p := q.queue[0]
	<-p.done
	p.in.Release()
	p.out.Release()
	p.in, p.out = nil, nil
	q.queue, q.taken = slices.Delete(q.queue, 0, 1), 0
	p.lease.Release()
}

func (q *pieces) close() {
	for len(q.queue) > 0 {
		q.pop()
	}
	if q.parent != nil {
		q.parent.release()
	}
	q.grown.Release()
}
