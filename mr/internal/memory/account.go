package memory

import "context"

// Account is what one worker holds beyond its standing buffers, such as an
// oversize record. Only one worker at a time may pass its allowance, and that
// one never waits, so workers cannot deadlock by each holding a part.
type Account struct {
	budget  *Budget
	held    int64
	hasTurn bool
}

// NewAccount returns an account for one goroutine.
func (b *Budget) NewAccount() *Account { return &Account{budget: b} }

// Grow charges n more bytes. It may wait for another worker to Shrink.
func (a *Account) Grow(ctx context.Context, n int64, what string) error {
	if !a.hasTurn && a.held+n > a.budget.allowance {
		select {
		case a.budget.turn <- struct{}{}:
			a.hasTurn = true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	a.budget.mu.Lock()
	if err := a.budget.chargeAndUnlock(n, 0, what); err != nil {
		a.passTurn()
		return err
	}
	a.held += n
	return nil
}

// Shrink gives back n bytes, which the worker must no longer refer to.
func (a *Account) Shrink(n int64) {
	a.budget.release(n, 0)
	a.held -= n
	a.passTurn()
}

func (a *Account) passTurn() {
	if a.hasTurn && a.held <= a.budget.allowance {
		a.hasTurn = false
		<-a.budget.turn
	}
}
