//go:build !unix

package split

import "os"

func openPath(path string) (*os.File, error) { return os.Open(path) }

// descriptorShare is how many inputs may be open.
func descriptorShare() int { return maxOpen }

// createUnnamed returns a temporary file, which keeps a name here until it is discarded.
func createUnnamed(dir string) (*os.File, error) { return os.CreateTemp(dir, spoolPattern) }

func discard(f *os.File) {
	_ = f.Close()
	_ = os.Remove(f.Name())
}
