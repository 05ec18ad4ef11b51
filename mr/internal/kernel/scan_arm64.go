package kernel

func (k Kernel) classify(masks []uint64, text []byte, set *ByteSet) bool {
	if k == NEON {
		return classifyNEON(masks, &text[0], &set.rows)
	}
	return classifyPortable(masks, text, set)
}

func (k Kernel) markPatterns(masks []uint64, text []byte, p *patterns) uint64 {
	if k == NEON {
		return markPatternsNEON(masks, &text[0], &p[0][0][0], twoBytePatterns)
	}
	return markPatternsPortable(masks, text, p)
}

// edges has no vector form: NEON cannot compress.
func (Kernel) edges(dst []uint32, masks []uint64, base uint32, prev uint64) int {
	return edgesPortable(dst, masks, base, prev)
}

//go:noescape
func classifyNEON(masks []uint64, text *byte, rows *[16]byte) bool

//go:noescape
func markPatternsNEON(masks []uint64, text *byte, tables *byte, twoByte uint32) uint64

//go:noescape
func fetch(words *int64, homes []uint32)

//go:noescape
func prefetch(base *byte, offsets []uint64)
