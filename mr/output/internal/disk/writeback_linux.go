package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// StartWriteback starts writing the first size bytes of a file to disk,
// so that Sync has little left to wait for. Sync also reports any failure.
func StartWriteback(file *os.File, size int64) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), 0, size, unix.SYNC_FILE_RANGE_WRITE) })
	}
}
