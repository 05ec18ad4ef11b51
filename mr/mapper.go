package mr

import (
	"context"
	"fmt"
	"iter"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/tokenize"
	"example.com/wordcount/mr/internal/unit"
)

// Record is a line without its line end or, if the input is records, one value of the job's first field.
type Record struct {
	// Text is valid during the call, and read-only.
	Text []byte
	// Source is the name of the file, with the member's for an archive.
	Source string
	// Offset is where the record starts in the decoded source; for a table, its row.
	Offset int64

	mapper *recordMapper
}

// Values yields the values that the record has in one of the job's fields, which
// is spelt as in Input.Field or Input.Fields. They are valid during the call, and read-only.
func (r Record) Values(field string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		m := r.mapper
		if m == nil {
			return
		}
		column, ok := m.columns[field]
		for i := m.from; ok && i < m.to; i++ {
			if int(m.batch.Columns[i]) == column && !yield(m.batch.Value(i)) {
				return
			}
		}
	}
}

// Field returns the first of those values, or nil if there is none.
func (r Record) Field(field string) []byte {
	for value := range r.Values(field) {
		return value
	}
	return nil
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
	// group goes before each key under Input.By, and grouped is the last key with it.
	group, grouped []byte

	keys, bytes int
	spans       [emitKeys]kernel.Span
	values      [emitKeys]int64
	text        [emitBytes + emitSlack]byte
}

// Emit adds a value to a key. It copies the key and allocates nothing. Under Input.By the key is in the record's group.
func (e *Emitter) Emit(key []byte, value int64) {
	if e.group != nil {
		e.grouped = append(append(e.grouped[:0], e.group...), key...)
		key = e.grouped
	}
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
	mapper  Mapper
	out     Emitter
	columns map[string]int

	// The present record has the values from and up to to.
	batch    *record.Batch
	from, to int
}

func newRecordMapper(j Job, sink tokenize.Sink, maxKey int) *recordMapper {
	return &recordMapper{mapper: j.NewMapper(), out: Emitter{sink: sink, maxKey: maxKey}, columns: unit.Columns(j.Input)}
}

func (m *recordMapper) Map(ctx context.Context, b *record.Batch) (err error) {
	done := ctx.Done()
	call := func(text []byte, offset int64) error {
		err := m.mapper(Record{Text: text, Source: b.Source, Offset: offset, mapper: m}, &m.out)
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
	}
	if m.batch, m.from, m.to = b, 0, 0; b.IsPlain() {
		m.enterGroup(0)
		err = tokenize.EachRecord(b, call)
	}
	for i := 0; i < len(b.Ends) && err == nil; i++ {
		row := b.Rows[i]
		if i == m.to {
			for m.from = i; m.to < len(b.Rows) && b.Rows[m.to] == row; {
				m.to++
			}
			m.enterGroup(row)
		}
		if b.Columns[i] == 0 {
			err = call(b.Value(i), b.Offsets[row])
		}
	}
	if m.batch = nil; err != nil {
		return err
	}
	m.out.flush()
	return m.out.err
}

func (m *recordMapper) enterGroup(row uint32) {
	if len(m.batch.Groups) > 0 {
		m.out.group = m.batch.Groups[row]
	}
}

func (*recordMapper) Close() {}
