//go:build unix

package guard

import (
	"testing"

	"golang.org/x/sys/unix"
)

func allocate(tb testing.TB, open, closed int) []byte {
	tb.Helper()
	region, err := unix.Mmap(-1, 0, open+closed, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = unix.Munmap(region) })
	if err := unix.Mprotect(region[open:], unix.PROT_NONE); err != nil {
		tb.Fatal(err)
	}
	return region
}
