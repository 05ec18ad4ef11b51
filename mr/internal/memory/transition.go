package memory

import "context"

// Admit is Reserve without a lease, unless the budget is busy.
func (b *Budget) Admit(n int64, what string) (ok bool, err error) {
	if b.Busy(n) {
		return false, nil
	}
	err = b.resize(n, what)
	return err == nil, err
}

// Force is Reserve without a lease.
func (b *Budget) Force(n int64, what string) error { return b.resize(n, what) }

// Leave gives back what Admit or Force charged.
func (b *Budget) Leave(n int64) { _ = b.resize(-n, "") }

// Grow is Reserve without a lease.
func (a *Account) Grow(ctx context.Context, n int64, what string) error {
	a.ctx = ctx
	return a.resize(n, what)
}

// Shrink gives back what Grow charged.
func (a *Account) Shrink(n int64) { _ = a.resize(-n, "") }
