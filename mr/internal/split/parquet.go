package split

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/wordcount/mr/internal/column"
)

// rowGroups is the cursor of a Parquet file.
type rowGroups struct {
	*indexed
	column *column.File
	next   int
}

func openParquet(x *indexed) (cursor, error) {
	r := x.file.reader
	f, err := column.Open(x, x.size, r.config.Options.Field, r.config.Budget)
	if _, ok := errors.AsType[column.FieldError](err); ok {
		return nil, located(x.name, nowhere, err) // the question is wrong, not the file
	}
	if err != nil {
		return nil, damaged(x.name, nowhere, unexpected(err))
	}
	r.meter.files.Add(1)
	return &rowGroups{indexed: x, column: f}, nil
}

func (g *rowGroups) step(w *Worker) (bool, error) {
	for g.next < g.column.Groups() {
		i := g.next
		if g.next++; !g.owns(i) {
			continue
		}
		rows := &rows{column: g.column, index: i}
		if err := rows.init(g.member(i, "")); err != nil {
			return false, err
		}
		rows.search.found.Store(true)
		w.spawn(rows.origin, rows)
		return false, nil
	}
	return false, io.EOF
}

func (g *rowGroups) close() error { return g.release() }

// rows is the cursor of one row group. To the ledger, its text is that of its records.
type rows struct {
	part
	column   *column.File
	index    int
	group    *column.Group
	admitted admission
	err      error // what has ended group
}

func (r *rows) step(w *Worker) (_ bool, err error) {
	w.source = r.name
	if r.group == nil {
		if r.admitted, err = w.task.admit(r.column.Memory(r.index), "a Parquet row group"); err == errHungry {
			return false, err
		} else if err == nil {
			r.group = r.column.OpenGroup(r.index)
		}
		r.err = err
	}
	switch {
	case r.err == io.EOF && r.behind() > 0:
		return false, r.changed()
	case r.err == io.EOF:
		return false, io.EOF
	case r.err != nil:
		return false, damaged(r.name, nowhere, fmt.Errorf("row group %d: %w", r.index, r.err))
	}
	records := &w.fields.records
	if err := w.fields.clear(0); err != nil {
		return false, err
	}
	_, r.err = r.group.Read(records, w.reader.readSplit, w.fields.buffer.grow)
	text, ends, offsets := records.Text, records.Ends, records.Offsets
	if n := int(min(r.behind(), int64(len(text)))); n > 0 {
		if err := r.replay(text[:n]); err != nil {
			return false, err
		}
		counted, _ := slices.BinarySearch(ends, uint32(n))
		text, ends, offsets = text[n:], ends[counted:], offsets[counted:]
		for i := range ends {
			ends[i] -= uint32(n)
		}
	}
	if len(ends) == 0 {
		return false, nil
	}
	r.consume(text)
	r.settle(nil, false)
	w.reader.meter.bytes.Add(int64(len(text)))
	r.hand(w, text, offsets[0], nil, false)
	w.batch.Ends, w.batch.Offsets, w.extract = ends, offsets, false
	return true, nil
}

func (r *rows) close() error {
	if r.group != nil {
		_ = r.group.Close() // it was only read
		r.group = nil
	}
	r.admitted.leave()
	return r.release()
}
