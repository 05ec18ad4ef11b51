package store

// Pebble cannot survive a failed write to its manifest or a failed sync of its folder: it calls Fatalf or
// panics, with locks held and goroutines running. So it is never told. At the first change that fails,
// failStop keeps the error and from then on only pretends to make changes. The disk stays as a crash at that
// moment would leave it, which the next open recovers from, and Pebble closes in good order.
// Store.call reports the error.

import (
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

type failStop struct {
	vfs.FS
	noSync bool
	failed atomic.Pointer[error]

	reading    atomic.Int64 // open files
	maxReading int64
}

func (f *failStop) failure() error {
	if err := f.failed.Load(); err != nil {
		return *err
	}
	return nil
}

// change makes a change unless one has failed, and always claims success.
func (f *failStop) change(do func() error) error {
	if f.failure() == nil {
		if err := do(); err != nil {
			f.failed.CompareAndSwap(nil, &err)
		}
	}
	return nil
}

func (f *failStop) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file := vfs.NewMemFile(nil)
	err := f.change(func() error {
		// A marker names the new manifest, and must not reach the disk before the manifest's own name.
		if !f.noSync && strings.HasPrefix(f.PathBase(name), "marker.") {
			if err := syncDir(f.FS, f.PathDir(name)); err != nil {
				return err
			}
		}
		created, err := f.FS.Create(name, category)
		if err == nil {
			file = created
		}
		return err
	})
	return failStopFile{file, f}, err
}

// ReuseForWrite is for logs, which are always empty here.
func (f *failStop) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := f.Remove(old); err != nil {
		return nil, err
	}
	return f.Create(name, category)
}

// Open drops Pebble's advice that reads are random, which would turn off the system's readahead.
func (f *failStop) Open(name string, _ ...vfs.OpenOption) (vfs.File, error) {
	// Pebble closes tables on a goroutine that may be a hundred behind. Let it catch up, if that is the cause.
	for try := 0; try < 20 && f.reading.Load() > f.maxReading; try++ {
		time.Sleep(time.Millisecond)
	}
	file, err := f.FS.Open(name)
	if err != nil {
		return nil, err
	}
	f.reading.Add(1)
	return countedFile{file, &f.reading}, nil
}

type countedFile struct {
	vfs.File
	open *atomic.Int64
}

func (f countedFile) Close() error {
	defer f.open.Add(-1)
	return f.File.Close()
}

func (f *failStop) OpenDir(name string) (vfs.File, error) {
	dir, err := f.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return failStopFile{dir, f}, nil
}

// Link moves the file. Pebble links only to ingest, and removes the old name afterwards;
// where there are no hard links it would copy the table.
func (f *failStop) Link(old, name string) error { return f.Rename(old, name) }

func (f *failStop) Rename(old, name string) error {
	return f.change(func() error { return f.FS.Rename(old, name) })
}

// Remove does not mind failing: Pebble removes only what nothing refers to, and tries again when it next opens.
func (f *failStop) Remove(name string) error {
	return f.change(func() error {
		_ = f.FS.Remove(name)
		return nil
	})
}

// MkdirAll has nothing to do: the folder is made and locked before Pebble sees it.
func (f *failStop) MkdirAll(string, os.FileMode) error { return nil }

// Lock takes no lock. Pebble's is exclusive even for readers, and needs a writable disk.
func (f *failStop) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

func (f *failStop) Unwrap() vfs.FS { return f.FS }

type failStopFile struct {
	vfs.File
	fs *failStop
}

func (f failStopFile) Write(p []byte) (int, error) {
	return len(p), f.fs.change(func() error {
		_, err := f.File.Write(p)
		return err
	})
}

func (f failStopFile) Sync() error {
	if f.fs.noSync {
		return nil
	}
	return f.fs.change(f.File.Sync)
}

func (f failStopFile) SyncData() error                { return f.Sync() }
func (f failStopFile) SyncTo(int64) (bool, error)     { return false, nil }
func (f failStopFile) Preallocate(int64, int64) error { return nil }

func (f failStopFile) Close() error {
	err := f.File.Close()
	return f.fs.change(func() error { return err })
}

func syncDir(disk vfs.FS, name string) (err error) {
	dir, err := disk.OpenDir(name)
	if err != nil {
		return err
	}
	defer closeInto(&err, dir)
	return dir.Sync()
}
