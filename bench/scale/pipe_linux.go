package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// lender returns a function that puts references to a block's pages in the pipe
// instead of a copy. The block must never change.
func lender(pipe *os.File) func([]byte) error {
	fd := pipe.Fd()
	_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) // a smaller pipe is only slower
	return func(block []byte) error {
		for len(block) > 0 {
			pages := unix.Iovec{Base: &block[0]}
			pages.SetLen(len(block))
			n, err := unix.Vmsplice(int(fd), []unix.Iovec{pages}, 0)
			if err == nil {
				block = block[n:]
			} else if err != unix.EINTR {
				return os.NewSyscallError("vmsplice", err)
			}
		}
		return nil
	}
}

// preferHugePages makes lending cheaper, which costs by the page.
func preferHugePages(untouched []byte) { _ = unix.Madvise(untouched, unix.MADV_HUGEPAGE) }
