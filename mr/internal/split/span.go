package split

import (
	"io"
	"sync/atomic"

	"example.com/wordcount/mr/internal/ledger"
)

// A span is the cursor of a plain file. Under the claim it reads only a small
// window around the end of the next batch, to find the cut. The batch's bytes
// are fetched afterwards, unless the batch that follows needs a carry from them.
type span struct {
	part
	start, end int64 // what this shard counts
	textStart  int64 // past the byte order mark
	split      int64
	carry      []byte
	cutter     cutting
	dropping   bool // inside a token that is too long
	lost       atomic.Bool
	whole      []byte // the file, while it is still in the buffer of the worker that opened it
}

// openSpan makes a span the cursor of f, which starts with head, and takes its first step.
func openSpan(w *Worker, f *file, head []byte, bom int) (ready bool, err error) {
	r := f.reader
	s := &span{start: int64(bom), textStart: int64(bom), end: f.size, split: int64(r.readSplit), cutter: r.config.cutting()}
	if err := s.part.init(f.origin()); err != nil {
		return false, err
	}
	w.task.replace(s)
	if int64(len(head)) == f.size && f.size <= s.split && !r.divides(f.size) && !s.marked {
		s.whole = head
	} else if err := s.prepare(w); err != nil {
		return false, err
	}
	if f.entry != nil {
		s.sample = s.sum
	}
	if s.start < s.end || !r.divides(f.size) {
		r.meter.files.Add(1)
	}
	s.offset = max(s.start, int64(s.mark.Offset))
	return s.step(w)
}

// prepare finds where this run starts and ends, and how it reads.
func (s *span) prepare(w *Worker) (err error) {
	f := s.file
	r := f.reader
	if r.divides(f.size) {
		if err := s.narrow(w); err != nil {
			return err
		}
	}
	if s.marked {
		at := int64(s.mark.Offset)
		if at < s.start || at > s.end {
			return s.changed()
		}
		sum, err := s.sum(at)
		if err != nil {
			return err
		}
		if sum != s.mark.Sum {
			return s.changed()
		}
		s.carry = s.mark.Carry
		f.count(at - s.start)
	}
	if o := r.config.Options; r.config.Map && !o.NoMmap && o.Field == "" && s.end-s.start >= largeFile {
		// Where a file cannot be mapped, reading it gives the same batches.
		if f.mapping = newMapping(f.handle, f.size); f.mapping != nil {
			s.split = int64(r.mapSplit)
		}
	}
	return nil
}

// sum recognizes what has been counted when the mark is at offset.
func (s *span) sum(offset int64) (uint64, error) {
	f := s.file
	counted, err := ledger.Sample(f.handle, s.start, offset-s.start)
	if err != nil {
		return 0, damaged(s.name, nowhere, shrank(err))
	}
	// The shards of a file of another size would not meet.
	if f.reader.divides(f.size) {
		counted.Digest += uint64(f.size)
	}
	return counted.Digest + uint64(s.start) + 1, nil
}

func (s *span) step(w *Worker) (bool, error) {
	r, from := w.reader, s.offset
	w.source, w.file = s.name, s.file
	defer func() {
		s.file.count(s.offset - from)
		r.meter.bytes.Add(s.offset - from)
	}()
	whole := s.whole
	s.whole = nil
	if s.lost.Load() {
		s.end = from
	}
	if from == s.end && !w.pinned {
		return false, io.EOF
	}
	if err := s.checkMore(); err != nil {
		return false, err
	}
	if s.dropping {
		return false, s.drop(w)
	}
	to, err := s.nextCut(w, from, s.end, s.split)
	if err != nil || s.dropping {
		return false, err
	}
	e := extent{s, from, to}
	var text []byte
	carry := s.carry
	if whole != nil {
		text = whole[from:]
	} else if text, err = e.reserve(w); err != nil {
		return false, err
	}
	fetched := whole != nil
	carries := r.config.Carries && to < s.end && !s.cutter.yields // nothing passes the end of a pinned line
	inLongLine := r.config.PinLines && !s.cutter.yields
	if (carries || inLongLine) && !fetched && s.file.mapping == nil {
		if fetched, err = true, s.read(text, from); err != nil {
			return false, err
		}
	}
	if s.carry = nil; carries {
		if s.carry, err = r.config.Cutter.Carry(carry, text); err != nil {
			return false, located(s.name, from, err)
		}
	}
	w.insideLine = inLongLine && !endsLine(text)
	s.cutter = s.cutter.after(text, &r.config)
	if !fetched {
		w.extent = e
	}
	s.offset = to
	s.settle(s.carry, to == s.end)
	s.hand(w, text, from, carry, to == s.end)
	if to == s.end {
		return true, io.EOF
	}
	return true, nil
}

func (s *span) close() error { return s.release() }

// read fills buf from offset.
func (s *span) read(buf []byte, offset int64) error {
	if n, err := s.file.handle.ReadAt(buf, offset); n < len(buf) {
		return damaged(s.name, offset+int64(n), shrank(err))
	}
	return nil
}

// window returns the bytes between two offsets, which are at most maxWindow or so apart.
func (s *span) window(w *Worker, from, to int64) ([]byte, error) {
	buf := w.buffer.empty()[:to-from]
	return buf, s.read(buf, from)
}

// load reads a stretch of any length into the worker's buffer.
func (s *span) load(w *Worker, from, to int64) ([]byte, error) {
	text, err := w.buffer.room(int(to - from))
	if err != nil {
		return nil, located(s.name, from, err)
	}
	return text, s.read(text, from)
}
