package codec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"example.com/wordcount/mr/internal/memory"
)

// Options says what a reader may use.
type Options struct {
	// Budget is charged for all that the reader needs to decode ahead.
	Budget *memory.Budget
	// Lease is what the caller has reserved for [Memory], and releases after
	// Close. The reader resizes it as frames need, and never waits.
	Lease *memory.Lease
	// Parallel returns how many cores the stream may use now. Nil means one.
	Parallel func() int
}

// damage is a fault in the data, as opposed to a failure to read it.
type damage string

func (d damage) Error() string { return string(d) }

const (
	errTruncated  damage = "unexpected end"
	errChecksum   damage = "wrong checksum"
	errSize       damage = "wrong size"
	errHeader     damage = "invalid header"
	errTrailing   damage = "what follows the last frame is not compressed data"
	errBlock      damage = "invalid block"
	errDictionary damage = "it needs the dictionary that it was compressed with"
)

// garbageStep is the most that is decoded at once by a library that allocates as
// it goes. Its garbage is reported to package spare after each step, and that of
// one step is charged to the decoder.
const garbageStep = 64 << 10

// A decoder reads the frames of one format, one at a time.
type decoder interface {
	// begin starts on the frame that is next in src.
	begin(src *source, c *charge) error
	// Read gives io.EOF once the frame has been consumed and checked.
	io.Reader
	release()
}

// charge is what a reader holds of the budget for its decoder.
type charge struct {
	budget *memory.Budget
	lease  *memory.Lease // nil if the caller has paid for everything
}

// raise makes sure that n bytes are charged, besides the source's buffer.
func (c *charge) raise(n int, what string) error {
	if c.lease == nil {
		return nil
	}
	err := c.lease.Resize(max(c.lease.Size(), int64(sourceSize+n)))
	if refusal, ok := errors.AsType[*memory.TooLargeError](err); ok {
		refusal.What = what
	}
	return err
}

// corruptError is damage other than an early end, with its place.
type corruptError struct{ error }

// IsCorrupt reports whether err says that the data failed a check or cannot be
// decoded, as opposed to ending early or failing to be read.
func IsCorrupt(err error) bool {
	_, ok := errors.AsType[corruptError](err)
	return ok
}

type reader struct {
	src     *source
	charge  charge
	pieces  pieces
	format  Format
	decoder decoder // of format; nil before the first frame
	inFrame bool
	err     error
}

// NewReader returns the decoded content of all frames of r, which it buffers
// itself. Only a clean end gives io.EOF. Errors of r and of the budget are
// passed on as they are. r is read only during calls of Read.
func NewReader(f Format, r io.Reader, o Options) (io.ReadCloser, error) {
	if f == None {
		return io.NopCloser(r), nil
	}
	c := charge{budget: o.Budget, lease: o.Lease}
	if err := c.raise(0, "a decoder"); err != nil {
		return nil, err
	}
	return &reader{src: newSource(r, o.Budget), charge: c, format: f, pieces: pieces{budget: o.Budget, cores: o.Parallel}}, nil
}

func (r *reader) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && r.err == nil {
		if r.inFrame {
			if n, err = r.decoder.Read(p); err == io.EOF {
				r.inFrame, err = false, nil
			}
		} else if n = r.readAhead(p); n == 0 {
			err = r.nextFrame()
		}
		if err != nil {
			r.err = r.describe(err)
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, r.err
}

// readAhead reads from frames that other cores decode. It leaves out the first
// frame, so that a file of only one pays nothing for the search for its end.
func (r *reader) readAhead(p []byte) int {
	if r.decoder == nil {
		return 0
	}
	n, failed := r.pieces.read(p, r.format, r.src)
	if failed {
		r.src = r.pieces.replay(r.src)
	}
	return n
}

func (r *reader) nextFrame() error {
	format, err := r.findFrame()
	if err != nil {
		return err
	}
	if r.decoder == nil || format != r.format {
		r.releaseDecoder()
		r.format, r.decoder = format, newDecoder(format)
	}
	r.inFrame = true
	return r.decoder.begin(r.src, &r.charge)
}

// findFrame skips what may lie between frames.
func (r *reader) findFrame() (Format, error) {
	if r.format == Deflate {
		if r.decoder != nil {
			return None, io.EOF
		}
		return Deflate, nil
	}
	for {
		head := r.src.peek(magicLen)
		if format := frameFormat(head); format != None {
			return format, nil
		}
		n := skippableLen(head)
		if n == 0 {
			for n < len(head) && head[n] == 0 {
				n++
			}
		}
		switch {
		case n > 0:
			if err := r.src.skip(n); err != nil {
				return None, err
			}
		case len(head) == 0 && r.src.offset > 0:
			return None, r.src.err
		case len(head) < magicLen && r.src.err != io.EOF, len(head) == 0:
			return None, r.src.short()
		default:
			return None, errTrailing
		}
	}
}

func newDecoder(f Format) decoder {
	switch f {
	case Zstd:
		return new(zstdDecoder)
	case Bzip2:
		return new(bzip2Decoder)
	case XZ:
		return new(xzDecoder)
	case LZ4:
		return new(lz4Decoder)
	case Deflate:
		return &gzipDecoder{raw: true}
	}
	return new(gzipDecoder)
}

func (r *reader) describe(err error) error {
	cause, ok := errors.AsType[damage](err)
	switch {
	case !ok:
		return err
	case cause == errTruncated:
		return fmt.Errorf("%v data is truncated after %d bytes", r.format, r.src.offset+int64(len(r.src.unread)))
	}
	return corruptError{fmt.Errorf("%v data cannot be decoded near byte %d: %s", r.format, r.src.offset, string(cause))}
}

func (r *reader) releaseDecoder() {
	if r.decoder != nil {
		r.decoder.release()
		r.decoder = nil
	}
}

// Close waits for the reader's goroutines and gives back its memory.
func (r *reader) Close() error {
	if r.src != nil {
		r.pieces.close()
		r.releaseDecoder()
		r.src.release()
		r.src, r.err = nil, fs.ErrClosed
	}
	return nil
}
