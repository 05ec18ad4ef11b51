//go:build !linux

package source

import "os"

// Other systems are left to read ahead by themselves.

func adviseMapped([]byte) {}

func adviseSequential(*os.File) {}

func isCold(*os.File, int64) bool { return false }
