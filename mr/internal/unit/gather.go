package unit

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"example.com/wordcount/mr/internal/charset"
	"example.com/wordcount/mr/internal/digest"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
)

const (
	// cutOverlap is how much of what has been searched is searched again, so that a cut at the seam has its context.
	cutOverlap = 32
	// longLine is the length from which PinLines cuts inside a line. It leaves room in the buffer for another read.
	longLine = memory.BufferSize / 2
)

// gather reads a split into the worker's buffer, behind what the last one left
// over, and leaves what follows the last cut to the next. When the source breaks,
// what follows the last cut is never handed out.
func (s *splitter) gather(t *schedule.Task) (split, error) {
	if s.in == nil {
		s.in, s.err = s.open(), nil
	}
	w, cutting := &s.reader.workers[t.Worker()], &s.reader.Cutting
	text, err := s.read(w, nil, max(s.reader.readSplit-len(s.rest), 1))
	for searched := 0; err == nil; {
		next, found, err := s.findEnd(text, searched)
		switch {
		case found:
			return s.take(text, next)
		case err != nil:
			return split{}, source.Damaged(s.from.Name, s.offset, err)
		case s.err != nil:
			return split{}, s.broken(text)
		case !s.cutsAtLines() && cutting.MaxUncut > 0 && len(text) > cutting.MaxUncut:
			if n := s.cut(text); n > 0 {
				return s.take(text, split{size: int64(n)})
			} else if err := s.dropOverlong(t, text); err != nil {
				return split{}, err
			}
			w, text, searched = &s.reader.workers[t.Worker()], nil, 0
		case s.cutsAtLines() && !s.wholeLines && len(text) > longLine:
			s.inLongLine, searched = true, 0
			continue
		default:
			searched = max(0, len(text)-cutOverlap)
		}
		more := max(min(len(text), readSplit), 1)
		if s.framer() != nil {
			more = max(more, len(text)/4) // it looks at all of the text each time
		}
		if text, err = s.read(w, text, more); err != nil {
			return split{}, err
		}
	}
	return split{}, err
}

// read appends up to n bytes to text or, if that is nil, to what the last split left over.
func (s *splitter) read(w *worker, text []byte, n int) ([]byte, error) {
	var rest []byte
	if text == nil {
		rest, s.rest = s.rest, s.rest[:0]
	}
	grown, err := w.buffer.Grow(text, len(text)+len(rest)+n)
	if err != nil {
		return nil, source.Fatal(s.from.Name, s.offset, s.restate(w, err, len(text)))
	}
	if text = append(grown, rest...); s.err == nil {
		text, s.err = source.Fill(s.in, text, len(text)+n)
	}
	return text, nil
}

// findEnd finds the end of a split in text, which has none before searched.
func (s *splitter) findEnd(text []byte, searched int) (next split, found bool, err error) {
	n, atEOF := 0, s.err == io.EOF
	switch r := s.reader; {
	case s.framer() != nil:
		n, next.parse, err = s.framer().Frame(text, s.offset, atEOF && !s.isReplay)
		if err != nil && n > 0 { // the records before it count, and it comes again
			return split{size: int64(n), parse: next.parse}, true, nil
		} else if err != nil {
			return split{}, false, err
		}
	case !atEOF:
		if n = s.cut(text[searched:]); n > 0 {
			n += searched
		}
	case s.from.layout != nil && r.Digests && r.Set.Options.SkipBad && !record.EndsLine(text):
		n = record.AfterLastLine(text)
		atEOF, next.mayBeTorn = n == 0, n == 0 && len(text) > 0
	}
	if next.size, next.isLast = int64(n), atEOF; atEOF {
		next.size = int64(len(text))
	}
	return next, n > 0 || atEOF, nil
}

// take completes the split that is the start of text.
func (s *splitter) take(text []byte, next split) (_ split, err error) {
	next.offset = s.offset
	if err := s.pass(text, int(next.size)); err != nil {
		return split{}, err
	}
	next.digest, next.digestOffset, s.passed = s.passed, s.offset-s.passed.Length, digest.Digest{}
	s.inLongLine = s.inLongLine && record.AfterLastLine(text[:next.size]) == 0
	next.text, err = s.dropUndecodable(text[:next.size], next.offset)
	next.size = int64(len(next.text))
	return next, err
}

// pass moves past text[:n], and keeps the rest for the next split.
func (s *splitter) pass(text []byte, n int) (err error) {
	if s.passed.Length += int64(n); s.reader.Digests && !s.isScout && !s.isReplay {
		s.passed.Sum = s.passed.Append(text[:n]).Sum
	}
	if s.offset += int64(n); s.from.Seekable && !s.isScout {
		s.from.File.Advance(int64(n))
	}
	s.noteEnd(text[:n])
	if size := int64(len(text) - n); size > memory.BufferSize && s.restLease == nil {
		s.restLease, err = s.reader.Budget.Reserve(2*size, "a record that must be held whole")
	} else if s.restLease != nil && size > int64(cap(s.rest)) {
		err = s.restLease.Resize(2 * size)
	}
	if err == nil {
		s.rest = append(s.rest[:0], text[n:]...)
	}
	return source.Fatal(s.from.Name, s.offset, err)
}

func (s *splitter) broken(unread []byte) error {
	return source.Damaged(s.from.Name, s.offset+int64(len(unread)), s.err)
}

// dropOverlong reads past a token that is too long to hold, if the job drops it. It starts with head.
func (s *splitter) dropOverlong(t *schedule.Task, head []byte) error {
	cutter := s.reader.Cutting
	if err := cutter.Overlong(head); err != nil {
		return source.Fatal(s.from.Name, s.offset, err)
	}
	for text, end := head, -1; ; {
		n, offset := end, s.offset
		if end < 0 {
			n = max(0, len(text)-record.ResumeOverlap)
		}
		err := s.pass(text, n)
		if err == nil {
			_, err = s.dropUndecodable(text[:n], offset) // it must still be in the encoding
		}
		if s.reader.workers[t.Worker()].buffer.Release(); err != nil || end >= 0 {
			return err
		} else if err := t.Yield(); err != nil {
			return err
		}
		if text, err = s.read(&s.reader.workers[t.Worker()], nil, s.reader.readSplit); err != nil {
			return err
		}
		if end, err = cutter.Resume(text); err != nil {
			return source.Fatal(s.from.Name, s.offset, err)
		} else if end < 0 && s.err == io.EOF {
			end = len(text)
		} else if end < 0 && s.err != nil {
			return s.broken(text)
		}
	}
}

// dropUndecodable removes, in place, the lines that are not in the encoding.
func (s *splitter) dropUndecodable(text []byte, offset int64) ([]byte, error) {
	if o := &s.reader.Set.Options; s.framer() != nil && o.SkipBad && !o.Counts {
		return text, nil // a line may be only part of a record, which its parser drops whole as not UTF-8
	}
	kept, from := 0, 0
	for !s.from.Encoding.IsUTF8() && !s.isReplay {
		i := bytes.IndexByte(text[from:], charset.Invalid)
		if i < 0 {
			break
		}
		i += from
		cause := fmt.Errorf("the text is not valid %s; check Input.Encoding", s.from.Encoding)
		if err := s.reader.Set.SkipRecord(source.Damaged(s.from.Name, offset+int64(i), cause)); err != nil {
			return nil, err
		}
		kept += copy(text[kept:], text[from:from+record.AfterLastLine(text[from:i])])
		from = i + record.AfterFirstLine(text[i:])
	}
	if from == 0 {
		return text, nil
	}
	return text[:kept+copy(text[kept:], text[from:])], nil
}

// restate turns the budget's refusal of the first size bytes of a record into one
// of the whole record. It reads on to the end, but only for as long as is quick.
func (s *splitter) restate(w *worker, err error, size int) error {
	const farthest = 512 << 20
	e, ok := errors.AsType[*memory.TooLargeError](err)
	if !ok {
		return err
	}
	if w.buffer.Release(); s.framer() != nil {
		e.What = "a record that is very long, or has an open quote,"
	}
	ended := false
	for window, _ := w.buffer.Grow(nil, maxWindow); !ended && size < farthest && s.framer() == nil; {
		text, err := source.Fill(s.in, window, maxWindow)
		size += len(text)
		ended = err != nil || s.cut(text) > 0
	}
	if e.Need = max(e.Need, int64(size)); s.from.layout != nil {
		e.Need *= 2 // the record, and the text taken from it
	}
	e.AtLeast = !ended
	return e
}
