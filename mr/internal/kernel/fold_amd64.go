package kernel

func (k Kernel) fold(residue *[FoldLen]byte, blocks []byte, powers *[2]uint64) int {
	if k != AVX512 || len(blocks) == 0 {
		return 0
	}
	foldAVX512(residue, blocks, powers)
	return len(blocks)
}
