package spill

import (
	"cmp"
	"context"
	"sync"
)

// A span is a range of consecutive parts that one worker writes. minSpan is the fewest parts that are worth one.
const minSpan = 3

// spanWriter consumes spans of consecutive parts, on one goroutine.
type spanWriter interface {
	begin(part int)
	add([]Pair) error
	end() error
	close()
}

// eachSpan feeds all of p to writers, in few spans. Each worker starts with an equal share, and one that
// runs out takes the later half of the largest share that is left.
func eachSpan(ctx context.Context, p Parts, workers int, newWriter func() (spanWriter, error)) error {
	workers = readersOf(p, min(workers, p.Len()/minSpan))
	s := &shares{left: make([]share, workers)}
	for i := range s.left {
		s.left[i] = share{i * p.Len() / workers, (i + 1) * p.Len() / workers}
	}
	return parallel(ctx, workers, func(ctx context.Context, worker int) (err error) {
		w, err := newWriter()
		if err != nil {
			return err
		}
		defer w.close()
		r := p.Open()
		defer func() { err = cmp.Or(err, r.Close()) }()
		for part, ok := s.next(worker); ok; part, ok = s.steal(worker) {
			for w.begin(part); ok; part, ok = s.next(worker) {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err := r.Read(ctx, part, w.add); err != nil {
					return err
				}
			}
			if err := w.end(); err != nil {
				return err
			}
		}
		return nil
	})
}

type share struct{ from, to int }

func (s share) len() int { return s.to - s.from }

// shares holds the parts that each worker has yet to read.
type shares struct {
	mu   sync.Mutex
	left []share
}

func (s *shares) next(worker int) (part int, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	mine := &s.left[worker]
	if mine.len() == 0 {
		return 0, false
	}
	mine.from++
	return mine.from - 1, true
}

func (s *shares) steal(worker int) (part int, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	largest := &s.left[0]
	for i := range s.left {
		if s.left[i].len() > largest.len() {
			largest = &s.left[i]
		}
	}
	if largest.len() < 2*minSpan {
		return 0, false
	}
	part = largest.to - largest.len()/2
	s.left[worker], largest.to = share{part + 1, largest.to}, part
	return part, true
}
