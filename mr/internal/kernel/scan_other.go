//go:build !amd64 && !arm64

package kernel

func (Kernel) classify(masks []uint64, text []byte, set *ByteSet) bool {
	return classifyPortable(masks, text, set)
}

func (Kernel) markPatterns(masks []uint64, text []byte, p *patterns) uint64 {
	return markPatternsPortable(masks, text, p)
}

func (Kernel) edges(dst []uint32, masks []uint64, base uint32, prev uint64) int {
	return edgesPortable(dst, masks, base, prev)
}

func fetch(*int64, []uint32) {}

func prefetch(*byte, []uint64) {}
