package tokenize

import (
	"context"
	"fmt"
	"math"

	"example.com/wordcount/mr/internal/memory"
)

// scratchLen is the size of a standing buffer, which holds what a stage makes
// of any ordinary piece.
const scratchLen = 3 * pieceLen

// A lender charges what a Mapper needs beyond its standing buffers.
type lender struct {
	ctx     context.Context
	account *memory.Account
	// budget stands in for the account of a Mapper that rehearses, which runs
	// inside the splitter and must not wait for a worker.
	budget  *memory.Budget
	buffers []*buffer
}

func (l *lender) grow(n int, what string) error {
	if l.account == nil {
		return l.budget.Force(int64(n), what)
	}
	return l.account.Grow(l.ctx, int64(n), what)
}

func (l *lender) shrink(n int) {
	switch {
	case n == 0:
	case l.account == nil:
		l.budget.Leave(int64(n))
	default:
		l.account.Shrink(int64(n))
	}
}

// repay empties the buffers of the stages, as a batch ends.
func (l *lender) repay() {
	for _, b := range l.buffers {
		b.release()
	}
}

// A buffer is scratch memory that is charged while it is oversize.
type buffer struct {
	bytes    []byte
	standing []byte
	charged  int
	what     string
	mapper   *Mapper
}

// newBuffer returns a buffer that is emptied as each batch ends.
func (m *Mapper) newBuffer(what string) *buffer {
	standing := make([]byte, 0, scratchLen)
	b := &buffer{bytes: standing, standing: standing, what: what, mapper: m}
	m.lender.buffers = append(m.lender.buffers, b)
	return b
}

// reserve makes room for n more bytes, and slack after them.
func (b *buffer) reserve(n int) error {
	if len(b.bytes)+n+slack <= cap(b.bytes) {
		return nil
	}
	return b.enlarge(max(len(b.bytes)+n+slack, cap(b.bytes)+cap(b.bytes)/2))
}

func (b *buffer) append(text []byte) error {
	if err := b.reserve(len(text)); err != nil {
		return err
	}
	b.bytes = append(b.bytes, text...)
	return nil
}

func (b *buffer) enlarge(size int) error {
	m := b.mapper
	if size > math.MaxInt32 { // spans must reach all of it
		return m.locate(fmt.Errorf("%s would take more than 2 GiB", b.what))
	}
	if err := m.lender.grow(size, b.what); err != nil {
		return m.locate(err)
	}
	b.bytes = append(make([]byte, 0, size), b.bytes...)
	m.lender.shrink(b.charged)
	b.charged = size
	return nil
}

// release empties the buffer, and gives back what it was charged.
func (b *buffer) release() {
	b.bytes = b.standing
	b.mapper.lender.shrink(b.charged)
	b.charged = 0
}

// padded returns the contents and the slack after them.
func (b *buffer) padded() []byte { return b.bytes[:len(b.bytes)+slack] }
