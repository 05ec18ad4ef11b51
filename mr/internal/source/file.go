package source

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/pump"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/walk"
)

const (
	// LargeFile is the size from which a file is worth mapping, and advice to the system.
	LargeFile = 8 << 20
	// maxOpen is more files than any number of workers keeps open.
	maxOpen = 1 << 14
)

// A File is one input: a regular file, a stream, or an address that Input.Pre fetches.
type File struct {
	Set  *Set
	Name string
	// Root is the resolved directory whose walk found the file; empty if it was named.
	Root string
	// Tee, if set, sees the bytes of a stream as they are read.
	Tee io.Writer

	// Open sets these for a regular file.
	Handle *os.File
	Stamp  Stamp

	entry    walk.Entry
	stream   *pump.Stream
	borrowed bool // Handle is the caller's
	isSized  bool // the size is true, which in /proc and /sys it is not
	read     atomic.Int64

	mu        sync.Mutex
	damage    map[string]bool
	condemned map[layer]error
}

// IsStream reports whether the file can be read only once.
func (f *File) IsStream() bool { return f.stream != nil }

// IsRemote reports whether the file is an address, and no path.
func (f *File) IsRemote() bool { return f.Root == "" && !f.IsStream() && f.Set.isRemote(f.Name) }

func isAddress(path string) bool { return strings.Contains(path, "://") }

// Resolve returns the file's absolute path without symbolic links, or its address.
func (f *File) Resolve() (string, error) {
	switch {
	case f.Root != "":
		return f.entry.Resolved(), nil
	case f.IsRemote():
		return f.Name, nil
	}
	path, err := walk.Resolve(f.Name)
	return path, Damaged(f.Name, input.NoOffset, err)
}

// Again returns the file, not yet opened, for another visit.
func (f *File) Again() *File { return &File{Set: f.Set, Name: f.Name, Root: f.Root, entry: f.entry} }

// Open opens a regular file, so that every Read sees the same one. It may be called again.
func (f *File) Open() (err error) {
	if f.IsStream() || f.IsRemote() || f.Stamp != (Stamp{}) {
		return nil
	}
	if f.Handle == nil {
		if f.Handle, err = openPath(f.Name); err != nil {
			return Damaged(f.Name, input.NoOffset, err)
		}
	}
	if f.Stamp, err = stampOfOpen(f.Handle); f.Stamp.Size >= LargeFile {
		adviseSequential(f.Handle)
	}
	return Damaged(f.Name, input.NoOffset, err)
}

// Read shows visit the content from its start.
func (f *File) Read(t *schedule.Task, visit func(*Source) error) error {
	if err := f.Open(); err != nil {
		return err
	}
	o := Origin{File: f, Name: f.Name, Path: filepath.Base(f.Name), Modified: f.Stamp.ModTime()}
	var raw io.Reader
	switch {
	case f.IsStream():
		p := f.stream.Start(t.Context())
		defer p.Close()
		raw = metered{f, p}
	case f.Handle != nil:
		raw = metered{f, io.NewSectionReader(f.Handle, 0, math.MaxInt64)}
	}
	if f.Set.Options.Pre != "" {
		return f.preprocess(t, o, raw, visit)
	}
	s := New(o, raw)
	defer s.Close()
	f.isSized = f.Handle != nil && int64(len(s.Head())) == min(f.Stamp.Size, format.HeadSize)
	s.Seekable, s.turn = f.isSized, f.Set.turn(s.Head())
	return visit(s)
}

// ReadAt reads an open regular file, within the size that it had then.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.Handle.ReadAt(p, offset)
	if err == io.EOF && offset+int64(n) < f.Stamp.Size {
		err = ErrShrank
	}
	return n, err
}

// Advance adds bytes of the file, as it is stored, to the progress.
func (f *File) Advance(n int64) {
	read := f.read.Add(n)
	if f.Handle != nil { // which may be read more than once
		n -= min(max(read-f.Stamp.Size, 0), n)
	}
	if n > 0 {
		f.Set.Meter.read.Add(n)
	}
}

func (f *File) close() {
	f.Advance(f.Stamp.Size)
	if f.Handle != nil && !f.borrowed {
		_ = f.Handle.Close() // it was only read
	}
}

// metered is the content of a file as it is stored.
type metered struct {
	file *File
	io.Reader
}

func (m metered) Read(p []byte) (int, error) {
	f := m.file
	n, err := m.Reader.Read(p)
	if f.Advance(int64(n)); f.Tee != nil {
		if _, err := f.Tee.Write(p[:n]); err != nil {
			return 0, Fatal(f.Name, input.NoOffset, err)
		}
	}
	if section, ok := m.Reader.(*io.SectionReader); ok && err == io.EOF && f.isSized {
		if at, _ := section.Seek(0, io.SeekCurrent); at < f.Stamp.Size {
			err = ErrShrank
		}
	}
	return n, err
}
