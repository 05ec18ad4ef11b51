//go:build unix

package source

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

// descriptors is how many the inputs may take. Spilling needs some too.
func descriptors() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return maxOpen
	}
	return int(max(2, min(limit.Cur/4, maxOpen)))
}
