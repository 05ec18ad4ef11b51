//go:build unix

package pump

import (
	"io/fs"
	"os"
	"syscall"
)

// releaseOpen ends an open of a named pipe that waits for a writer, by being one for a moment.
func releaseOpen(path string) {
	if info, err := os.Stat(path); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		return
	}
	if f, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		_ = f.Close()
	}
}
