package output

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"example.com/wordcount/mr/output/internal/disk"
	"example.com/wordcount/mr/output/internal/fault"
)

const maxLinks = 40

// A File is an output file that appears whole or not at all.
//
// It is written beside its place, synced and renamed into it, with the permissions of the file it
// replaces. On Linux it has no name until then, so even a killed process leaves nothing.
// A symbolic link is followed, not replaced. Devices, pipes and names of open descriptors,
// such as /dev/stdout, are written in place.
type File struct {
	file   *os.File
	path   string // as the caller named it, for errors
	target string // what Commit replaces; empty when writing in place
	temp   string // empty while the file has no name

	size        int64
	writingBack sync.Mutex
}

// Create starts a file that Commit will put at path.
func Create(path string) (*File, error) {
	f := &File{path: path}
	if err := f.open(); err != nil {
		_ = f.Close()
		return nil, fault.At(f.path, "create", err)
	}
	return f, nil
}

func (f *File) open() error {
	if f.path == "" {
		return fs.ErrNotExist
	}
	old, err := os.Stat(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, descriptor, err := followLinks(f.path)
	if err != nil {
		return err
	}
	if old != nil {
		// A file that is to be replaced is opened too: renaming would ignore that it is read-only.
		if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
			return err
		}
		if descriptor || !old.Mode().IsRegular() {
			return nil
		}
		_ = f.file.Close()
	}

	f.target = target
	if f.file = createUnnamed(filepath.Dir(target)); f.file == nil {
		temp := f.newTempPath()
		if f.file, err = os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return err
		}
		f.temp = temp
	}
	if old != nil {
		_ = f.file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	return nil
}

// followLinks returns the path that path leads to, which need not exist, or else that it
// leads to one of a process's descriptors.
func followLinks(path string) (target string, descriptor bool, err error) {
	for range maxLinks {
		dir, name := filepath.Split(path)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return "", false, err
		}
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") {
			return "", true, nil
		}
		path = filepath.Join(dir, name)
		if info, _ := os.Lstat(path); info == nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, false, nil
		}
		if path, err = os.Readlink(path); err != nil {
			return "", false, err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path // Join would resolve ".." without looking
		}
	}
	return "", false, syscall.ELOOP
}

func (f *File) newTempPath() string {
	return filepath.Join(filepath.Dir(f.target), ".wordcount-"+rand.Text()+".tmp")
}

// TempPath is the name that the file has until Commit, for leaving it out of directory
// walks. It is empty if there is none.
func (f *File) TempPath() string { return f.temp }

// Fd is the descriptor, for asking whether it is a terminal.
func (f *File) Fd() uintptr { return f.file.Fd() }

func (f *File) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	f.size += int64(n)
	if over := f.size % disk.WritebackStep; f.target != "" && over < int64(n) && f.writingBack.TryLock() {
		go func(size int64) { // the request can block
			defer f.writingBack.Unlock()
			disk.StartWriteback(f.file, size)
		}(f.size - over)
	}
	return n, fault.At(f.path, "write", err)
}

// Commit closes the file and puts it in place, so that it survives a power cut.
func (f *File) Commit() error {
	if f.target != "" {
		if err := disk.Sync(f.file); err != nil {
			return fault.At(f.path, "sync", err)
		}
	}
	if f.target != "" && f.temp == "" {
		temp := f.newTempPath()
		if err := linkUnnamed(f.file, temp); err != nil {
			return fault.At(f.path, "write", err)
		}
		f.temp = temp
	}
	if err := f.file.Close(); err != nil {
		return fault.At(f.path, "write", err)
	}
	if f.target == "" {
		return nil
	}
	if err := os.Rename(f.temp, f.target); err != nil {
		return fault.At(f.path, "replace", err)
	}
	f.temp = ""
	return fault.At(f.path, "sync its folder", disk.SyncDir(filepath.Dir(f.target)))
}

// Close discards the file unless it was committed. It may be called more than once.
func (f *File) Close() error {
	_ = f.file.Close() // what it held is given up anyway
	temp := f.temp
	if f.temp = ""; temp == "" {
		return nil
	}
	return os.Remove(temp)
}
