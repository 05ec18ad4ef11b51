//go:build !amd64

package kernel

import "unsafe"

func (Kernel) pack(keys []Slot, text []byte, spans []Span) { packPortable(keys, text, spans) }

func (Kernel) hash(homes []uint32, keys []Slot, mask uint32) { hashPortable(homes, keys, mask) }

func (Kernel) match(missed []uint64, table, keys []Slot, homes []uint32) {
	matchPortable(missed, table, keys, homes)
}

func (Kernel) ones(dst []uint32, masks []uint64) int { return onesPortable(dst, masks) }

func (Kernel) bump(table []Slot, homes []uint32) { bumpPortable(table, homes) }

func (Kernel) displace(evicted []Slot, p *Probes, table []Slot, misses []uint32, values []int64, sumMask int64) int {
	return displacePortable(evicted, p, table, misses, values, sumMask)
}

func (Kernel) search(base unsafe.Pointer, searches []Search, refMask uint64) {
	searchPortable(base, searches, refMask)
}
