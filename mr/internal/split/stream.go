package split

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"example.com/wordcount/mr/internal/charset"
)

// A stream is the cursor of text that can only be read in order. A worker reads
// a split into its own buffer, behind what the last one left over, and leaves
// what follows the last cut to the next. When the stream breaks, what follows
// the last cut is never handed out.
type stream struct {
	part
	in       io.Reader
	err      error   // what has ended in
	rest     *[]byte // read, and not handed out
	bom      int64
	carry    []byte
	dropping bool // inside a token that is too long

	cutter   cutting
	encoding charset.Charset
}

var rests = sync.Pool{New: func() any { return new([]byte) }}

func newStream(o origin, in *feed) (cursor, error) {
	r := o.file.reader
	s := &stream{in: in, cutter: r.config.cutting()}
	if err := s.part.init(o); err != nil {
		return nil, err
	}
	s.rest, s.carry = rests.Get().(*[]byte), s.mark.Carry
	encoding, bom := r.charset.Detect(in.head())
	_, _ = in.Discard(bom) // those bytes are in the buffer
	if s.encoding = encoding; encoding.IsUTF8() {
		s.bom = int64(bom)
	} else {
		s.in = encoding.NewReader(in)
		if r.config.Options.SkipBad { // a line that cannot be decoded is dropped whole
			s.cutter = cutting{Cutter: lineCutter{}}
		}
	}
	if !s.mark.Ended {
		r.meter.files.Add(1)
	}
	return s, nil
}

func (s *stream) close() error {
	*s.rest = (*s.rest)[:0]
	rests.Put(s.rest)
	return s.release()
}

func (s *stream) step(w *Worker) (bool, error) {
	w.source = s.name
	switch {
	case s.behind() > 0:
		return false, s.catchUp(w)
	case s.dropping:
		return false, s.drop(w)
	}
	text, searched := append(w.buffer.empty(), *s.rest...), 0
	for more := max(w.reader.readSplit-len(text), 1); ; more = min(len(text), readSplit) {
		grown, err := w.buffer.grow(text, len(text)+more)
		if err != nil {
			return false, located(s.name, s.place(), w.buffer.refusal(err, int64(len(text)), s.in, s.cutter))
		}
		if text = s.read(grown, more); s.err == io.EOF {
			return s.hand(w, text, len(text))
		}
		if cut := s.cutter.Cut(text[searched:]); cut > 0 {
			return s.hand(w, text, searched+cut)
		}
		if s.err != nil {
			return false, s.broken(len(text))
		}
		if s.cutter.maxUncut > 0 && len(text) > s.cutter.maxUncut {
			return s.overlong(w, text)
		}
		if searched = max(0, len(text)-cutOverlap); s.cutter.yields && len(text) > longLine {
			s.cutter, searched = w.reader.config.cuttingWithinLines(), 0
		}
	}
}

// read appends up to n bytes to text.
func (s *stream) read(text []byte, n int) []byte {
	if s.err == nil {
		text, s.err = fill(s.in, text, len(text)+n)
	}
	return text
}

// place is the offset in the source of the first byte not consumed.
func (s *stream) place() int64 { return s.bom + s.offset }

func (s *stream) broken(unconsumed int) error {
	return damaged(s.name, s.place()+int64(unconsumed), s.err)
}

// pass consumes text[:n], and keeps the rest for the next step.
func (s *stream) pass(text []byte, n int) {
	s.consume(text[:n])
	s.file.reader.meter.bytes.Add(int64(n))
	*s.rest = append((*s.rest)[:0], text[n:]...)
}

// hand makes text[:cut] the worker's batch.
func (s *stream) hand(w *Worker, text []byte, cut int) (ready bool, err error) {
	last := s.err == io.EOF
	if len(text) == 0 && !w.pinned {
		return false, io.EOF
	}
	if err := s.checkMore(); err != nil {
		return false, err
	}
	offset, carry := s.place(), s.carry
	s.pass(text, cut)
	if text, err = s.dropUndecodable(text[:cut], offset); err != nil {
		return false, err
	}
	if config := &w.reader.config; config.Carries && !last {
		if s.carry, err = config.Cutter.Carry(carry, text); err != nil {
			return false, located(s.name, offset, err)
		}
	}
	w.insideLine = w.reader.config.PinLines && !endsLine(text)
	s.cutter = s.cutter.after(text, &w.reader.config)
	s.settle(s.carry, last)
	s.part.hand(w, text, offset, carry, last)
	if last {
		return true, io.EOF
	}
	return true, nil
}

// dropUndecodable removes, in place, the lines that are not in the encoding.
func (s *stream) dropUndecodable(text []byte, offset int64) ([]byte, error) {
	kept, from := 0, 0
	for !s.encoding.IsUTF8() {
		i := bytes.IndexByte(text[from:], charset.Invalid)
		if i < 0 {
			break
		}
		i += from
		cause := fmt.Errorf("the text is not valid %s; check --encoding", s.encoding)
		if err := s.file.reader.tolerate(damaged(s.name, offset+int64(i), cause)); err != nil {
			return nil, err
		}
		kept += copy(text[kept:], text[from:from+afterLastLine(text[from:i])])
		from = i + afterFirstLine(text[i:])
	}
	if from == 0 {
		return text, nil
	}
	return text[:kept+copy(text[kept:], text[from:])], nil
}

// overlong judges a stretch in which no read had a cut.
func (s *stream) overlong(w *Worker, head []byte) (bool, error) {
	if cut := s.cutter.Cut(head); cut > 0 {
		return s.hand(w, head, cut)
	}
	if err := s.cutter.Overlong(head); err != nil {
		return false, located(s.name, s.place(), err)
	}
	s.dropping = true
	return false, s.discard(head, max(0, len(head)-ResumeOverlap))
}

// discard is pass for text that is dropped. It must still be in the encoding.
func (s *stream) discard(text []byte, n int) error {
	offset := s.place()
	s.pass(text, n)
	_, err := s.dropUndecodable(text[:n], offset)
	return err
}

// drop passes one split of a token that is too long.
func (s *stream) drop(w *Worker) error {
	text := s.read(append(w.buffer.empty(), *s.rest...), w.reader.readSplit)
	n, err := s.cutter.Resume(text)
	switch {
	case err != nil:
		return located(s.name, s.place(), err)
	case n >= 0:
		s.dropping = false
	case s.err == io.EOF:
		n, s.dropping = len(text), false
	case s.err != nil:
		return s.broken(len(text))
	default:
		n = max(0, len(text)-ResumeOverlap)
	}
	return s.discard(text, n)
}

// catchUp reads again one split of what an earlier run has counted.
func (s *stream) catchUp(w *Worker) error {
	text := s.read(w.buffer.empty(), int(min(s.behind(), readSplit)))
	switch err := s.replay(text); {
	case err != nil || s.behind() == 0 || s.err == nil:
		return err
	case s.err == io.EOF:
		return s.changed()
	}
	return s.broken(0)
}
