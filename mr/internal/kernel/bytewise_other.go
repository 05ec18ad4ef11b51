//go:build !amd64

package kernel

func (Kernel) atLeast(masks []uint64, text []byte, excess byte) {
	atLeastPortable(masks, text, excess)
}

func (Kernel) lowerASCII(dst, text []byte) bool { return lowerASCIIPortable(dst, text) }
