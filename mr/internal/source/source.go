// Package source says which inputs there are, and opens them: files, walks of
// directories, lists of paths, pipes and the output of commands.
//
// A [File] is one such input. Its content is a [Source], and so is whatever a
// later step finds inside it, so that layers nest.
package source

import (
	"bufio"
	"errors"
	"io"
	"sync"
	"time"

	"example.com/wordcount/mr/internal/charset"
	"example.com/wordcount/mr/internal/format"
)

// Origin says where some content lies.
type Origin struct {
	File *File
	// Name is for the user: "a.tar:dir/b.txt".
	Name string
	// Part tells it from all else in the file: "/N" for the member at each level.
	Part string
	// Path is where it would lie if all were unpacked, from the file's folder.
	Path     string
	Modified time.Time
	// Depth is the number of layers around it.
	Depth int
}

// IsNamed reports whether the job named this content, instead of finding it in a directory or archive.
func (o *Origin) IsNamed() bool { return o.File.Root == "" && o.Part == "" }

// A Source is a stream whose start can be looked at, and whose first error is final.
type Source struct {
	Origin
	*bufio.Reader
	// Seekable says that the source is the bytes of its File, which can be read at any offset.
	Seekable bool
	// Encoding is what the text has been decoded from, and Start how many bytes of
	// the source, a byte order mark, came before it.
	Encoding charset.Charset
	Start    int64
	// StoredAs is, for a command's output, the name of its file with any suffix of compression.
	StoredAs string

	in   final
	turn int // the shard that its first bytes pick
}

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, format.HeadSize) }}

// New returns the source of r. It must be closed.
func New(o Origin, r io.Reader) *Source {
	s := &Source{Origin: o, Reader: buffers.Get().(*bufio.Reader), in: final{Reader: r, name: o.Name}}
	s.Reset(&s.in)
	return s
}

// Again returns a seekable source anew, from its start. It must be closed.
func (s *Source) Again() *Source {
	again := New(s.Origin, io.NewSectionReader(s.File, 0, s.File.Stamp.Size))
	again.turn = s.turn
	return again
}

// Head returns the next format.HeadSize bytes, or all that there are.
func (s *Source) Head() []byte {
	head, _ := s.Peek(format.HeadSize) // the error comes again after these bytes
	return head
}

// SkipMark passes over a byte order mark of n bytes.
func (s *Source) SkipMark(n int) {
	_, _ = s.Discard(n) // those bytes are in the buffer
	s.Start = int64(n)
}

// Failure is the error that the source has ended with, if it was not a clean end.
func (s *Source) Failure() error {
	if s.in.err == io.EOF {
		return nil
	}
	return s.in.err
}

// Break ends the source with cause, and returns the error that its readers get from now on.
func (s *Source) Break(cause error) error {
	s.in.err = &readFailure{cause, s.Name}
	return s.in.err
}

// Close gives back the buffer.
func (s *Source) Close() {
	s.Reset(nil)
	buffers.Put(s.Reader)
	s.Reader = nil
}

// final repeats the first error of its reader for ever.
type final struct {
	io.Reader
	name string
	err  error
}

func (f *final) Read(p []byte) (n int, err error) {
	if f.err != nil {
		return 0, f.err
	}
	if n, f.err = f.Reader.Read(p); f.err != nil && f.err != io.EOF {
		if _, ok := errors.AsType[*readFailure](f.err); !ok {
			f.err = &readFailure{Unexpected(f.err), f.name}
		}
	}
	return n, f.err
}

// Fill appends to buf until it has n bytes or r ends. Unlike io.ReadFull, it
// returns r's own error, so that io.EOF alone means a clean end.
func Fill(r io.Reader, buf []byte, n int) (_ []byte, err error) {
	for len(buf) < n && err == nil {
		var got int
		got, err = r.Read(buf[len(buf):n])
		buf = buf[:len(buf)+got]
	}
	return buf, err
}

// A Pacer is the task that reads a source. Its Yield lets a checkpoint or a failure take effect.
type Pacer interface{ Yield() error }

// Drain passes the rest of r to visit, which may be nil, until that returns an
// error. It is for reading that gives workers nothing to count. A clean end is nil.
func Drain(t Pacer, r io.Reader, visit func([]byte) error) error {
	const chunksPerYield = 16
	in := buffers.Get().(*bufio.Reader)
	defer buffers.Put(in)
	in.Reset(r)
	defer in.Reset(nil)
	for chunks := 1; ; chunks++ {
		chunk, err := in.Peek(in.Size())
		if visit != nil && len(chunk) > 0 {
			if err := visit(chunk); err != nil {
				return err
			}
		}
		_, _ = in.Discard(len(chunk)) // those bytes are in the buffer
		if err == nil && chunks%chunksPerYield == 0 {
			err = t.Yield()
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}
