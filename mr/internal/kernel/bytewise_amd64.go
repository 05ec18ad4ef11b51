package kernel

func (k Kernel) atLeast(masks []uint64, text []byte, excess byte) {
	switch k {
	case AVX512:
		atLeastAVX512(masks, &text[0], uint32(excess))
	case AVX2:
		atLeastAVX2(masks, &text[0], uint32(excess))
	default:
		atLeastPortable(masks, text, excess)
	}
}

func (k Kernel) lowerASCII(dst, text []byte) bool {
	switch k {
	case AVX512:
		return lowerASCIIAVX512(&dst[0], text)
	case AVX2:
		return lowerASCIIAVX2(&dst[0], text)
	}
	return lowerASCIIPortable(dst, text)
}
