package split

import (
	"fmt"
	"io"
	"os"
)

// indexed is a zip or Parquet file, whose pieces are read side by side.
type indexed struct {
	hold
	origin
	kind kind
	turn int // the shard of the first piece, or nowhere if all are this shard's
	data io.ReaderAt
	size int64

	copy    *os.File // holds data that came as a stream
	charged int64    // for the index
}

// open reads the index, and returns the cursor that deals out the pieces.
func (x *indexed) open(t *task) (c cursor, err error) {
	x.init(x, x.within)
	x.within = &x.hold
	if x.kind == zipKind {
		c, err = openZip(x, t)
	} else {
		c, err = openParquet(x)
	}
	if err != nil {
		_ = x.release() // the task still holds what lies above
	}
	return c, err
}

// owns reports whether the ith piece is this shard's.
func (x *indexed) owns(i int) bool { return x.turn == nowhere || x.file.reader.ownsTurn(x.turn+i) }

// ReadAt counts the bytes of a file that is not read in order.
func (x *indexed) ReadAt(p []byte, offset int64) (int, error) {
	n, err := x.data.ReadAt(p, offset)
	if x.copy == nil {
		x.file.count(min(int64(n), x.size-x.file.read.Load()))
	}
	if err == io.EOF && offset+int64(n) < x.size {
		err = errShrank
	}
	return n, err
}

func (x *indexed) free() error {
	x.file.reader.config.Budget.Leave(x.charged)
	if x.copy != nil {
		discard(x.copy)
	}
	return nil
}

const spoolPattern = ".wordcount-copy-*"

// A spool is the cursor that copies a stream to a temporary file, because its index comes last.
type spool struct {
	target *indexed
	in     *feed
}

func newSpool(x *indexed, in *feed) (_ cursor, err error) {
	if x.copy, err = createUnnamed(x.file.reader.config.TempDir); err != nil {
		return nil, spoolError(x, err)
	}
	x.data = x.copy
	return &spool{x, in}, nil
}

func (s *spool) step(w *Worker) (bool, error) {
	x := s.target
	chunk, readErr := fill(s.in, w.buffer.empty(), readSplit)
	if _, err := x.copy.Write(chunk); err != nil {
		return false, spoolError(x, err)
	}
	if x.size += int64(len(chunk)); readErr == nil {
		return false, nil
	}
	if readErr != io.EOF {
		return false, damaged(x.name, x.size, readErr)
	}
	s.target = nil // from here on its hold closes the copy
	w.task.mustFit = true
	next, err := x.open(w.task)
	w.task.mustFit = false
	if err == nil {
		w.task.replace(next)
	}
	return false, err
}

func (s *spool) close() error {
	if s.target != nil {
		discard(s.target.copy)
	}
	return nil
}

func spoolError(x *indexed, err error) error {
	return located(x.name, nowhere, fmt.Errorf("a zip or Parquet file in a stream needs a temporary copy: %w (see --temp-dir)", err))
}
