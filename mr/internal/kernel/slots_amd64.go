package kernel

func (k Kernel) pack(keys []Slot, homes []uint32, text []byte, spans []Span, mask uint32) {
	switch k {
	case AVX512:
		packAVX512(&keys[0].Key.A, &homes[0], &text[0], &spans[0].Start, len(spans), mask)
	case AVX2:
		packAVX2(&keys[0].Key.A, &homes[0], &text[0], &spans[0].Start, len(spans), mask)
	default:
		packPortable(keys, homes, text, spans, mask)
	}
}

func (k Kernel) match(misses []uint32, table, keys []Slot, homes []uint32) int {
	switch {
	case k == Portable || len(homes) == 0:
		return matchPortable(misses, table, keys, homes)
	case k == AVX512:
		return matchAVX512(&misses[0], &table[0].Key.A, &keys[0].Key.A, homes)
	}
	return matchAVX2(&misses[0], &table[0].Key.A, &keys[0].Key.A, homes)
}

func (k Kernel) bump(table []Slot, homes []uint32) {
	if k == Portable {
		bumpPortable(table, homes)
	} else {
		bumpAVX2(&table[0].Value, homes)
	}
}

func (k Kernel) displace(evicted []Slot, p *Probes, table []Slot, misses []uint32, values []int64, sumMask int64) int {
	if k == Portable {
		return displacePortable(evicted, p, table, misses, values, sumMask)
	}
	return displaceAVX2(&evicted[0].Key.A, &p.Keys[0].Key.A, &p.Homes[0], &table[0].Key.A, misses, &values[0], sumMask)
}
