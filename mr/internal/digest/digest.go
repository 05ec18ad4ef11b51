// Package digest sums content in pieces that come in any order, from any worker.
//
// A hash such as XXH64 must see its input in order, or else in fixed blocks,
// which the splits of a file are not. A CRC is a remainder of polynomial
// division, so the sum of a piece can be moved to its place by a multiplication.
// Processors compute two CRCs of 32 bits directly, and together they make one of
// 64. The sum of a prefix is also all that is needed to go on from there.
package digest

import (
	"hash/crc32"
	"sync"

	"example.com/wordcount/mr/internal/kernel"
)

// A Digest stands for the first Length bytes of some content. Stores keep them,
// so the sum never changes: CRC-32 above CRC-32C, both without inversions.
type Digest struct {
	Length int64
	Sum    uint64
}

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// Of returns the digest of data.
func Of(data []byte) Digest { return Digest{}.Append(data) }

// foldPowers are for the product of the two polynomials, so that one fold keeps both CRCs.
var foldPowers = [2]uint64{0xec91fb0aa25b5e25, 0x53b812aa3a838a9b}

// Append returns the digest of the content with data after it.
func (d Digest) Append(data []byte) Digest {
	const worthFolding = 16 << 10
	if len(data) >= worthFolding {
		var residue [kernel.FoldLen]byte
		if n := kernel.Chosen().Fold(&residue, data, &foldPowers); n > 0 {
			d, data = d.Insert(d.Length, Digest{int64(n), Digest{}.update(residue[:]).Sum}), data[n:]
		}
	}
	return d.update(data)
}

func (d Digest) update(data []byte) Digest {
	const step = 24 << 10 // the second CRC finds the bytes in the first cache
	high, low := ^uint32(d.Sum>>32), ^uint32(d.Sum)
	for rest := data; len(rest) > 0; rest = rest[min(step, len(rest)):] {
		piece := rest[:min(step, len(rest))]
		high, low = crc32.Update(high, crc32.IEEETable, piece), crc32.Update(low, castagnoli(), piece)
	}
	return Digest{d.Length + int64(len(data)), uint64(^high)<<32 | uint64(^low)}
}

// Insert returns the digest with a piece at offset. What lies before the last
// piece, and has not been inserted yet, stands as zeros.
func (d Digest) Insert(offset int64, piece Digest) Digest {
	end := offset + piece.Length
	length := max(d.Length, end)
	return Digest{length, pad(d.Sum, length-d.Length) ^ pad(piece.Sum, length-end)}
}

// pad returns the sum of the content with n zeros after it.
func pad(sum uint64, n int64) uint64 {
	if sum == 0 {
		return 0
	}
	return uint64(shift(uint32(sum>>32), n, crc32.IEEE))<<32 | uint64(shift(uint32(sum), n, crc32.Castagnoli))
}

// shift multiplies by x to the power of 8n. The bits are reflected: x⁰ is the highest.
func shift(crc uint32, n int64, polynomial uint32) uint32 {
	for power := uint32(1 << (31 - 8)); n > 0; n >>= 1 {
		if n&1 != 0 {
			crc = multiply(crc, power, polynomial)
		}
		power = multiply(power, power, polynomial)
	}
	return crc
}

func multiply(a, b, polynomial uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b & -(a >> 31)
		b = b>>1 ^ polynomial&-(b&1)
	}
	return product
}
