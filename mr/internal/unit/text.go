package unit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/digest"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/spill/group"
)

// A text is the unit of content that is read as a run of bytes: plain text, lines of records, or frames.
type text struct {
	splitter
	start   int64 // in the source; the splitter has the end
	isRange bool

	mu       sync.Mutex // workers add to the position
	position Position
	resumed  bool
	begun    bool
	pinned   bool
	isTorn   bool
	mustWait bool // some work still needs the file, or adds to the position
}

func (r *Reader) openText(t *schedule.Task, from *opened, visit Visitor) (err error) {
	x := &text{splitter: r.newSplitter(from, from.Start, from.File.Stamp.Size), start: from.Start}
	if x.isRange = x.divides(); x.isRange {
		if x.start, x.end, err = x.shardRange(t); err != nil {
			return err
		}
	} else if !from.Owns(0) {
		return from.Leave(t)
	}
	return visit(t, x)
}

func (x *text) About() About {
	about := About{Origin: x.from.Origin, Rereadable: x.from.Seekable, InFile: x.from.Seekable, IsRange: x.isRange}
	if about.Head = x.from.Head(); about.InFile {
		about.Start, about.Size = x.start, x.end-x.start
		about.Head = about.Head[:min(int64(len(about.Head)), about.Size)]
	}
	if x.isRange {
		about.Head = nil
	}
	return about
}

func (x *text) Content() io.Reader {
	if x.from.Seekable {
		return io.NewSectionReader(x.from.File, x.start, x.end-x.start)
	}
	return x.from
}

func (x *text) Position() Position {
	if x.lacksText() {
		return Position{} // nothing has been counted, and a later run should search again
	}
	return x.position
}

func (x *text) lacksText() bool { return x.from.layout != nil && !x.resumed && x.from.lacksText() }

func (x *text) Read(t *schedule.Task, from Position) error {
	r := x.reader
	x.position, x.resumed = from, from.Length > 0
	if x.start < x.end || !x.isRange {
		r.Set.Meter.Files.Add(1)
	}
	defer x.close()
	err := x.guard(func() (err error) {
		if x.carry, x.endsLF = from.Carry, !from.Closed; x.isRange && !x.resumed {
			x.carry, err = x.carryAt(t, x.start)
		}
		err = cmp.Or(err, x.seek(t, x.start+from.Length))
		for x.mapIfLarge(); err == nil; {
			err = x.step(t)
		}
		return err
	})
	if err != io.EOF && !(source.IsBad(err) && r.Set.Options.SkipBad) {
		t.Fail(err)
	} else if x.pinned { // the worker must hear of the end
		err = cmp.Or(x.hand(t, split{offset: x.offset, isLast: true}), err)
	}
	// Waiting keeps the members of an archive from overlapping, so it is done only at need.
	if layout := x.from.layout; x.mustWait || layout != nil && (layout.Close != nil || !x.from.search.Done()) {
		err = cmp.Or(t.Wait(), err)
	}
	if x.mapping != nil {
		if failure := x.mapping.Close(); failure != nil && err == io.EOF {
			err = source.Fatal(x.from.Name, input.NoOffset, failure)
		}
	}
	if err != io.EOF {
		return err
	}
	x.position.Ended = !x.isTorn
	return x.checkFields(t)
}

// step hands out one split, and returns io.EOF after the last.
func (x *text) step(t *schedule.Task) error {
	s, err := x.next(t)
	if err != nil {
		return err
	}
	if s.digest.Length+s.size > 0 && x.position.Closed && !x.begun {
		return source.Fatal(x.from.Name, input.NoOffset, input.ErrChanged)
	}
	x.reader.Set.Meter.Bytes.Add(max(s.size, s.digest.Length))
	if err := x.hand(t, s); err != nil || !s.isLast {
		return err
	}
	return io.EOF
}

// hand gives a split to the present worker, and moves the position past it.
func (x *text) hand(t *schedule.Task, s split) error {
	r, from := x.reader, x.from
	w, ctx := &r.workers[t.Worker()], t.Context()
	batch := record.Batch{
		Text: s.text, Offset: s.offset, Carry: s.carry,
		First: !x.begun && !x.resumed && x.start == from.Start, Last: s.isLast && (!x.isRange || x.end == from.File.Stamp.Size),
	}
	cutting := &r.Cutting
	isPlain, wantsEnd := from.layout == nil, x.pinned || cutting.Carries || r.ClosesTexts
	closes := isPlain && cutting.WholeFiles || s.isLast && (!x.endsLF || isPlain && (cutting.SpansLines || r.ClosesTexts))
	if s.size == 0 && !(isPlain && s.isLast && wantsEnd && (x.begun || x.resumed && !x.position.Closed)) {
		x.advance(s, x.position.Closed || closes && x.position.Length+s.digest.Length > 0)
		w.buffer.Release()
		return nil
	}
	x.begun, x.pinned = true, isPlain && !s.isLast && (cutting.WholeFiles || cutting.PinLines && !x.endsLine)
	if x.mustWait = x.mustWait || s.isUnread || s.mayBeTorn; !s.mayBeTorn {
		x.advance(s, closes)
	}
	return t.Hand(func() error {
		defer w.buffer.Release()
		return x.guard(func() (err error) {
			if s.isUnread {
				if batch.Text, err = x.fetch(w, s); err != nil {
					return x.lose(ctx, err)
				}
				defer x.drop(s)
				x.insert(s.offset, batch.Text)
			}
			if isPlain {
				return w.consumeText(from, batch)
			} else if s.parse == nil {
				return nil
			}
			err = w.parse(ctx, from, s.parse, batch.Text, s.offset)
			// The position stays before a bad last line without an end, so that a later run counts it once the file is whole.
			if s.mayBeTorn && w.lastBad != input.NoOffset {
				x.isTorn = true
			} else if s.mayBeTorn {
				x.advance(s, closes)
			}
			return err
		})
	}, x.pinned)
}

func (x *text) advance(s split, closes bool) {
	if !x.reader.Digests {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	p := &x.position
	if s.digest.Length > 0 {
		p.Digest = p.Insert(s.digestOffset-x.start, s.digest)
	}
	p.Carry, p.Closed = x.carry, closes
}

func (x *text) insert(offset int64, text []byte) {
	if x.reader.Digests {
		piece := digest.Of(text)
		x.mu.Lock()
		defer x.mu.Unlock()
		x.position.Digest = x.position.Insert(offset-x.start, piece)
	}
}

// lose deals with a split that cannot be read after later ones have been handed out.
func (x *text) lose(ctx context.Context, cause error) error {
	if x.reader.Digests {
		return source.Fatal(x.from.Name, input.NoOffset, cause) // a position cannot name a hole
	}
	return x.from.File.Tolerate(ctx, source.Damaged(x.from.Name, input.NoOffset, cause))
}

// guard names the source of a panic. Touching a mapped file that has shrunk is one, and is reported as what it is.
func (x *text) guard(step func() error) (err error) {
	cause := group.Guard(func() error {
		err = step()
		return nil
	})
	if _, isFault := errors.AsType[fault](cause); cause != nil && x.mapping != nil && x.mapping.Shrank() {
		cause = source.ErrShrank
	} else if isFault {
		cause = errors.New("a mapped page could not be read from its disk, or a mapper wrote to it")
	}
	return cmp.Or(source.Fatal(x.from.Name, input.NoOffset, cause), err)
}

type fault interface {
	error
	Addr() uintptr
}

// checkFields is the verdict on the fields of a text that has been read.
func (x *text) checkFields(t *schedule.Task) error {
	from := x.from
	if from.layout == nil {
		return nil
	}
	if x.isRange && x.lacksText() { // another shard's range may have them
		err := x.scan(t, from.Start, from.File.Stamp.Size, func(w *worker, s split) error {
			out, err := w.builder(from)
			if err != nil {
				return err
			}
			out.Emit, out.Bad = func(*format.Builder) error { return nil }, func(int64, error) error { return nil }
			defer out.Reset()
			if err = s.parse(out, s.text, s.offset); err == nil && !x.lacksText() {
				return io.EOF
			}
			return source.Damaged(from.Name, s.offset, err)
		})
		if err != nil && err != io.EOF {
			return err
		}
	}
	if x.lacksText() {
		return refuse(from.Source, format.NoField(from.selection.fields[0], from.search.Others()))
	}
	x.reader.fields.note(from)
	return nil
}
