package interrupt

import (
	"errors"
	"runtime"
	"syscall"
)

// Pipe is the signal that a write to a closed pipe stands for.
const Pipe = Signal(syscall.SIGPIPE)

// IsClosedPipe reports whether err comes from writing to a pipe that has no reader.
func IsClosedPipe(err error) bool {
	const errorBrokenPipe, errorNoData = 109, 232 // Windows has no EPIPE of its own
	errno, _ := errors.AsType[syscall.Errno](err)
	if runtime.GOOS == "windows" {
		return errno == errorBrokenPipe || errno == errorNoData
	}
	return errno == syscall.EPIPE
}
