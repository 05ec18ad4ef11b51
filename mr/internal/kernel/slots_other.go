//go:build !amd64

package kernel

import "unsafe"

func (Kernel) locate(p *Probes, at int, table []Slot, text []byte, spans []Span) {
	locatePortable(p, at, table, text, spans)
}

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
