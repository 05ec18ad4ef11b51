package format

import (
	"slices"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
)

const (
	// batchText and batchValues keep a batch in the core's own cache.
	batchText   = 256 << 10
	batchValues = 8 << 10
	// valueSize is what a value and its record take besides their text.
	valueSize = 4 + 4 + 2 + 8

	// BuilderFootprint is what a Builder holds without reserving it.
	BuilderFootprint = memory.BufferSize + 4*batchValues*valueSize
)

// A Builder gathers records into batches, for one worker.
type Builder struct {
	// Batch is what has been gathered since the last flush.
	Batch record.Batch
	// Emit, if set, takes the batch whenever it is full and another record begins.
	Emit func(*Builder) error
	// Bad reports a record that cannot be read. If it returns nil, the parser goes on without it.
	// It never does for a [Mismatch].
	Bad func(offset int64, cause error) error
	// Search hears which fields the records have.
	Search *Search

	memory memory.Reserver
	text   *memory.Buffer
	lease  *memory.Lease // for the values of an oversize record
}

// NewBuilder returns a builder that reserves what oversize records need from r.
func NewBuilder(r memory.Reserver, limit int64) *Builder {
	return &Builder{memory: r, text: memory.NewBuffer(r, limit)}
}

// Reset empties the builder, and gives back what an oversize record took.
func (b *Builder) Reset() {
	old := &b.Batch
	if b.lease != nil {
		*old = record.Batch{}
		b.lease.Release()
		b.lease = nil
	}
	if old.Ends == nil {
		old.Ends = []uint32{} // a batch without Ends would be plain text
	}
	b.text.Release()
	b.Batch = record.Batch{
		Source: old.Source, Ends: old.Ends[:0], Rows: old.Rows[:0], Columns: old.Columns[:0], Offsets: old.Offsets[:0],
		Amounts: old.Amounts[:0], Groups: old.Groups[:0],
	}
}

// Full reports whether the batch is large enough to pass on.
func (b *Builder) Full() bool {
	return len(b.Batch.Text) >= batchText || max(len(b.Batch.Ends), len(b.Batch.Offsets)) >= batchValues
}

// Flush passes the batch to Emit, and starts another.
func (b *Builder) Flush() error {
	defer b.Reset()
	return b.Emit(b)
}

// Begin starts a record, at an offset or row of its source. What Room returned before is void.
func (b *Builder) Begin(offset int64) error {
	if b.Emit != nil && b.Full() {
		if err := b.Flush(); err != nil {
			return err
		}
	}
	b.Batch.Offsets = append(b.Batch.Offsets, offset)
	return nil
}

// Room returns at least n free bytes, and slack for a vector store in their
// capacity. A value is decoded to their start, and kept by End.
func (b *Builder) Room(n int) ([]byte, error) { return b.MoreRoom(0, n) }

// MoreRoom is Room for a value of unknown size. It keeps the used bytes at the
// start of the room, and has at least n free ones after them.
func (b *Builder) MoreRoom(used, n int) ([]byte, error) {
	text := b.Batch.Text
	if need := len(text) + used + n + 1; need+memory.Slack > cap(text) {
		grown, err := b.text.Grow(text[:len(text)+used], need)
		if err != nil {
			return nil, err
		}
		text = grown[:len(text)]
		b.Batch.Text = text
	}
	return text[len(text) : cap(text)-memory.Slack], nil
}

// End makes the first size bytes of the room a value of the current record.
func (b *Builder) End(column, size int) error {
	batch := &b.Batch
	if n := len(batch.Ends); n == cap(batch.Ends) && n >= 2*batchValues {
		if err := b.reserveValues(3 * n); err != nil { // the old lists, and new ones up to twice as long
			return err
		}
	}
	end := len(batch.Text) + size
	batch.Text = append(batch.Text[:end], '\n')
	batch.Ends = append(batch.Ends, uint32(end))
	batch.Rows = append(batch.Rows, uint32(len(batch.Offsets)-1))
	batch.Columns = append(batch.Columns, uint16(column))
	return nil
}

func (b *Builder) reserveValues(n int) (err error) {
	if b.lease == nil {
		b.lease, err = b.memory.Reserve(int64(n)*valueSize, "a record of very many values")
		return err
	}
	return b.lease.Resize(int64(n) * valueSize)
}

// Reserve leases what a parser needs besides the batch, as the worker would.
func (b *Builder) Reserve(n int64, what string) (*memory.Lease, error) {
	return b.memory.Reserve(n, what)
}

// Add copies a value into the current record.
func (b *Builder) Add(column int, value []byte) error {
	room, err := b.Room(len(value))
	if err != nil {
		return err
	}
	return b.End(column, copy(room, value))
}

// Drop takes back the current record and its values.
func (b *Builder) Drop() {
	batch := &b.Batch
	batch.Offsets = batch.Offsets[:len(batch.Offsets)-1]
	n, _ := slices.BinarySearch(batch.Rows, uint32(len(batch.Offsets)))
	b.Truncate(n)
}

// Truncate takes back all values but the first n of the batch.
func (b *Builder) Truncate(n int) {
	batch := &b.Batch
	batch.Ends, batch.Rows, batch.Columns = batch.Ends[:n], batch.Rows[:n], batch.Columns[:n]
	if batch.Text = batch.Text[:0]; n > 0 {
		batch.Text = batch.Text[:batch.Ends[n-1]+1]
	}
}

// Reject takes back the current record, and passes it to Bad.
func (b *Builder) Reject(cause error) error {
	offset := b.Batch.Offsets[len(b.Batch.Offsets)-1]
	b.Drop()
	return b.Bad(offset, cause)
}
