package spill

// Sorted pairs are front coded. A record is
//
//	shared  value  length  [escapes]  suffix
//
// where the key is the first shared bytes of the key before and then the length bytes of suffix. Each of the
// three fields is one byte, so that one load reads them. 255 there means that the field follows as a
// varint, signed for value. shared is exact, not merely a lower bound: the merge and the seek depend on it.
//
// Keys are short and their lengths unpredictable, so they are compared and copied wide bytes at a time,
// past their end, wherever the capacity of the slice allows. Every buffer here ends in that much slack.

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"example.com/wordcount/store"
)

const (
	wide      = 32
	headerLen = 3
	maxHeader = headerLen + 3*binary.MaxVarintLen64
	escape    = 255
)

var errBlock = fmt.Errorf("%w: a block of a run is malformed", store.ErrDamaged)

// record is a parsed record, whose suffix is data[start:end].
type record struct {
	shared, start, end int
	value              int64
}

func appendHeader(dst []byte, shared, length int, value int64) []byte {
	dst = append(dst, byte(min(shared, escape)), byte(min(uint64(value), escape)), byte(min(length, escape)))
	if shared >= escape {
		dst = binary.AppendUvarint(dst, uint64(shared))
	}
	if uint64(value) >= escape {
		dst = binary.AppendVarint(dst, value)
	}
	if length >= escape {
		dst = binary.AppendUvarint(dst, uint64(length))
	}
	return dst
}

// appendRecords codes pairs, which follow the key prev, and returns how many. It stops once dst holds
// limit bytes, and before a key longer than longKey.
func appendRecords(dst, prev []byte, pairs []Pair, limit int) ([]byte, int) {
	for i := range pairs {
		key, value := pairs[i].Key, pairs[i].Value
		if len(dst) >= limit || len(key) > longKey {
			return dst, i
		}
		shared := commonPrefix(prev, key)
		suffix := key[shared:]
		if n := len(dst); shared < escape && uint64(value) < escape && len(suffix) <= wide && min(cap(suffix), cap(dst)-n-headerLen) >= wide {
			to := dst[n : n+headerLen+wide]
			to[0], to[1], to[2] = byte(shared), byte(value), byte(len(suffix))
			copyWide(to[headerLen:], suffix)
			dst = dst[:n+headerLen+len(suffix)]
		} else {
			dst = append(appendHeader(dst, shared, len(suffix), value), suffix...)
		}
		prev = key
	}
	return dst, len(pairs)
}

// parse reads the record at data[at:], and reports whether it lies within data.
func (r *record) parse(data []byte, at int) bool {
	if at+headerLen > len(data) {
		return false
	}
	shared, value, length := data[at], data[at+1], data[at+2]
	if shared == escape || value == escape || length == escape {
		return r.parseEscaped(data, at)
	}
	*r = record{int(shared), at + headerLen, at + headerLen + int(length), int64(value)}
	return r.end <= len(data)
}

func (r *record) parseEscaped(data []byte, at int) bool {
	shared, value, length := uint64(data[at]), int64(data[at+1]), uint64(data[at+2])
	at += headerLen
	ok := true
	skip := func(n int) { at, ok = at+max(n, 0), ok && n > 0 }
	var n int
	if shared == escape {
		shared, n = binary.Uvarint(data[at:])
		skip(n)
	}
	if value == escape {
		value, n = binary.Varint(data[at:])
		skip(n)
	}
	if length == escape {
		length, n = binary.Uvarint(data[at:])
		skip(n)
	}
	*r = record{int(shared), at, at + int(length), value}
	return ok && shared <= longKey && length <= uint64(len(data)-at)
}

// seek finds the first record of a block whose key is not less than target, or else the block's end.
// It also gives the length of the prefix that the two have in common. It builds no key: a record that
// shares more with the key before than that did with target is less than target too.
func seek(block, target []byte) (at, common int, err error) {
	var r record
	for ; at < len(block); at = r.end {
		switch {
		case !r.parse(block, at):
			return 0, 0, errBlock
		case r.shared < common:
			return at, r.shared, nil
		case r.shared == common:
			suffix, rest := block[r.start:r.end], target[common:]
			n := commonPrefix(suffix, rest)
			if common += n; n == len(rest) || n < len(suffix) && suffix[n] > rest[n] {
				return at, common, nil
			}
		}
	}
	return at, common, nil
}

// commonPrefix is the number of leading bytes in which a and b agree.
func commonPrefix(a, b []byte) int {
	limit := min(len(a), len(b))
	n := 0
	for ; n+wide <= min(cap(a), cap(b)); n += wide {
		x, y := (*[wide]byte)(a[n:n+wide]), (*[wide]byte)(b[n:n+wide])
		same := func(i int) int {
			return bits.TrailingZeros64(binary.LittleEndian.Uint64(x[i:]) ^ binary.LittleEndian.Uint64(y[i:]))
		}
		// A word adds its share only if all 64 bits of those before agree. No branch, so none to mispredict.
		s0, s1, s2, s3 := same(0), same(8), same(16), same(24)
		agree := (s0 + -(s0>>6)&(s1+-(s1>>6)&(s2+-(s2>>6)&s3))) >> 3
		if agree < wide || n+wide >= limit {
			return min(n+agree, limit)
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// copyWide copies wide bytes, whatever the lengths. The compiler inlines moves of 16 bytes, but no more.
func copyWide(dst, src []byte) {
	to, from := (*[wide]byte)(dst[:wide]), (*[wide]byte)(src[:wide])
	*(*[16]byte)(to[:16]) = *(*[16]byte)(from[:16])
	*(*[16]byte)(to[16:]) = *(*[16]byte)(from[16:])
}
