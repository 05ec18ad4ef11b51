package unpack

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"path"
	"strings"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/source"
)

const (
	hashSize   = 8
	bucketSize = 64 * hashSize
	// unchargedNames is how large a table may be without a lease, and namesShare its most, as a divisor of the budget.
	unchargedNames = 32 << 10
	namesShare     = 32
)

// unpackedName is the same for all names that unpack to one path.
func unpackedName(name string) string { return strings.TrimPrefix(path.Clean(name), "/") }

// A nameSet holds any number of names, as hashes of 64 bits. Its table doubles
// when a bucket is full, and moves to disk when it outgrows its share of the budget.
type nameSet struct {
	u       *Unpacker
	buckets uint64
	table   []byte
	lease   *memory.Lease
	file    *source.Scratch // in place of table
	err     error           // the first failure of the disk
	buffer  [bucketSize]byte
}

func (u *Unpacker) newNameSet() *nameSet {
	lease, _ := u.budget.Reserve(0, "the names in a tar archive") // nothing is never refused
	return &nameSet{u: u, buckets: 1, table: make([]byte, bucketSize), lease: lease}
}

func (n *nameSet) close() {
	if n.lease.Release(); n.file != nil {
		_ = n.file.Close() // nothing in it is needed
	}
}

// hash is never zero, which marks a free slot.
func (n *nameSet) hash(name string) uint64 {
	return max(1, maphash.String(n.u.seed, unpackedName(name)))
}

func (n *nameSet) has(name string) bool {
	_, found := n.find(n.hash(name))
	return found
}

func (n *nameSet) add(name string) {
	for hash := n.hash(name); n.err == nil; n.double() {
		if at, _ := n.find(hash); at < bucketSize {
			n.write(binary.LittleEndian.AppendUint64(n.buffer[:0], hash), hash%n.buckets*bucketSize+at)
			return
		}
	}
}

// find returns the offset in its bucket of a hash, or else of the first free slot, or else bucketSize.
func (n *nameSet) find(hash uint64) (at uint64, found bool) {
	for bucket := n.read(hash % n.buckets); at < bucketSize; at += hashSize {
		if slot := binary.LittleEndian.Uint64(bucket[at:]); slot == hash || slot == 0 {
			return at, slot == hash
		}
	}
	return at, false
}

// double splits each bucket by the next bit of its hashes.
func (n *nameSet) double() {
	if n.file == nil {
		n.growTable()
	}
	for i := uint64(0); i < n.buckets && n.err == nil; i++ {
		var halves [2][bucketSize]byte
		var used [2]int
		for rest := n.read(i); len(rest) > 0; rest = rest[hashSize:] {
			half := binary.LittleEndian.Uint64(rest) / n.buckets % 2
			used[half] += copy(halves[half][used[half]:], rest[:hashSize])
		}
		n.write(halves[0][:], i*bucketSize)
		n.write(halves[1][:], (n.buckets+i)*bucketSize)
	}
	n.buckets *= 2
}

func (n *nameSet) growTable() {
	budget, old := n.u.budget, n.table
	size := 2 * int64(len(old))
	// The lease also covers the smaller tables, which are garbage for a while.
	if size <= unchargedNames || size <= budget.Pool().Limit()/namesShare && !budget.Busy(size) && n.lease.Resize(2*size) == nil {
		n.table = make([]byte, size)
	} else if n.file, n.err = n.u.set.NewScratch(); n.err == nil {
		n.table = nil
		defer n.lease.Release()
	}
	n.write(old, 0)
}

func (n *nameSet) read(bucket uint64) []byte {
	if n.file == nil {
		return n.table[bucket*bucketSize:][:bucketSize]
	}
	_, err := n.file.ReadAt(n.buffer[:], int64(bucket*bucketSize))
	n.fail(err)
	return n.buffer[:]
}

func (n *nameSet) write(data []byte, offset uint64) {
	if n.file == nil {
		copy(n.table[offset:], data)
		return
	}
	_, err := n.file.WriteAt(data, int64(offset))
	n.fail(err)
}

func (n *nameSet) fail(err error) {
	if err != nil && n.err == nil {
		n.err = fmt.Errorf("the names of its members need a temporary file: %w (see Job.TempDir)", err)
	}
}
