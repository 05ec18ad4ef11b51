package dict

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"unsafe"
)

// Long keys come in all lengths, so the library's routines, which branch on the
// length, mispredict for most of them. Up to maxBlocks bytes, a key is instead
// read as four blocks, which overlap as much as its length makes them, and copied
// with whatever follows it.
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

// copyBlocks copies maxBlocks bytes. The compiler inlines moves of one block, but no more.
func copyBlocks(to, from unsafe.Pointer) {
	t, f := (*[4][blockLen]byte)(to), (*[4][blockLen]byte)(from)
	t[0] = f[0]
	t[1] = f[1]
	t[2] = f[2]
	t[3] = f[3]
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

// hashLong hashes the keys of items, which have at least one block.
func (s *seeds) hashLong(items []item, text []byte) {
	for i := range items {
		it := &items[i]
		start, n := unsafe.Add(unsafe.Pointer(unsafe.SliceData(text)), it.at), int(it.size)
		if n > maxBlocks {
			it.hash = maphash.Bytes(s.bytes, unsafe.Slice((*byte)(start), n))
			continue
		}
		second, third, last := blockStarts(n)
		fold := func(at, seed int) uint64 {
			b := blockAt(start, at)
			return mix(b.low^s.words[seed], b.high^s.words[seed+1])
		}
		it.hash = mix((fold(0, 0)+fold(second, 2))^s.words[8], (fold(third, 4)+fold(last, 6))^s.words[9]^uint64(n))
	}
}
