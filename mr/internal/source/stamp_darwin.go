package source

import (
	"io/fs"
	"syscall"
)

func (s *Stamp) complete(info fs.FileInfo) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		s.Changed, s.Inode, s.Born = stat.Ctimespec.Nano(), int64(stat.Ino), stat.Birthtimespec.Nano()
	}
}
