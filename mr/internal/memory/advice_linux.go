package memory

import "golang.org/x/sys/unix"

func preferHugePages(data []byte) { advise(data, unix.MADV_HUGEPAGE) }

func decommit(data []byte) { advise(data, unix.MADV_DONTNEED) }
