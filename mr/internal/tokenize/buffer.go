package tokenize

import (
	"fmt"
	"math"

	"example.com/wordcount/mr/internal/memory"
)

// scratchLen is the usual size of a buffer, which holds what a stage makes of any ordinary piece.
const scratchLen = 3 * pieceLen

// A buffer is scratch memory that needs a lease only while it is larger than usual.
type buffer struct {
	bytes  []byte
	usual  []byte
	lease  *memory.Lease
	what   string
	mapper *Mapper
}

// newBuffer returns a buffer that is emptied as each batch ends, unless its record goes on.
func (m *Mapper) newBuffer(what string) *buffer {
	usual := make([]byte, 0, scratchLen)
	b := &buffer{bytes: usual, usual: usual, what: what, mapper: m}
	m.buffers = append(m.buffers, b)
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
	lease, err := m.memory.Reserve(int64(size), b.what)
	if err != nil {
		return m.locate(err)
	}
	b.bytes = append(make([]byte, 0, size), b.bytes...)
	b.lease.Release()
	b.lease = lease
	return nil
}

// release empties the buffer, and ends its lease.
func (b *buffer) release() {
	b.bytes = b.usual
	b.lease.Release()
}

// padded returns the contents and the slack after them.
func (b *buffer) padded() []byte { return b.bytes[:len(b.bytes)+slack] }
