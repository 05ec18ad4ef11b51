//go:build !unix

package source

import "os"

func openPath(path string) (*os.File, error) { return os.Open(path) }

// descriptors is how many the inputs may take.
func descriptors() int { return maxOpen }
