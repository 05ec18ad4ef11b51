//go:build unix

package split

import (
	"io/fs"
	"os"
	"syscall"
)

// openPath opens a regular file. os.Open would spend four more system calls on
// finding that it cannot be polled, which shows in a tree of small files.
func openPath(path string) (*os.File, error) {
	for {
		fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if err != syscall.EINTR {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// descriptorShare is how many inputs may be open. Spilling needs descriptors too.
func descriptorShare() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return maxOpen
	}
	return int(max(2, min(limit.Cur/4, maxOpen)))
}

// createUnnamed returns a temporary file that even a killed process does not leave behind.
func createUnnamed(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, spoolPattern)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		discard(f)
		return nil, err
	}
	return f, nil
}

func discard(f *os.File) { _ = f.Close() }
