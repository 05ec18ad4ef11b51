package kernel

import "unsafe"

// Prefetch starts to load the cache lines at base plus each offset.
func Prefetch(base unsafe.Pointer, offsets []uint64) {
	if len(offsets) > 0 {
		prefetch((*byte)(base), offsets)
	}
}
