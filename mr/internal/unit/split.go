package unit

import (
	"bytes"
	"cmp"
	"io"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/digest"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
)

// A splitter divides a text into splits, in order. Only one worker at a time can
// run it, so it does as little as it can. In a file it looks at a small window
// near the end of the next split, and leaves the reading to the split's worker.
// Where that finds no cut, and in a stream, it reads the split itself (gather.go).
type splitter struct {
	reader *Reader
	from   *opened
	// wholeLines says that it cuts at line ends only, and never drops a token.
	wholeLines bool
	mapping    *source.Mapping
	size       int64 // of a split that is left unread
	isScout    bool  // it reads every split itself, and reports nothing

	offset, end int64 // the end is that of a seekable source
	carry       []byte
	// endsLine says that the last byte was a line end, and endsLF that it was LF.
	endsLine, endsLF bool

	in         io.Reader // what follows rest
	err        error     // that has ended in
	rest       []byte    // read, and not yet in a split
	restLease  *memory.Lease
	inLongLine bool
	isReplay   bool          // in ends at a position, and not at the end of the source
	passed     digest.Digest // what has been read past since the last split
}

// A split is the bytes of one batch, or of one frame.
type split struct {
	offset, size int64
	text         []byte // in the present worker's buffer, or mapped
	isUnread     bool
	isLast       bool
	mayBeTorn    bool // it is a last line without an end
	carry        []byte
	parse        format.Parser

	// digest is that of a split that has been read, with what was dropped before it.
	digest       digest.Digest
	digestOffset int64
}

const (
	// firstWindow nearly always holds a cut; each further one is larger, up to maxWindow.
	firstWindow = 512
	maxWindow   = 128 << 10
)

func (r *Reader) newSplitter(from *opened, offset, end int64) splitter {
	s := splitter{reader: r, from: from, size: int64(r.readSplit), offset: offset, end: end}
	// A line that cannot be decoded is dropped whole.
	s.wholeLines = from.layout != nil || !from.Encoding.IsUTF8() && r.Set.Options.SkipBad
	return s
}

func (s *splitter) close() { s.restLease.Release() }

func (s *splitter) framer() format.Framer {
	if s.from.layout == nil {
		return nil
	}
	return s.from.layout.Framer
}

func (s *splitter) carries() bool { return s.from.layout == nil && s.reader.Cutting.Carries }

func (s *splitter) cutsAtLines() bool {
	return s.wholeLines || s.reader.Cutting.PinLines && !s.inLongLine
}

// cut returns the last cut in text, or zero.
func (s *splitter) cut(text []byte) int {
	cutting := &s.reader.Cutting
	if s.cutsAtLines() && (s.from.layout != nil || !cutting.SpansLines) {
		return record.CutLines(text)
	}
	n := cutting.Cut(text)
	for s.cutsAtLines() && n > 0 && text[n-1] != '\n' {
		n = min(cutting.Cut(text[:n]), n-1)
	}
	return n
}

func (s *splitter) mapIfLarge() {
	if r := s.reader; r.Map && s.from.Seekable && s.from.layout == nil && s.end-s.offset >= source.LargeFile {
		if s.mapping = s.from.File.Map(); s.mapping != nil {
			s.size = int64(r.mapSplit)
		}
	}
}

// next returns the next split. It must be handed to the present worker, whose buffer it may lie in.
func (s *splitter) next(t *schedule.Task) (next split, err error) {
	w := &s.reader.workers[t.Worker()]
	if s.from.Seekable && s.framer() == nil && !s.isScout && !s.inLongLine && (s.mapping != nil || !s.carries()) {
		next = s.skipToCut(w)
	}
	if !next.isUnread {
		if next, err = s.gather(t); err != nil {
			s.reader.workers[t.Worker()].buffer.Release()
			return split{}, err
		}
	}
	if s.from.layout != nil && s.framer() == nil {
		next.parse = s.from.layout.Lines
	}
	if next.carry = s.carry; s.carries() && !s.isScout && next.size > 0 && (!next.isLast || s.reader.Digests) {
		s.carry, err = s.reader.Cutting.Carry(s.carry, next.text)
	}
	return next, source.Fatal(s.from.Name, next.offset, err)
}

// skipToCut returns a split that is not read yet, if there is a cut near its end.
func (s *splitter) skipToCut(w *worker) split {
	target := s.offset + s.size
	if aligned := (target + s.size/8) / s.size * s.size; s.size >= maxWindow && aligned <= target+maxWindow {
		target = aligned // ends on a grid keep splits from sharing huge pages and blocks of the disk
	}
	for n := int64(firstWindow); target < s.end && n <= maxWindow; n *= 4 {
		from := max(s.offset, target-n)
		window := s.window(w, from, target)
		if cut := s.cut(window); cut > 0 {
			next := split{offset: s.offset, size: from + int64(cut) - s.offset, isUnread: true}
			if s.mapping != nil {
				next.text = s.mapping.Use(s.offset, s.offset+next.size)
			}
			s.noteEnd(window[:cut])
			s.from.File.Advance(next.size)
			s.offset, s.in, s.rest = s.offset+next.size, nil, s.rest[:0]
			return next
		} else if s.mapping != nil {
			s.mapping.Use(from, target)
			s.mapping.Drop(from, target)
		}
		if from == s.offset {
			break
		}
	}
	return split{}
}

// window returns a few bytes of a seekable source, or none: gather meets the error too, and reports it.
func (s *splitter) window(w *worker, from, to int64) []byte {
	if s.mapping != nil {
		return s.mapping.Peek(from, to) // unlike a read, that keeps the system reading ahead in huge pages
	}
	window, _ := s.fetch(w, split{offset: from, size: to - from})
	return window
}

func (s *splitter) noteEnd(text []byte) {
	if len(text) > 0 {
		s.endsLine, s.endsLF = record.EndsLine(text), text[len(text)-1] == '\n'
	}
}

// fetch returns the bytes of a split that was left unread. They must be given to drop.
func (s *splitter) fetch(w *worker, unread split) ([]byte, error) {
	if unread.text != nil {
		return unread.text, nil // faults map many pages each, and measure faster than populating
	}
	text, err := w.buffer.Grow(nil, int(unread.size))
	if err != nil {
		return nil, err
	}
	if n, err := s.from.File.ReadAt(text[:unread.size], unread.offset); int64(n) < unread.size {
		return nil, err
	}
	return text[:unread.size], nil
}

func (s *splitter) drop(unread split) {
	if s.mapping != nil {
		s.mapping.Drop(unread.offset, unread.offset+unread.size)
	}
}

// open returns the bytes from the offset on.
func (s *splitter) open() io.Reader {
	from := s.from
	switch {
	case !from.Seekable:
		return from
	case s.offset == from.Start && s.end-s.offset <= int64(from.Buffered()):
		return bytes.NewReader(from.Head()[:s.end-s.offset])
	}
	return io.NewSectionReader(from.File, s.offset, s.end-s.offset)
}

// seek passes over what an earlier run has counted.
func (s *splitter) seek(t *schedule.Task, offset int64) (err error) {
	if s.from.Seekable && s.framer() == nil || offset == s.offset {
		s.from.File.Advance(offset - s.offset)
		s.offset = offset
		return nil
	}
	in := s.open()
	counted := &io.LimitedReader{R: in, N: offset - s.offset}
	if s.framer() == nil {
		err = source.Damaged(s.from.Name, input.NoOffset, source.Drain(t, counted, nil))
	} else { // it must see every frame
		s.in, s.isReplay = counted, true
		for last := false; !last && err == nil; {
			var frame split
			frame, err = s.gather(t)
			s.reader.workers[t.Worker()].buffer.Release()
			last, err = frame.isLast, cmp.Or(err, t.Yield())
		}
	}
	s.offset, s.in, s.err, s.isReplay = offset, in, nil, false
	if err == nil && counted.N > 0 {
		return source.Fatal(s.from.Name, input.NoOffset, input.ErrChanged)
	}
	return err
}

// scan shows visit the splits between two cuts of a seekable source, without handing them out.
func (s *splitter) scan(t *schedule.Task, from, to int64, visit func(*worker, split) error) error {
	scout := s.reader.newSplitter(s.from, from, to)
	scout.isScout = true
	defer scout.close()
	for {
		next, err := scout.next(t)
		if err != nil {
			return err
		}
		w := &s.reader.workers[t.Worker()]
		err = visit(w, next)
		w.buffer.Release()
		if err = cmp.Or(err, t.Yield()); err != nil || next.isLast {
			return err
		}
	}
}
