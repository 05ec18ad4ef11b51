package memory

import "context"

// Account leases what one worker needs beyond its planned buffers, such as an
// oversize record. Only one account at a time may pass its allowance, and that
// one never waits, so workers cannot deadlock by each holding a part.
type Account struct {
	ctx        context.Context
	budget     *Budget
	held       int64
	isOversize bool
}

// NewAccount returns an account for one goroutine, whose waits end with ctx.
func (b *Budget) NewAccount(ctx context.Context) *Account { return &Account{ctx: ctx, budget: b} }

// Reserve implements [Reserver]. It, and growing the lease, may wait for another worker's release.
func (a *Account) Reserve(n int64, what string) (*Lease, error) { return newLease(a, n, what) }

func (a *Account) resize(by int64, what string) error {
	if !a.isOversize && a.held+by > a.budget.allowance {
		select {
		case a.budget.oversize <- struct{}{}:
			a.isOversize = true
		case <-a.ctx.Done():
			return context.Cause(a.ctx)
		}
	}
	err := a.budget.charge(by, 0, what)
	if err == nil {
		a.held += by
	}
	if a.isOversize && a.held <= a.budget.allowance {
		a.isOversize = false
		<-a.budget.oversize
	}
	return err
}
