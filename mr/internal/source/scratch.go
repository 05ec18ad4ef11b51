package source

import (
	"fmt"
	"io"
	"os"

	"example.com/wordcount/mr/input"
)

// A Scratch is a temporary file. Where the system allows, it has no name, so that
// even a killed process does not leave it behind.
type Scratch struct {
	*os.File
	isNamed bool
}

// A scratchError is a failure of the disk that takes the copies, and not of the input.
type scratchError struct{ error }

func (e scratchError) Error() string {
	return fmt.Sprintf("it needs a temporary copy: %v (see Job.TempDir)", e.error)
}

func (e scratchError) Unwrap() error { return e.error }

// NewScratch returns an empty file where spills go. It must be closed.
func (s *Set) NewScratch() (*Scratch, error) {
	f, err := os.CreateTemp(s.TempDir(), ".wordcount-copy-*")
	if err != nil {
		return nil, scratchError{err}
	}
	return &Scratch{f, os.Remove(f.Name()) != nil}, nil
}

func (s *Scratch) Write(p []byte) (int, error) {
	n, err := s.File.Write(p)
	if err != nil {
		return n, scratchError{err}
	}
	return n, nil
}

// Close removes the file.
func (s *Scratch) Close() error {
	err := s.File.Close()
	if s.isNamed {
		return os.Remove(s.Name())
	}
	return err
}

// Random gives access to all of a source that has not been read yet, until done
// is called. One that is not seekable is copied to disk.
func (s *Source) Random(t Pacer) (data *io.SectionReader, done func(), err error) {
	if s.Seekable {
		return io.NewSectionReader(meteredAt{s.File}, 0, s.File.Stamp.Size), func() {}, nil
	}
	file, err := s.File.Set.NewScratch()
	if err != nil {
		return nil, nil, Fatal(s.Name, input.NoOffset, err)
	}
	var size int64
	done = func() { _ = file.Close() } // all that was written has been read back
	err = Drain(t, s, func(chunk []byte) error {
		n, err := file.Write(chunk)
		size += int64(n)
		return err
	})
	if err != nil {
		done()
		return nil, nil, Damaged(s.Name, size, err)
	}
	return io.NewSectionReader(file, 0, size), done, nil
}

type meteredAt struct{ *File }

func (m meteredAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.File.ReadAt(p, offset)
	m.Advance(int64(n))
	return n, err
}
