package kernel

func (k Kernel) unquoteBlocks(dst, src []byte) (written, read int, stopped bool) {
	switch k {
	case AVX512:
		return unquoteAVX512(dst, src, &shortEscapes)
	case AVX2:
		return unquoteAVX2(dst, src, &shortEscapes)
	}
	return 0, 0, false
}

func (k Kernel) validInside(text []byte) bool {
	if k == AVX512 {
		return validInsideAVX512(text)
	}
	return validInsideAVX2(text)
}
