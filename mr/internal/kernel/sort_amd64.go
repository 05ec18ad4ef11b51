package kernel

// partition does the whole vectors of [partitionPortable].
func (k Kernel) partition(words, high []int64, pivot int64) (done, low int) {
	done = len(words) / lanes * lanes
	switch k {
	case AVX512:
		return done, partitionAVX512(words[:done], &high[0], pivot)
	case AVX2:
		return done, partitionAVX2(words[:done], &high[0], pivot)
	}
	return 0, 0
}

func (k Kernel) sortSmall(words []int64) {
	switch k {
	case AVX512:
		sortSmallAVX512(words)
	case AVX2:
		sortSmallAVX2(words)
	default:
		sortSmallPortable(words)
	}
}

func (k Kernel) rank(ranks []uint32, t Tree, heads []Head) {
	if k == Portable {
		rankPortable(ranks, t, heads)
	} else {
		rankAVX2(ranks, t.highs, &t.lows[0], &heads[0].High)
	}
}
