package kernel

import "unsafe"

// locate packs and hashes in two loops, because short loops overlap best.
func (k Kernel) locate(p *Probes, at int, table []Slot, text []byte, spans []Span) {
	keys, homes := &p.keys[at].Key.A, p.homes[at:][:len(spans)]
	long, mask := (*byte)(unsafe.Add(unsafe.Pointer(&p.long), at/lanes)), uint32(len(table)-1)*slotWords
	switch k {
	case AVX512:
		packAVX512(keys, long, &text[0], &spans[0].Start, len(spans))
		hashAVX512(homes, keys, mask)
	case AVX2:
		packAVX2(keys, long, &text[0], &spans[0].Start, len(spans))
		hashAVX2(homes, keys, mask)
	default:
		locatePortable(p, at, table, text, spans)
	}
}

func (k Kernel) match(missed []uint64, table, keys []Slot, homes []uint32) {
	switch k {
	case AVX512:
		matchAVX512(&missed[0], &table[0].Key.A, &keys[0].Key.A, homes)
	case AVX2:
		matchAVX2(&missed[0], &table[0].Key.A, &keys[0].Key.A, homes)
	default:
		matchPortable(missed, table, keys, homes)
	}
}

func (k Kernel) ones(dst []uint32, masks []uint64) int {
	switch k {
	case AVX512:
		return onesAVX512(&dst[0], masks)
	case AVX2:
		return onesAVX2(&dst[0], masks)
	}
	return onesPortable(dst, masks)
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
	return displaceAVX2(&evicted[0].Key.A, &p.keys[0].Key.A, &p.homes[0], &table[0].Key.A, misses, &values[0], sumMask)
}

func (k Kernel) search(base unsafe.Pointer, searches []Search, refMask uint64) {
	if k == Portable {
		searchPortable(base, searches, refMask)
	} else {
		searchAVX2((*byte)(base), &searches[0].Slot, len(searches)-SearchAhead, refMask)
	}
}
