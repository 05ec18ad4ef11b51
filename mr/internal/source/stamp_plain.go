//go:build !linux && !darwin

package source

import "io/fs"

// complete leaves a stamp with its size and time of modification alone.
func (*Stamp) complete(fs.FileInfo) {}
