package split

import (
	"errors"
	"fmt"
	"io"

	"example.com/wordcount/mr/internal/memory"
)

// maxBatch keeps the offsets in a batch within 31 bits.
const maxBatch = 1<<31 - 2*memory.HugePage

// A buffer holds a worker's text. A stretch too long for its standing bytes goes
// to reserved address space, which grows without copying and leaves no garbage.
type buffer struct {
	reader   *Reader
	account  *memory.Account
	standing []byte
	region   *memory.Region
	charged  int
}

// empty returns the standing bytes, with length zero.
func (b *buffer) empty() []byte {
	if b.standing == nil {
		b.standing = make([]byte, 0, bufferSize+slack)
	}
	return b.standing
}

// grow returns text, which lies at the start of the buffer, with room for n bytes in all.
func (b *buffer) grow(text []byte, n int) ([]byte, error) {
	if n+slack <= cap(text) {
		return text, nil
	}
	if err := b.charge(int64(n) + slack); err != nil {
		return nil, err
	}
	var moved []byte
	if b.region == nil {
		size := int(min(b.reader.config.Budget.Pool().Limit(), maxBatch))/memory.HugePage*memory.HugePage + memory.HugePage
		var err error
		if b.region, err = memory.NewRegion(size); err != nil {
			return nil, err
		}
		moved = text
	}
	if err := b.region.Commit(0, n+slack); err != nil {
		return nil, err
	}
	copy(b.region.Bytes, moved)
	return b.region.Bytes[: len(text) : n+slack], nil
}

// charge makes sure that an oversize text of n bytes is paid for.
func (b *buffer) charge(n int64) error {
	if n > maxBatch {
		return fmt.Errorf("a record that must be held whole is longer than the limit of %d bytes", maxBatch)
	}
	more := int(n) - b.charged
	if more <= 0 {
		return nil
	}
	err := b.account.Grow(b.reader.ctx, int64(more), "a record that must be held whole")
	if e, ok := errors.AsType[*memory.TooLargeError](err); ok {
		// Speak of the record, not of its last step.
		return &memory.TooLargeError{What: e.What, Need: n, Room: e.Room + int64(b.charged)}
	}
	if err == nil {
		b.charged += more
	}
	return err
}

// refusal restates the budget's refusal of a record, of which size bytes have been
// seen, for the whole record. It reads on to the end, but only for as long as is quick.
func (b *buffer) refusal(err error, size int64, rest io.Reader, cutter Cutter) error {
	const farthest = 512 << 20
	e, ok := errors.AsType[*memory.TooLargeError](err)
	if !ok {
		return err
	}
	ended := false
	for !ended && size < farthest && b.reader.ctx.Err() == nil {
		text, err := fill(rest, b.empty(), maxWindow)
		size += int64(len(text))
		ended = err != nil || cutter.Cut(text) > 0
	}
	if e.Need = max(e.Need, size); b.reader.config.Options.Field != "" {
		e.Need *= 2 // the line, and the text taken from it
	}
	if !ended {
		return fmt.Errorf("%s needs more than %d MiB, and the budget has room for %d MiB; raise --memory",
			e.What, e.Need>>20, max(e.Room, 0)>>20)
	}
	return e
}

// reset gives back all but the standing bytes.
func (b *buffer) reset() {
	if b.region != nil {
		_ = b.region.Free() // it fails only for an address that is not mapped
		b.region = nil
	}
	if b.charged > 0 {
		b.account.Shrink(int64(b.charged))
		b.charged = 0
	}
}

// room returns n bytes of the buffer, whose earlier content is lost.
func (b *buffer) room(n int) ([]byte, error) {
	text, err := b.grow(b.empty(), n)
	if err != nil {
		return nil, err
	}
	return text[:n], nil
}
