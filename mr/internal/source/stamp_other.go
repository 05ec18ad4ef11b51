//go:build !linux

package source

import "os"

// StampOf returns the stamp of the file at path.
func StampOf(path string) (Stamp, error) { return portableStamp(os.Stat(path)) }

func stampOfOpen(f *os.File) (Stamp, error) { return portableStamp(f.Stat()) }
