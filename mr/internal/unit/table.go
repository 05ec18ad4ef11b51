package unit

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
)

// openParts visits the parts of a table side by side.
func (r *Reader) openParts(t *schedule.Task, from *opened, visit Visitor) error {
	r.Set.Meter.Files.Add(1)
	return t.Fork(len(from.layout.Parts), func(t *schedule.Task, i int) error {
		if !from.Owns(i) {
			return nil
		}
		return from.File.Tolerate(t.Context(), visit(t, &part{reader: r, from: from, index: i}))
	})
}

// A part is the unit of a format.Part.
type part struct {
	reader   *Reader
	from     *opened
	index    int
	position Position
}

func (p *part) About() About {
	about := About{Origin: p.from.Origin, Rereadable: true, IsTable: true}
	about.Part += "/" + strconv.Itoa(p.index)
	about.Path += "#" + strconv.Itoa(p.index)
	return about
}

func (p *part) Content() io.Reader { return p.from.layout.Parts[p.index].Content() }

func (p *part) Position() Position { return p.position }

func (p *part) Read(t *schedule.Task, from Position) error {
	p.position = from
	part := p.from.layout.Parts[p.index]
	lease, err := t.Reserve(part.Memory(), "a part of a table")
	if err != nil {
		return source.Fatal(p.from.Name, input.NoOffset, err)
	}
	defer t.Release(lease)
	rows := part.Open()
	defer rows.Close()
	for seen := int64(0); err == nil; {
		err = p.step(t, rows, &seen)
	}
	if failure := t.Wait(); err != io.EOF || failure != nil {
		return cmp.Or(failure, source.Damaged(p.from.Name, input.NoOffset, fmt.Errorf("part %d: %w", p.index, err)))
	}
	p.position.Ended = true
	return nil
}

// step reads a batch of rows, and hands it out unless an earlier run has counted it.
func (p *part) step(t *schedule.Task, rows format.Rows, seen *int64) error {
	w := &p.reader.workers[t.Worker()]
	out, err := w.builder(p.from)
	if err != nil {
		return err
	}
	size, isCounted := int64(p.reader.readSplit), *seen < p.position.Values
	if isCounted {
		size = p.position.Values - *seen
	}
	for err == nil && int64(len(out.Batch.Text)) < size && !out.Full() {
		err = rows.Next(out)
	}
	if *seen += int64(len(out.Batch.Text)); isCounted {
		out.Reset()
		return cmp.Or(t.Yield(), err)
	}
	p.position.Values = *seen
	p.reader.Set.Meter.Bytes.Add(int64(len(out.Batch.Text)))
	out.Emit = w.consumeRecords
	return cmp.Or(t.Hand(out.Flush, false), err)
}
