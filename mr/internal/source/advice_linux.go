package source

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"example.com/wordcount/mr/internal/memory"
)

// These are hints, whose failure changes no result.

// adviseMapped has the uncached parts of a mapping read ahead in huge pages, which cost a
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

// isCold reports whether most of a file is known not to be in the page cache.
func isCold(f *os.File, size int64) bool {
	const samples = 16
	missing := 0
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			for i := range int64(samples) {
				if _, err := unix.Preadv2(int(fd), [][]byte{{0}}, size/samples*i, unix.RWF_NOWAIT); errors.Is(err, unix.EAGAIN) {
					missing++
				}
			}
		})
	}
	return missing > samples/2
}
