package memory

import (
	"os"

	"golang.org/x/sys/unix"
)

// A huge page is a page of eight-byte entries, each for a page: 512 MiB where
// pages have 64 KiB. One touch would then overrun a budget.
var hugePagesFit = os.Getpagesize()/8*os.Getpagesize() <= HugePage

func preferHugePages(data []byte) {
	if hugePagesFit {
		advise(data, unix.MADV_HUGEPAGE)
	}
}

// limitPages keeps pages larger than [HugePage] out of data, where the system would use them unasked.
func limitPages(data []byte) {
	if !hugePagesFit {
		advise(data, unix.MADV_NOHUGEPAGE)
	}
}

func decommit(data []byte) { advise(data, unix.MADV_DONTNEED) }
