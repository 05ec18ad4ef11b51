package memory

import "unsafe"

// HugePage is the unit in which a [Region] becomes resident.
const HugePage = 2 << 20

// WholePages rounds n up to a multiple of [HugePage].
func WholePages(n int) int { return (n + HugePage - 1) &^ (HugePage - 1) }

// Region is address space outside the Go heap, for data without pointers. The
// collector neither scans it nor counts it, and it costs nothing until used.
type Region struct {
	whole []byte
	// Bytes starts at a huge page. Only the part that Commit covers may be used.
	Bytes []byte
}

// NewRegion returns a region of size bytes, a multiple of [HugePage].
func NewRegion(size int) (*Region, error) {
	whole, err := reserve(size + HugePage)
	if err != nil {
		return nil, err
	}
	limitPages(whole)
	skip := int(-uintptr(unsafe.Pointer(&whole[0])) % HugePage)
	return &Region{whole: whole, Bytes: whole[skip : skip+size : skip+size]}, nil
}

// PreferHugePages applies to Bytes[from:]. They make random access fast, but
// are dear for a job that touches little.
func (r *Region) PreferHugePages(from int) { preferHugePages(r.Bytes[from:]) }

// PreferHugePages applies to a mapped file.
func PreferHugePages(mapping []byte) { preferHugePages(mapping) }

// Commit makes Bytes[from:to] usable. It is zero at first.
func (r *Region) Commit(from, to int) error { return commit(r.Bytes[from:to]) }

// Decommit gives the first n bytes back to the operating system.
func (r *Region) Decommit(n int) {
	if n > 0 {
		decommit(r.Bytes[:n])
	}
}

// Free ends the region.
func (r *Region) Free() error { return free(r.whole) }
