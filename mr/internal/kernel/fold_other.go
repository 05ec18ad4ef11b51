//go:build !amd64

package kernel

func (Kernel) fold(*[FoldLen]byte, []byte, *[2]uint64) int { return 0 }
