//go:build !unix

package source

import "os"

func openPath(path string) (*os.File, error) { return os.Open(path) }

// MaxOpen is how many inputs may be open.
func MaxOpen() int { return maxOpen }
