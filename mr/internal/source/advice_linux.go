package source

import (
	"os"

	"golang.org/x/sys/unix"

	"example.com/wordcount/mr/internal/memory"
)

// These are hints, whose failure changes no result.

// adviseMapped has a cold mapping read ahead in huge pages, which cost a
// fraction of small ones to fill, map and drop.
func adviseMapped(data []byte) {
	_ = unix.Madvise(data, unix.MADV_SEQUENTIAL)
	memory.PreferHugePages(data)
}

// adviseSequential widens the read-ahead of f.
func adviseSequential(f *os.File) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.Fadvise(int(fd), 0, 0, unix.FADV_SEQUENTIAL) })
	}
}
