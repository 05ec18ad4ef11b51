package tokenize

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
)

// A keySet holds the distinct keys of one record.
//
// Keys lie in an arena, each after its length, and an open-addressed table
// points at them. Most records are a few words, so emptying the table must cost
// nothing: a slot holds a key's place in all that the arena has ever held, and
// is free if that lies before the current record.
type keySet struct {
	mapper *Mapper
	seed   maphash.Seed

	slots    []uint64 // high bits of the hash, then the place
	standing []uint64
	arena    *buffer
	origin   uint64 // place of the arena's first byte; never 0
	keys     int
}

const (
	placeBits     = 44
	placeMask     = 1<<placeBits - 1
	lengthLen     = 4
	slotLen       = 8
	standingSlots = 8192
	keySetName    = "the distinct keys of one record under --doc-freq"
)

func newKeySet(m *Mapper) *keySet {
	slots := make([]uint64, standingSlots)
	return &keySet{
		mapper: m, seed: maphash.MakeSeed(),
		slots: slots, standing: slots, arena: m.newLastingBuffer(keySetName), origin: 1,
	}
}

func (s *keySet) add(key []byte) (added bool, err error) {
	hash := maphash.Bytes(s.seed, key)
	mask := uint64(len(s.slots) - 1)
	i := hash & mask
	for ; s.slots[i]&placeMask >= s.origin; i = (i + 1) & mask {
		if slot := s.slots[i]; slot^hash <= placeMask && bytes.Equal(s.keyAt(slot&placeMask-s.origin), key) {
			return false, nil
		}
	}
	if err := s.arena.reserve(lengthLen + len(key)); err != nil {
		return false, err
	}
	s.slots[i] = hash&^placeMask | (s.origin + uint64(len(s.arena.bytes)))
	s.arena.bytes = append(binary.LittleEndian.AppendUint32(s.arena.bytes, uint32(len(key))), key...)
	if s.keys++; s.keys > len(s.slots)/2 {
		return true, s.enlarge()
	}
	return true, nil
}

func (s *keySet) keyAt(at uint64) []byte {
	entry := s.arena.bytes[at:]
	return entry[lengthLen:][:binary.LittleEndian.Uint32(entry)]
}

// enlarge doubles the table. The arena has every key, so the old table can go first.
func (s *keySet) enlarge() error {
	size := 2 * len(s.slots)
	s.releaseSlots()
	if err := s.mapper.lender.grow(size*slotLen, keySetName); err != nil {
		return s.mapper.locate(err)
	}
	s.slots = make([]uint64, size)
	mask := uint64(size - 1)
	for at := uint64(0); at < uint64(len(s.arena.bytes)); {
		key := s.keyAt(at)
		hash := maphash.Bytes(s.seed, key)
		i := hash & mask
		for s.slots[i] != 0 {
			i = (i + 1) & mask
		}
		s.slots[i] = hash&^placeMask | (s.origin + at)
		at += lengthLen + uint64(len(key))
	}
	return nil
}

func (s *keySet) releaseSlots() {
	if size := len(s.slots); size > standingSlots {
		s.slots = s.standing
		s.mapper.lender.shrink(size * slotLen)
	}
}

// reset empties the set, and gives back what it was charged.
func (s *keySet) reset() {
	s.origin += uint64(len(s.arena.bytes))
	s.keys = 0
	s.arena.release()
	s.releaseSlots()
	if s.origin > placeMask/2 {
		clear(s.slots)
		s.origin = 1
	}
}
