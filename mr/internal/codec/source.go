package codec

import (
	"errors"
	"io"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// sourceSize is the usual size of a source's buffer.
const sourceSize = 128 << 10

// source is buffered input that decoders read in place. Its lease pays for the
// buffer and for the decoder.
type source struct {
	r      io.Reader
	buffer *spare.Buffer
	unread []byte // a part of buffer
	offset int64  // of unread[0] in the stream
	err    error  // what r said after unread
	// overrun is set once a library has asked for more than there is.
	overrun bool

	budget      *memory.Budget
	lease       *memory.Lease // nil if the caller has paid for everything, as that of Decode has
	decoderSize int
}

// reserve makes the lease cover a decoder of n bytes.
func (s *source) reserve(n int, what string) error {
	s.decoderSize = n
	return s.cover(len(s.buffer.Bytes), what)
}

func (s *source) cover(bufferSize int, what string) error {
	if s.lease == nil {
		return nil
	}
	err := s.lease.Resize(max(s.lease.Size(), int64(bufferSize+s.decoderSize)))
	if refusal, ok := errors.AsType[*memory.TooLargeError](err); ok {
		refusal.What = what
	}
	return err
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
		s.unread = append(s.buffer.Bytes[:0], s.unread...)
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

// peekFar is peek for any n. It enlarges the buffer, with room to spare so that
// unread bytes are seldom moved. If optional, it leaves a busy budget alone.
func (s *source) peekFar(n int, optional bool) ([]byte, error) {
	if len(s.peek(min(n, sourceSize))) >= n || s.err != nil {
		return s.unread, nil
	}
	if old := s.buffer; n > len(old.Bytes)/4*3 {
		size := spare.Round(n / 2 * 3)
		if optional && s.budget.Busy(int64(size-len(old.Bytes))) {
			return s.unread, nil
		}
		if err := s.cover(size, "a compressed block and its decoder"); err != nil {
			return s.unread, err
		}
		s.buffer = spare.NewBuffer(size, s.budget)
		s.unread = append(s.buffer.Bytes[:0], s.unread...)
		old.Release()
	}
	return s.peek(n), nil
}

// advance consumes n bytes that peek has returned.
func (s *source) advance(n int) {
	s.unread = s.unread[n:]
	s.offset += int64(n)
}

// rewind gives back the last n bytes of the last Read.
func (s *source) rewind(n int) {
	if n > 0 {
		start := cap(s.buffer.Bytes) - cap(s.unread)
		s.unread = s.buffer.Bytes[start-n : start+len(s.unread)]
		s.offset -= int64(n)
	}
}

// short returns the error for input that ended where more was due.
func (s *source) short() error {
	if s.err == io.EOF {
		return errTruncated
	}
	return s.err
}

// take consumes exactly n bytes.
func (s *source) take(n int) ([]byte, error) {
	data, err := s.peekFar(n, false)
	switch {
	case err != nil:
		return nil, err
	case len(data) < n:
		return nil, s.short()
	}
	s.advance(n)
	return data[:n], nil
}

// takeSome consumes 1 to n bytes. How many does not depend on what is buffered,
// so neither does the place where a library meets damage.
func (s *source) takeSome(n int) ([]byte, error) {
	n = min(n, sourceSize/8)
	return s.take(max(1, min(n, len(s.peek(n)))))
}

// skip consumes n bytes without holding them.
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

// Read feeds a library, whose errors must then go through explain.
func (s *source) Read(p []byte) (int, error) {
	if len(s.peek(1)) == 0 {
		s.overrun = true
		return 0, s.err
	}
	n := copy(p, s.unread)
	s.advance(n)
	return n, nil
}

// ReadByte is for the LZMA library, which reads no other way.
func (s *source) ReadByte() (byte, error) {
	if s.overrun = len(s.peek(1)) == 0; s.overrun {
		return 0, s.err
	}
	b := s.unread[0]
	s.advance(1)
	return b, nil
}

// explain tells a cut or a failure to read from a library's verdict on the data.
func (s *source) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case s.overrun:
		return s.short()
	case err == io.EOF:
		return io.EOF
	}
	return libraryDamage(err)
}
