// Package disk makes output files survive a power cut.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// WritebackStep is how many bytes of a file are worth a call of StartWriteback.
const WritebackStep = 4 << 20

// Sync waits until the disk has a file or folder. A file system that cannot sync has nothing to wait for.
func Sync(file *os.File) error {
	if err := file.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// SyncDir waits until the disk has the names in a folder. That cannot be asked
// of Windows, nor for a folder that may be written but not read.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	return Sync(dir)
}
