package mr

import (
	"context"
	"fmt"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/split"
	"example.com/wordcount/mr/internal/tokenize"
)

// Record is a line without its line end or, with Input.Field, the text of that
// field in one JSON record or Parquet row.
type Record struct {
	// Text is valid during the call, and read-only.
	Text []byte
	// Source is the name of the file, with the member's for an archive.
	Source string
	// Offset is where the record starts in the decoded source; for Parquet, its row.
	Offset int64
}

// Mapper emits the keys and values of a record. An error or a panic ends the job.
type Mapper func(record Record, out *Emitter) error

// An Emitter gathers this much for each call of the combiner.
const (
	emitKeys  = 4 * kernel.ProbeLen
	emitBytes = 16 << 10
	emitSlack = 32 // lets the kernels read whole vectors
)

// Emitter takes the output of one [Mapper], during its calls.
type Emitter struct {
	sink   tokenize.Sink
	maxKey int
	err    error

	keys, bytes int
	spans       [emitKeys]kernel.Span
	values      [emitKeys]int64
	text        [emitBytes + emitSlack]byte
}

// Emit adds a value to a key. It copies the key and allocates nothing.
func (e *Emitter) Emit(key []byte, value int64) {
	if e.keys == emitKeys || e.bytes+len(key) > emitBytes || len(key) > e.maxKey {
		e.flush()
		if len(key) > min(emitBytes, e.maxKey) {
			e.emitLong(key, value)
			return
		}
	}
	start := e.bytes
	e.bytes += copy(e.text[start:], key)
	e.spans[e.keys], e.values[e.keys] = kernel.Span{Start: uint32(start), End: uint32(e.bytes)}, value
	e.keys++
}

func (e *Emitter) emitLong(key []byte, value int64) {
	if e.err == nil && len(key) > e.maxKey {
		e.err = fmt.Errorf("a key of %d bytes is past the limit of %d", len(key), e.maxKey)
	} else if e.err == nil {
		e.spans[0], e.values[0] = kernel.Span{End: uint32(len(key))}, value
		e.err = e.sink.Add(key, e.spans[:1], e.values[:1])
	}
}

func (e *Emitter) flush() {
	if e.err == nil {
		e.err = e.sink.Add(e.text[:], e.spans[:e.keys], e.values[:e.keys])
	}
	e.keys, e.bytes = 0, 0
}

// recordMapper maps batches with a user's Mapper.
type recordMapper struct {
	mapper Mapper
	out    Emitter
}

func (m *recordMapper) Map(ctx context.Context, b *split.Batch) error {
	done := ctx.Done()
	err := tokenize.EachRecord(b, func(text []byte, offset int64) error {
		err := m.mapper(Record{Text: text, Source: b.Source, Offset: offset}, &m.out)
		if err == nil {
			err = m.out.err
		}
		if err != nil {
			return fmt.Errorf("%q: record at %d: %w", b.Source, offset, err)
		}
		select {
		case <-done: // a user's mapper may be too slow to finish the batch
			return context.Cause(ctx)
		default:
			return nil
		}
	})
	if err != nil {
		return err
	}
	m.out.flush()
	return m.out.err
}

func (*recordMapper) Close() {}
