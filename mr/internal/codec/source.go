package codec

import (
	"io"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// sourceSize is how far a decoder may look ahead.
const sourceSize = 128 << 10

// source is buffered input that decoders read in place.
type source struct {
	r      io.Reader
	buffer *spare.Buffer
	unread []byte // a part of buffer
	offset int64  // of unread[0] in the stream
	err    error  // what r said after unread
}

func newSource(r io.Reader, b *memory.Budget) *source {
	return &source{r: r, buffer: spare.NewBuffer(sourceSize, b)}
}

// peek returns all that is buffered: at least n bytes, unless the input ends
// first. They are valid until the next peek. n must fit the buffer.
func (s *source) peek(n int) []byte {
	if len(s.unread) < n && s.err == nil {
		s.fill(n)
	}
	return s.unread
}

func (s *source) fill(n int) {
	if cap(s.unread) < n || len(s.unread) < sourceSize/8 {
		s.moveTo(s.buffer)
	}
	for idle := 0; len(s.unread) < n && s.err == nil; {
		var got int
		got, s.err = s.r.Read(s.unread[len(s.unread):cap(s.unread)])
		s.unread = s.unread[:len(s.unread)+got]
		if got > 0 {
			idle = 0
		} else if idle++; idle == 100 && s.err == nil {
			s.err = io.ErrNoProgress
		}
	}
}

// moveTo puts the unread bytes at the start of buffer, and goes on there.
func (s *source) moveTo(buffer *spare.Buffer) {
	s.buffer, s.unread = buffer, append(buffer.Bytes[:0], s.unread...)
}

// advance consumes n bytes that peek has returned.
func (s *source) advance(n int) {
	s.unread = s.unread[n:]
	s.offset += int64(n)
}

// short returns the error for input that ended where more was due.
func (s *source) short() error {
	if s.err == io.EOF {
		return errTruncated
	}
	return s.err
}

// take consumes exactly n bytes, which must fit the buffer.
func (s *source) take(n int) ([]byte, error) {
	data := s.peek(n)
	if len(data) < n {
		return nil, s.short()
	}
	s.advance(n)
	return data[:n], nil
}

// takeSome consumes 1 to n bytes.
func (s *source) takeSome(n int) ([]byte, error) {
	return s.take(max(1, min(n, len(s.peek(1)))))
}

// skip consumes n bytes, which may be any number.
func (s *source) skip(n int) error {
	for n > 0 {
		data, err := s.takeSome(n)
		if err != nil {
			return err
		}
		n -= len(data)
	}
	return nil
}

// Read lets one source go on where another stopped.
func (s *source) Read(p []byte) (int, error) {
	n := copy(p, s.peek(1))
	if s.advance(n); len(s.unread) > 0 {
		return n, nil
	}
	return n, s.err
}

func (s *source) release() {
	s.buffer.Release()
	*s = source{}
}
