package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Map maps the first size bytes of a file for reading.
func Map(f *os.File, size int64) ([]byte, error) {
	mapping, err := windows.CreateFileMapping(windows.Handle(f.Fd()), nil, windows.PAGE_READONLY, 0, 0, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateFileMapping", err)
	}
	defer func() { _ = windows.CloseHandle(mapping) }()
	start, err := windows.MapViewOfFile(mapping, windows.FILE_MAP_READ, 0, 0, uintptr(size))
	if err != nil {
		return nil, os.NewSyscallError("MapViewOfFile", err)
	}
	return bytesAt(start, int(size)), nil
}

// Unmap ends a mapping.
func Unmap(data []byte) error {
	return os.NewSyscallError("UnmapViewOfFile", windows.UnmapViewOfFile(address(data)))
}

// Drop takes the pages that part of a file mapping touches out of the working
// set. Unlocking pages that are not locked does that, and reports a failure.
func Drop(part []byte) { _ = windows.VirtualUnlock(address(part), uintptr(len(part))) }

func reserve(size int) ([]byte, error) {
	start, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, os.NewSyscallError("VirtualAlloc", err)
	}
	return bytesAt(start, size), nil
}

func commit(data []byte) error {
	_, err := windows.VirtualAlloc(address(data), uintptr(len(data)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return os.NewSyscallError("VirtualAlloc", err)
}

func decommit(data []byte) {
	_ = windows.VirtualFree(address(data), uintptr(len(data)), windows.MEM_DECOMMIT)
}

func free(data []byte) error {
	return os.NewSyscallError("VirtualFree", windows.VirtualFree(address(data), 0, windows.MEM_RELEASE))
}

func preferHugePages([]byte) {}

func limitPages([]byte) {}

func address(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

func bytesAt(start uintptr, size int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, start)), size)
}
