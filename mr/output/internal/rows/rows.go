// Package rows turns pairs into lines of text, in a few nanoseconds each.
//
// With millions of short keys the cost is in calls and mispredicted branches, not in
// bytes. So room is reserved once for a whole batch, a short key is copied with a fixed
// number of wide moves that may run past its end, and small counts are formatted
// without a branch on their length. Whatever must be known about the bytes of keys is
// asked of many keys at once: see [Block].
//
// Each method that takes dst and pairs appends a line for each pair, and reports
// whether all the keys are UTF-8.
package rows

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill"
)

const (
	wide      = 64 // bytes that putKey moves at once
	maxDigits = len("-9223372036854775808")
)

// Delimited appends lines of the prefix, a key, the separator and the count.
func Delimited(dst, prefix []byte, pairs []spill.Pair, separator string) (_ []byte, valid bool) {
	start := len(dst)
	out := reserve(dst, keyBytes(pairs)+len(pairs)*(len(prefix)+len(separator)+maxDigits+1))
	at := start
	for i := range pairs {
		if len(prefix) > 0 {
			at = putKey(out, at, prefix)
		}
		at = putKey(out, at, pairs[i].Key)
		if count := pairs[i].Value; uint64(count) < 1000 && len(separator) == 1 {
			digits, n := smallCount(uint32(count))
			binary.LittleEndian.PutUint64(out[at:], uint64(separator[0])|uint64(digits|'\n'<<(8*n&31))<<8)
			at += n + 2
		} else {
			at = putCount(out, at+copy(out[at:], separator), count)
			out[at] = '\n'
			at++
		}
	}
	return out[:at], kernel.Chosen().ValidUTF8(out[start:at])
}

// Uniq appends the lines of GNU uniq -c: the count in at least seven columns, a space and the key.
func Uniq(dst []byte, pairs []spill.Pair) (_ []byte, valid bool) {
	const spaces = 0x20_20202020_202020
	start := len(dst)
	out := reserve(dst, keyBytes(pairs)+len(pairs)*(maxDigits+2))
	at := start
	for _, p := range pairs {
		if uint64(p.Value) < 1000 {
			// A digit is a space with more bits set.
			digits, n := smallCount(uint32(p.Value))
			binary.LittleEndian.PutUint64(out[at:], spaces|uint64(digits)<<(8*(7-n)&63))
			at += 8
		} else {
			var buf [maxDigits]byte
			digits := strconv.AppendInt(buf[:0], p.Value, 10)
			binary.LittleEndian.PutUint64(out[at:], spaces)
			at += max(7-len(digits), 0)
			at += copy(out[at:], digits)
			out[at] = ' '
			at++
		}
		at = putKey(out, at, p.Key)
		out[at] = '\n'
		at++
	}
	return out[:at], kernel.Chosen().ValidUTF8(out[start:at])
}

func keyBytes(pairs []spill.Pair) (n int) {
	for i := range pairs {
		n += len(pairs[i].Key)
	}
	return n
}

// reserve returns dst lengthened by at least n bytes, and the slack that wide moves need.
func reserve(dst []byte, n int) []byte {
	dst = slices.Grow(dst, n+wide)
	return dst[:cap(dst)]
}

// putKey copies key to out[at:] and returns where it ends. It may spoil the wide bytes from at.
// It moves 16 bytes at a time, since the compiler makes a call of any longer copy that might overlap.
func putKey(out []byte, at int, key []byte) int {
	if len(key) > wide || cap(key) < wide {
		return at + copy(out[at:], key)
	}
	// Only a key that has them is read past 32 bytes, since those may not be in the cache.
	to, from, half := (*[wide]byte)(out[at:]), (*[wide]byte)(key[:wide]), (len(key)-1)&32
	*(*[16]byte)(to[:]) = [16]byte(from[:])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	*(*[16]byte)(to[half:]) = [16]byte(from[half:])
	*(*[16]byte)(to[half+16:]) = [16]byte(from[half+16:])
	return at + len(key)
}

// putCount writes count at out[at:] and returns where it ends.
func putCount(out []byte, at int, count int64) int {
	if uint64(count) < 1000 {
		digits, n := smallCount(uint32(count))
		binary.LittleEndian.PutUint32(out[at:], digits)
		return at + n
	}
	return len(strconv.AppendInt(out[:at], count, 10))
}

// smallCount returns the n digits of a count below 1000, the first in the lowest byte.
func smallCount(count uint32) (digits uint32, n int) {
	hundreds, tens := count*41>>12, count*205>>11
	digits = hundreds | (tens-10*hundreds)<<8 | (count-10*tens)<<16
	zeros := bits.TrailingZeros32(digits|1<<16) >> 3
	return (digits | 0x303030) >> (8 * zeros & 31), 3 - zeros
}
