package kernel

func (k Kernel) classify(masks []uint64, text []byte, set *ByteSet) bool {
	switch k {
	case AVX512:
		return classifyAVX512(masks, &text[0], &set.rows)
	case AVX2:
		return classifyAVX2(masks, &text[0], &set.rows)
	}
	return classifyPortable(masks, text, set)
}

func (k Kernel) markPatterns(masks []uint64, text []byte, p *patterns) uint64 {
	switch k {
	case AVX512:
		return markPatternsAVX512(masks, &text[0], &p[0][0][0], twoBytePatterns)
	case AVX2:
		return markPatternsAVX2(masks, &text[0], &p[0][0][0], twoBytePatterns)
	}
	return markPatternsPortable(masks, text, p)
}

func (k Kernel) edges(dst []uint32, masks []uint64, base uint32, prev uint64) int {
	switch k {
	case AVX512:
		return edgesAVX512(&dst[0], masks, base, prev)
	case AVX2:
		return edgesAVX2(&dst[0], masks, base, prev)
	}
	return edgesPortable(dst, masks, base, prev)
}
