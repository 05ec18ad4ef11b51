package source

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// StampOf returns the stamp of the file at path.
func StampOf(path string) (Stamp, error) {
	if s, ok := statx(unix.AT_FDCWD, path, 0); ok {
		return s, nil
	}
	return portableStamp(os.Stat(path))
}

func stampOfOpen(f *os.File) (Stamp, error) {
	if s, ok := statx(int(f.Fd()), "", unix.AT_EMPTY_PATH); ok {
		return s, nil
	}
	return portableStamp(f.Stat())
}

// statx alone tells the time of birth, but old kernels and sandboxes refuse it.
func statx(dir int, path string, flags int) (s Stamp, ok bool) {
	var x unix.Statx_t
	if unix.Statx(dir, path, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &x) != nil {
		return s, false
	}
	nanoseconds := func(t unix.StatxTimestamp) int64 { return t.Sec*1e9 + int64(t.Nsec) }
	s = Stamp{Size: int64(x.Size), Modified: nanoseconds(x.Mtime), Changed: nanoseconds(x.Ctime), Inode: int64(x.Ino)}
	if x.Mask&unix.STATX_BTIME != 0 {
		s.Born = nanoseconds(x.Btime)
	}
	return s, true
}

func (s *Stamp) complete(info fs.FileInfo) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		s.Changed, s.Inode = stat.Ctim.Nano(), int64(stat.Ino)
	}
}
