package unit

import (
	"cmp"
	"context"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/source"
)

// A worker holds the buffers of one of the job's workers. A task may fill them
// while it runs on that worker, and must then hand it the work that empties them.
type worker struct {
	reader *Reader
	index  int
	buffer *memory.Buffer

	parsed, selected *format.Builder
	unplanned        *memory.Lease
	groups           []byte // of selected

	from       *opened // of the records in parsed
	failure    error   // of Consume, which a parser passes on as its own
	lastBad    int64   // the offset of the last bad record
	plain      record.Batch
	plainGroup [1][]byte
}

func (w *worker) close() {
	w.buffer.Release()
	if w.parsed != nil {
		w.parsed.Reset()
		w.selected.Reset()
	}
	w.unplanned.Release()
}

// consumeText maps plain text.
func (w *worker) consumeText(from *opened, b record.Batch) error {
	w.plain, w.plain.Source = b, from.Name
	if w.plainGroup[0] = from.group; from.group != nil {
		w.plain.Groups = w.plainGroup[:]
	}
	defer func() { w.plain = record.Batch{} }()
	return w.reader.Consume(w.index, &w.plain)
}

// builder returns the empty builder for records of a source.
func (w *worker) builder(from *opened) (_ *format.Builder, err error) {
	if r := w.reader; w.parsed == nil {
		if plannedBuilders(r.Set.Options) == 0 { // a format that needs no field
			if w.unplanned, err = r.Budget.Reserve(format.BuilderFootprint, "reading records"); err != nil {
				return nil, source.Fatal(from.Name, input.NoOffset, err)
			}
		}
		limit, account := r.Budget.Pool().Limit(), r.Accounts[w.index]
		w.parsed, w.selected = format.NewBuilder(account, limit), format.NewBuilder(account, limit)
		w.selected.Emit = w.consumeSelected
	}
	w.parsed.Reset()
	w.from, w.failure, w.lastBad = from, nil, input.NoOffset
	w.parsed.Batch.Source, w.parsed.Search, w.parsed.Emit, w.parsed.Bad = from.Name, from.search, nil, w.bad
	return w.parsed, nil
}

func (w *worker) bad(offset int64, cause error) error {
	w.lastBad = offset
	return w.reader.Set.SkipRecord(source.Damaged(w.from.Name, offset, cause))
}

// parse maps the records of a frame.
func (w *worker) parse(ctx context.Context, from *opened, parse format.Parser, frame []byte, offset int64) error {
	out, err := w.builder(from)
	if err != nil {
		return err
	}
	out.Emit = w.consumeRecords
	damage := parse(out, frame, offset)
	if w.failure != nil {
		return w.failure
	}
	if err := from.File.Tolerate(ctx, source.Damaged(from.Name, offset, damage)); err != nil {
		return err
	}
	return out.Flush()
}

// consumeRecords maps what the job selects of a batch of records.
func (w *worker) consumeRecords(out *format.Builder) (err error) {
	defer func() { w.failure = cmp.Or(w.failure, err) }()
	from, b := w.from, &out.Batch
	if rewrite := from.layout.Rewrite; rewrite != nil {
		if err := rewrite(out); err != nil {
			return source.Fatal(from.Name, input.NoOffset, err)
		}
	}
	if len(b.Offsets) == 0 {
		return nil
	}
	w.reader.HasRecords.Set()
	if !selectsRecords(w.reader.Set.Options) {
		w.reader.Set.Meter.Records.Add(int64(len(b.Offsets)))
		return w.consume(b)
	}
	w.selected.Reset()
	w.selected.Batch.Source = from.Name
	if err := w.selectRecords(b); err != nil {
		return err
	}
	return w.selected.Flush()
}

func (w *worker) consumeSelected(out *format.Builder) error {
	defer func() { w.groups = w.groups[:0] }()
	return w.consume(&out.Batch)
}

func (w *worker) consume(b *record.Batch) error {
	if len(b.Ends) == 0 {
		return nil
	}
	for w.from.group != nil && len(b.Groups) < len(b.Offsets) {
		b.Groups = append(b.Groups, w.from.group)
	}
	return w.reader.Consume(w.index, b)
}
