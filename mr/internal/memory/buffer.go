package memory

import "fmt"

const (
	// BufferSize is what a Buffer holds without a lease.
	BufferSize = 1 << 20
	// Slack follows the text of a Buffer, for kernels that store whole vectors.
	Slack = 128
	// maxBuffer keeps offsets into a buffer within 31 bits.
	maxBuffer = 1<<31 - 2*HugePage
)

// A Buffer holds a worker's text. Text longer than BufferSize goes to a [Region],
// which grows without copying and leaves no garbage.
type Buffer struct {
	from   Reserver
	limit  int64
	usual  []byte
	region *Region
	lease  *Lease
}

// NewBuffer returns a buffer that can grow to limit bytes.
func NewBuffer(from Reserver, limit int64) *Buffer { return &Buffer{from: from, limit: limit} }

// Grow returns text, which is empty or lies at the start of the buffer, with
// capacity for n bytes in all and Slack.
func (b *Buffer) Grow(text []byte, n int) (_ []byte, err error) {
	if b.usual == nil {
		b.usual = make([]byte, 0, BufferSize+Slack)
	}
	switch {
	case n+Slack <= cap(text):
		return text, nil
	case n <= BufferSize:
		return b.usual[:len(text)], nil
	case n > maxBuffer:
		return nil, fmt.Errorf("a record that must be held whole is longer than the limit of %d bytes", maxBuffer)
	}
	size := n + Slack + BufferSize/4 // so that many small steps make few calls
	if b.lease == nil {
		b.lease, err = b.from.Reserve(int64(size), "a record that must be held whole")
	} else {
		err = b.lease.Resize(max(int64(size), b.lease.Size()))
	}
	if err != nil {
		return nil, err
	}
	var moved []byte
	if b.region == nil {
		if b.region, err = NewRegion(int(min(b.limit, maxBuffer))/HugePage*HugePage + HugePage); err != nil {
			return nil, err
		}
		moved = text
	}
	if err := b.region.Commit(0, size); err != nil {
		return nil, err
	}
	copy(b.region.Bytes, moved)
	return b.region.Bytes[:len(text):size], nil
}

// Release gives back what oversize text took. The buffer can be used again.
func (b *Buffer) Release() {
	if b.region != nil {
		_ = b.region.Free() // it fails only for an address that is not mapped
		b.region = nil
	}
	b.lease.Release()
}
