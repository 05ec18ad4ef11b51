package record

import "bytes"

// A grouped key is its group, a NUL and the key, so that byte order is the order
// of groups and then of keys. Within the group, the bytes 0 and 1 are written as
// 1 1 and 1 2, which keeps that order.
const groupEnd, groupEscape = 0, 1

// AppendGroup appends what goes before each key of a group.
func AppendGroup(dst, group []byte) []byte {
	for _, b := range group {
		if b <= groupEscape {
			dst, b = append(dst, groupEscape), b+1
		}
		dst = append(dst, b)
	}
	return append(dst, groupEnd)
}

// GroupLen returns the length of what AppendGroup put before a grouped key.
func GroupLen(grouped []byte) int { return bytes.IndexByte(grouped, groupEnd) + 1 }

// CutGroup takes a grouped key apart. It allocates only for a group that holds the byte 0 or 1.
func CutGroup(grouped []byte) (group, key []byte) {
	group, key, _ = bytes.Cut(grouped, []byte{groupEnd})
	if bytes.IndexByte(group, groupEscape) < 0 {
		return group, key
	}
	plain := make([]byte, 0, len(group))
	for i := 0; i < len(group); i++ {
		if group[i] == groupEscape && i+1 < len(group) {
			i++
			plain = append(plain, group[i]-1)
		} else {
			plain = append(plain, group[i])
		}
	}
	return plain, key
}
