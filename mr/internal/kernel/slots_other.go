//go:build !amd64

package kernel

func (Kernel) pack(keys []Slot, homes []uint32, text []byte, spans []Span, mask uint32) {
	packPortable(keys, homes, text, spans, mask)
}

func (Kernel) match(misses []uint32, table, keys []Slot, homes []uint32) int {
	return matchPortable(misses, table, keys, homes)
}

func (Kernel) bump(table []Slot, homes []uint32) { bumpPortable(table, homes) }

func (Kernel) displace(evicted []Slot, p *Probes, table []Slot, misses []uint32, values []int64, sumMask int64) int {
	return displacePortable(evicted, p, table, misses, values, sumMask)
}
