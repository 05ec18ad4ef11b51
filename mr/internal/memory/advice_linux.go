package memory

import "golang.org/x/sys/unix"

const advicePopulate = unix.MADV_POPULATE_READ

func preferHugePages(data []byte) { advise(data, unix.MADV_HUGEPAGE) }

func decommit(data []byte) { advise(data, unix.MADV_DONTNEED) }
