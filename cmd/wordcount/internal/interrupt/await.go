package interrupt

import (
	"context"
	"io"
	"time"
)

// grace is how long a call may still take once its context is cancelled. It
// lets the last message reach a reader that is there to read it. It is spent in
// steps, so that a time in which the process did not run costs only one.
const grace, graceStep = 100 * time.Millisecond, 10 * time.Millisecond

// Await returns what call returns, unless ctx is cancelled and call stays
// blocked. It is then left running, so this suits only a process about to exit.
func Await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var (
		value, zero T
		err         error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = call()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
	}
	for range grace / graceStep {
		select {
		case <-done:
			return value, err
		case <-time.After(graceStep):
		}
	}
	return zero, ctx.Err()
}

// Writer returns a writer whose writes to w are awaited. It is for pipes and
// terminals, whose readers may stop reading. It is not safe for concurrent use.
func Writer(ctx context.Context, w io.Writer) io.Writer { return &writer{ctx: ctx, w: w} }

type writer struct {
	ctx context.Context
	w   io.Writer
	err error // kept, since an abandoned write may still be under way
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = Await(w.ctx, func() (int, error) { return w.w.Write(p) })
	}
	return n, w.err
}
