package source

import (
	"io/fs"
	"time"
)

// A Stamp is what the file system says of a file. Any write changes it, unless
// it comes within the same tick of the clock as the last. Times are nanoseconds
// since 1970, and what the system does not tell is zero.
type Stamp struct {
	Size              int64
	Modified, Changed int64
	Inode             int64
	// Born tells apart two files that have had the same inode.
	Born int64
}

// ModTime is Modified as a time.
func (s Stamp) ModTime() time.Time { return time.Unix(0, s.Modified) }

// IsSameFile reports whether two stamps are surely of one file, however it has changed.
func (s Stamp) IsSameFile(other Stamp) bool {
	return s.Born != 0 && s.Born == other.Born && s.Inode == other.Inode
}

func portableStamp(info fs.FileInfo, err error) (Stamp, error) {
	if err != nil {
		return Stamp{}, err
	}
	s := Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}
	s.Changed = s.Modified
	s.complete(info)
	return s, nil
}
