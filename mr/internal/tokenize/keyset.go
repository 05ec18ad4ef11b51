package tokenize

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"

	"example.com/wordcount/mr/internal/memory"
)

// A keySet holds the distinct keys of one record.
//
// Keys lie in blocks, each after its length, so that growing copies nothing, and
// an open-addressed table points at them. Most records are a few words, so
// emptying the table must cost nothing: places run on from record to record, and
// a slot is free if its place lies before the current one.
type keySet struct {
	mapper *Mapper
	seed   maphash.Seed

	slots  []uint64 // high bits of the hash, then the place
	usual  []uint64
	blocks [][]byte // the first needs no lease, and a long key has one to itself
	origin uint64   // place of the first block; never 0
	keys   int
	lease  *memory.Lease // for the blocks after the first, and an enlarged table
}

const (
	placeBits   = 44
	placeMask   = 1<<placeBits - 1
	keyBlockLen = 64 << 10
	lengthLen   = 4
	usualSlots  = 8192
)

func newKeySet(m *Mapper) *keySet {
	slots := make([]uint64, usualSlots)
	lease, _ := m.memory.Reserve(0, "the distinct keys of one record") // nothing is never refused
	return &keySet{
		mapper: m, lease: lease, seed: maphash.MakeSeed(),
		slots: slots, usual: slots, blocks: [][]byte{make([]byte, 0, keyBlockLen)}, origin: 1,
	}
}

func (s *keySet) add(key []byte) (added bool, err error) {
	hash := maphash.Bytes(s.seed, key)
	mask := uint64(len(s.slots) - 1)
	i := hash & mask
	for ; s.slots[i]&placeMask >= s.origin; i = (i + 1) & mask {
		if slot := s.slots[i]; slot^hash <= placeMask {
			at := slot&placeMask - s.origin
			if bytes.Equal(firstKey(s.blocks[at/keyBlockLen][at%keyBlockLen:]), key) {
				return false, nil
			}
		}
	}
	last := len(s.blocks) - 1
	if size := lengthLen + len(key); len(s.blocks[last])+size > keyBlockLen {
		size = max(size, keyBlockLen)
		if err := s.reserve(size); err != nil {
			return false, err
		}
		s.blocks = append(s.blocks, make([]byte, 0, size))
		last++
	}
	s.slots[i] = hash&^placeMask | s.place(last, len(s.blocks[last]))
	s.blocks[last] = append(binary.LittleEndian.AppendUint32(s.blocks[last], uint32(len(key))), key...)
	if s.keys++; s.keys > len(s.slots)/2 {
		return true, s.enlarge()
	}
	return true, nil
}

func (s *keySet) place(block, at int) uint64 {
	return s.origin + uint64(block)*keyBlockLen + uint64(at)
}

func firstKey(entries []byte) []byte {
	return entries[lengthLen:][:binary.LittleEndian.Uint32(entries)]
}

// enlarge doubles the table. The blocks have every key, so the old table can go first.
func (s *keySet) enlarge() error {
	size := 2 * len(s.slots)
	growth := size
	if len(s.slots) > usualSlots {
		s.slots, growth = s.usual, size/2
	}
	if err := s.reserve(growth * wordLen); err != nil {
		return err
	}
	s.slots = make([]uint64, size)
	mask := uint64(size - 1)
	for b, block := range s.blocks {
		for at := 0; at < len(block); {
			key := firstKey(block[at:])
			hash := maphash.Bytes(s.seed, key)
			i := hash & mask
			for s.slots[i] != 0 {
				i = (i + 1) & mask
			}
			s.slots[i] = hash&^placeMask | s.place(b, at)
			at += lengthLen + len(key)
		}
	}
	return nil
}

func (s *keySet) reserve(n int) error {
	err := s.lease.Resize(s.lease.Size() + int64(n))
	if _, refused := errors.AsType[*memory.TooLargeError](err); refused {
		// The refusal speaks of one step, and the record may need any number more.
		return s.mapper.locate(fmt.Errorf(
			"Tokens.DocFreq holds the distinct keys of a record, and this one has more than the %d that fit; raise Job.Memory", s.keys))
	}
	return err
}

// reset empties the set, and ends its lease.
func (s *keySet) reset() {
	last := len(s.blocks) - 1
	s.origin = s.place(last, len(s.blocks[last]))
	clear(s.blocks[1:])
	s.blocks = append(s.blocks[:0], s.blocks[0][:0])
	s.slots, s.keys = s.usual, 0
	s.lease.Release()
	if s.origin > placeMask/2 {
		clear(s.slots)
		s.origin = 1
	}
}
