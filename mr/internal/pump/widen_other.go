//go:build !linux

package pump

import "os"

// widen does nothing where the reader cannot set the size of a pipe.
func widen(*os.File) {}
