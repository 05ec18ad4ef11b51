package dict

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"unsafe"
)

// Long keys come in all lengths, so the library's routines, which branch on the
// length, mispredict for most of them. Up to maxBlocks bytes, a key is instead
// read as four blocks, which overlap as much as its length makes them.
const (
	blockLen  = 16
	maxBlocks = 4 * blockLen
)

type block struct{ low, high uint64 }

func blockAt(key unsafe.Pointer, at int) block { return *(*block)(unsafe.Add(key, at)) }

// blockStarts returns where the blocks after the first start, in a key of at least one block.
func blockStarts(keyLen int) (second, third, last int) {
	last = keyLen - blockLen
	return min(blockLen, last), min(2*blockLen, last), last
}

func (b block) diff(other block) uint64 { return (b.low ^ other.low) | (b.high ^ other.high) }

// sameLong compares two keys of n bytes, and at least one block.
func sameLong(a, b unsafe.Pointer, n int) bool {
	if n > maxBlocks {
		return bytes.Equal(unsafe.Slice((*byte)(a), n), unsafe.Slice((*byte)(b), n))
	}
	second, third, last := blockStarts(n)
	return blockAt(a, 0).diff(blockAt(b, 0))|blockAt(a, second).diff(blockAt(b, second))|
		blockAt(a, third).diff(blockAt(b, third))|blockAt(a, last).diff(blockAt(b, last)) == 0
}

// copyLong copies a key of n bytes, and at least one block.
func copyLong(to, from unsafe.Pointer, n int) {
	if n > maxBlocks {
		copy(unsafe.Slice((*byte)(to), n), unsafe.Slice((*byte)(from), n))
		return
	}
	second, third, last := blockStarts(n)
	move := func(at int) { *(*[blockLen]byte)(unsafe.Add(to, at)) = *(*[blockLen]byte)(unsafe.Add(from, at)) }
	move(0)
	move(second)
	move(third)
	move(last)
}

// seeds are random, so that no input can be made to collide.
type seeds struct {
	words [10]uint64
	bytes maphash.Seed
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// hashLong hashes a key of at least one block.
func (s *seeds) hashLong(key []byte) uint64 {
	if len(key) > maxBlocks {
		return maphash.Bytes(s.bytes, key)
	}
	second, third, last := blockStarts(len(key))
	start := unsafe.Pointer(unsafe.SliceData(key))
	fold := func(at, seed int) uint64 {
		b := blockAt(start, at)
		return mix(b.low^s.words[seed], b.high^s.words[seed+1])
	}
	return mix((fold(0, 0)+fold(second, 2))^s.words[8], (fold(third, 4)+fold(last, 6))^s.words[9]^uint64(len(key)))
}
