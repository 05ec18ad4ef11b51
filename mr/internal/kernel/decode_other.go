//go:build !amd64

package kernel

import "unicode/utf8"

func (Kernel) unquoteBlocks(_, _ []byte) (written, read int, stopped bool) { return 0, 0, false }

func (Kernel) validInside(text []byte) bool { return utf8.Valid(text) }
