package split

import (
	"bufio"
	"errors"
	"io"
	"sync"
)

const (
	// headSize is how much of some content decides its kind and its shard.
	headSize = 4 << 10
	// feedSize is small, since large reads go straight to the reader's own buffer.
	feedSize = 16 << 10
)

// A feed is a stream whose start can be looked at, and whose error is final.
type feed struct {
	*bufio.Reader
	source final
}

var feeds = sync.Pool{New: func() any { return &feed{Reader: bufio.NewReaderSize(nil, feedSize)} }}

func newFeed(source io.Reader) *feed {
	f := feeds.Get().(*feed)
	f.source = final{Reader: source}
	f.Reset(&f.source)
	return f
}

// head returns the next headSize bytes, or all that there are.
func (f *feed) head() []byte {
	head, _ := f.Peek(headSize) // the error comes again after these bytes
	return head
}

// failure is the error that the source has ended with, if it was not a clean end.
func (f *feed) failure() error {
	if f.source.err == io.EOF {
		return nil
	}
	return f.source.err
}

func (f *feed) close() {
	f.source = final{}
	feeds.Put(f)
}

// final repeats the first error of its reader for ever.
type final struct {
	io.Reader
	err error
}

func (f *final) Read(p []byte) (n int, err error) {
	if f.err != nil {
		return 0, f.err
	}
	if n, f.err = f.Reader.Read(p); f.err != nil && f.err != io.EOF {
		if _, ok := errors.AsType[*readFailure](f.err); !ok {
			f.err = &readFailure{error: unexpected(f.err)}
		}
	}
	return n, f.err
}

// A readFailure is the end of a broken stream. No decoder above mistakes it for
// a clean end, and it is reported once however many layers run into it.
type readFailure struct {
	error
	reported bool
}

func (f *readFailure) Unwrap() error { return f.error }

// fill appends to buf until it has n bytes or r ends. Unlike io.ReadFull, it
// returns r's own error, so that io.EOF alone means a clean end.
func fill(r io.Reader, buf []byte, n int) (_ []byte, err error) {
	for len(buf) < n && err == nil {
		var got int
		got, err = r.Read(buf[len(buf):n])
		buf = buf[:len(buf)+got]
	}
	return buf, err
}
