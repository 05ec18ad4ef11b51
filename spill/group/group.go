// Package group runs goroutines that stop at the first failure of any. It is errgroup for
// work that calls a user's code, where a panic or a runtime.Goexit must become an error.
package group

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// A Group is a set of goroutines.
type Group struct {
	group *errgroup.Group
	ctx   context.Context
}

// New returns a group, and a context that ends at its first failure or when Wait returns.
func New(ctx context.Context) (*Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	return &Group{group, ctx}, ctx
}

// Go runs work on a new goroutine.
func (g *Group) Go(work func() error) {
	g.group.Go(func() error {
		returned := false
		defer func() {
			if !returned {
				g.group.Go(func() error { return errors.New("a function of the job ended its goroutine") })
			}
		}()
		err := Guard(work)
		returned = true
		return err
	})
}

// Wait waits for all the goroutines. If any failed, it returns what ended the context first.
func (g *Group) Wait() error {
	if g.group.Wait() != nil {
		return context.Cause(g.ctx)
	}
	return nil
}

// Guard calls work, and turns a panic into its error. That wraps the value of the panic, if it is an error.
func Guard(work func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w", value)
		default:
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	return work()
}
