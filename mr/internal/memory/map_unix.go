//go:build unix

package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Map maps the first size bytes of a file for reading. Touching a page that
// the file has since lost is a fault; see [runtime/debug.SetPanicOnFault].
func Map(f *os.File, size int64) ([]byte, error) {
	data, err := unix.Mmap(int(f.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	return data, os.NewSyscallError("mmap", err)
}

// Unmap ends a mapping.
func Unmap(data []byte) error { return os.NewSyscallError("munmap", unix.Munmap(data)) }

// Drop takes the pages that part of a file mapping touches out of the resident
// set. They can still be read.
func Drop(part []byte) { advise(part, unix.MADV_DONTNEED) }

// advise gives a hint, whose failure changes no result.
func advise(part []byte, advice int) {
	if len(part) == 0 {
		return
	}
	start := unsafe.Pointer(unsafe.SliceData(part))
	before := int(uintptr(start) % uintptr(os.Getpagesize()))
	_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Add(start, -before)), before+len(part)), advice)
}

func reserve(size int) ([]byte, error) {
	data, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	return data, os.NewSyscallError("mmap", err)
}

func commit([]byte) error { return nil }

func free(data []byte) error { return Unmap(data) }
