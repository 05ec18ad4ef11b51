package memory

import "errors"

// A Reserver leases memory.
type Reserver interface {
	// Reserve charges n bytes for what, or returns a [*TooLargeError] that names it.
	Reserve(n int64, what string) (*Lease, error)
}

// A Lease is memory that is charged until it is released. It serves one goroutine at a time.
type Lease struct {
	from lessor
	size int64
	what string
}

type lessor interface {
	resize(by int64, what string) error
}

func newLease(from lessor, n int64, what string) (*Lease, error) {
	l := &Lease{from: from, what: what}
	if err := l.Resize(n); err != nil {
		return nil, err
	}
	return l, nil
}

// Size is how many bytes are charged.
func (l *Lease) Size() int64 { return l.size }

// Resize changes the charge to n bytes. Only growing can fail, and then changes nothing.
func (l *Lease) Resize(n int64) error {
	if n == l.size {
		return nil
	}
	err := l.from.resize(n-l.size, l.what)
	if e, ok := errors.AsType[*TooLargeError](err); ok {
		e.Need, e.Room = n, e.Room+l.size // speak of the whole, not of its last step
	} else if err == nil {
		l.size = n
	}
	return err
}

// Release gives the memory back; its holder must no longer refer to it. The
// lease may be nil, and may be resized again afterwards.
func (l *Lease) Release() {
	if l != nil {
		_ = l.Resize(0) // shrinking cannot fail
	}
}
