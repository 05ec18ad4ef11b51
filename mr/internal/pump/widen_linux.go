package pump

import (
	"os"

	"golang.org/x/sys/unix"
)

// pipeSize is the most that Linux grants without privilege. The usual 64 KiB
// has writer and reader wake each other sixteen times as often.
const pipeSize = 1 << 20

// widen enlarges the buffer of f if it is a pipe. Failing to changes only the speed.
func widen(f *os.File) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize) })
	}
}
