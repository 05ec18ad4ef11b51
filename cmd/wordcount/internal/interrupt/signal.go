// Package interrupt turns signals into cancellation, and keeps system calls
// that may block for ever from delaying it.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// repeatWindow is how long after a signal another counts as the same one. timeout(1)
// and sudo signal both the process and its group.
const repeatWindow = 200 * time.Millisecond

// A Signal is the cause of a context that Watch cancelled.
type Signal syscall.Signal

// Error describes the signal.
func (s Signal) Error() string {
	switch syscall.Signal(s) {
	case syscall.SIGINT:
		return "interrupted"
	case syscall.SIGHUP:
		return "hung up"
	}
	return syscall.Signal(s).String()
}

// Unwrap makes a Signal a [context.Canceled].
func (s Signal) Unwrap() error { return context.Canceled }

// Status is the exit status that tells a shell of the signal.
func (s Signal) Status() int { return 128 + int(s) }

// Watch returns a context that the first signal cancels. A second one ends the
// process at once. A closed pipe becomes an error of the write, so that the
// caller can clean up.
func Watch() context.Context {
	signal.Ignore(syscall.SIGPIPE)
	signals := make(chan os.Signal, 8) // a signal that finds it full is lost
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if marker != nil {
		signal.Notify(signals, marker)
	}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}

	ctx, cancel := context.WithCancelCause(context.Background())
	watched.ctx, watched.marked, watched.settled = ctx, make(chan struct{}, 1), time.Now()
	go func() {
		var first time.Time
		for s := range signals {
			switch cause := Signal(s.(syscall.Signal)); {
			case s == marker:
				select {
				case watched.marked <- struct{}{}:
				default:
				}
			case first.IsZero():
				first = time.Now()
				cancel(cause)
			case time.Since(first) > repeatWindow:
				os.Exit(cause.Status())
			}
		}
	}()
	return ctx
}
