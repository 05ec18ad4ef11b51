package codec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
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

// libraryDamage drops the name with which a library starts its errors.
func libraryDamage(err error) error {
	name, cause, ok := strings.Cut(err.Error(), ": ")
	if !ok || strings.Contains(name, " ") {
		return damage(err.Error())
	}
	return damage(cause)
}

// corruptError is damage other than an early end, with its place.
type corruptError struct{ error }

// IsCorrupt reports whether err says that the data failed a check or cannot be
// decoded, as opposed to ending early or failing to be read.
func IsCorrupt(err error) bool {
	_, ok := errors.AsType[corruptError](err)
	return ok
}

// A decoder reads one format, a unit at a time. A unit is a frame, or in xz and
// bzip2 a frame's header, one of its blocks or its trailer.
type decoder interface {
	// begin starts on the unit that is next in src, and returns its content, or
	// nil if it has none. That gives io.EOF once the unit is consumed and checked.
	begin(src *source) (io.Reader, error)
	// inFrame reports whether the frame goes on after the last unit.
	inFrame() bool
	release()
}

// wholeFrames is part of each decoder whose units are frames.
type wholeFrames struct{}

func (wholeFrames) inFrame() bool { return false }

type reader struct {
	src     source
	ahead   readAhead
	format  Format
	decoder decoder   // of format; nil before the first frame
	unit    io.Reader // nil between units
	err     error
}

// NewReader returns the decoded content of all frames of r, which it buffers
// itself. Only a clean end gives io.EOF. Errors of r and of the budget are
// passed on as they are. r is read only during calls of Read.
func NewReader(f Format, r io.Reader, o Options) (io.ReadCloser, error) {
	if f == None {
		return io.NopCloser(r), nil
	}
	src := source{r: r, budget: o.Budget, lease: o.Lease}
	if err := src.cover(sourceSize, "a decoder"); err != nil {
		return nil, err
	}
	src.buffer = spare.NewBuffer(sourceSize, o.Budget)
	return &reader{src: src, format: f, ahead: readAhead{cores: o.Parallel}}, nil
}

func (r *reader) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && r.err == nil {
		if r.unit != nil {
			if n, err = r.unit.Read(p); err == io.EOF {
				r.unit, err = nil, nil
			}
		} else if n = r.ahead.read(p, r.decoder, &r.src); n == 0 {
			err = r.nextUnit()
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

func (r *reader) nextUnit() (err error) {
	if r.decoder == nil || !r.decoder.inFrame() {
		format, err := r.findFrame()
		if err != nil {
			return err
		}
		if r.decoder == nil || format != r.format {
			r.releaseDecoder()
			r.format, r.decoder = format, newDecoder(format)
		}
	}
	r.unit, err = r.decoder.begin(&r.src)
	return err
}

// findFrame skips what may lie between frames.
func (r *reader) findFrame() (Format, error) {
	if !r.format.hasSignature() {
		switch {
		case r.decoder == nil:
		case r.format == Deflate: // the zip archive says where it ends
			return None, io.EOF
		case len(r.src.peek(1)) == 0:
			return None, r.src.err
		}
		return r.format, nil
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

func (r *reader) describe(err error) error {
	cause, ok := errors.AsType[damage](err)
	if !ok {
		return err
	}
	var hint string
	if !r.format.hasSignature() && r.format != Deflate && r.src.offset <= sourceSize {
		hint = "; if it is in another format, change its name"
	}
	if cause == errTruncated {
		return fmt.Errorf("%v data is truncated after %d bytes%s", r.format, r.src.offset+int64(len(r.src.unread)), hint)
	}
	return corruptError{fmt.Errorf("%v data cannot be decoded near byte %d: %s%s", r.format, r.src.offset, string(cause), hint)}
}

func (r *reader) releaseDecoder() {
	if r.decoder != nil {
		r.decoder.release()
		r.decoder, r.unit = nil, nil
	}
}

// Close waits for the reader's goroutines and gives back its memory.
func (r *reader) Close() error {
	r.ahead.drop()
	r.releaseDecoder()
	r.src.buffer.Release()
	r.src, r.err = source{}, fs.ErrClosed
	return nil
}
