package dict

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill"
)

const (
	// outboxLen items give each of maxPartitions enough to be worth its lock.
	outboxLen   = 4096
	longKeysLen = 192 << 10
	recentLen   = outboxLen

	outboxFootprint = int64(outboxLen*(unsafe.Sizeof(kernel.Slot{})+3*unsafe.Sizeof(item{})) + longKeysLen +
		trialLen*unsafe.Sizeof(kernel.Slot{}) + unsafe.Sizeof(Combiner{}))
)

// outbox gathers keys until there are enough to visit the dictionary. Short and
// long keys travel apart, so that each loop sees one shape of key.
type outbox struct {
	reduce  spill.Reducer
	evicted []kernel.Slot
	hashed  []item

	longItems []item
	longKeys  []byte
	// recent finds, by hash, a long key that is already here. Without it a
	// frequent long key would make every worker queue for one partition.
	recent [recentLen]struct{ tag, item uint16 }

	inserter
}

func (o *outbox) open(d *Dictionary) {
	o.reduce = d.config.Reduce
	o.evicted = make([]kernel.Slot, 0, outboxLen)
	o.hashed = make([]item, outboxLen)
	o.longItems = make([]item, 0, outboxLen)
	o.longKeys = make([]byte, 0, longKeysLen)
	o.dict, o.records = d, d.arena.records()
	o.byPartition = make([]item, outboxLen)
	o.pending, o.counts = make([][]item, len(d.partitions)), make([]int32, len(d.partitions))
	o.next = rand.IntN(len(d.partitions))
}

// reserveShort makes room for n more evicted slots.
func (o *outbox) reserveShort(n int) error {
	if len(o.evicted)+n > cap(o.evicted) {
		return o.flushShort()
	}
	return nil
}

func (o *outbox) flushShort() error {
	const slotLen = int(unsafe.Sizeof(kernel.Slot{}))
	seeds, slots := &o.dict.shortSeeds, o.evicted
	items := o.hashed[:len(slots)]
	for i := range slots {
		key := &slots[i].Key
		hash := mix(mix(key.A^seeds[0], key.B^seeds[1])^seeds[2], key.C^seeds[3])
		items[i] = item{hash: hash, value: slots[i].Value, at: uint32(i * slotLen), size: uint32(key.Len())}
	}
	o.evicted = slots[:0]
	return o.insert(items, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(slots))), len(slots)*slotLen))
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

func (o *outbox) addLong(key []byte, hash uint64, value int64) error {
	it := item{hash: hash, value: value, size: uint32(len(key))}
	recent := &o.recent[it.hash%recentLen]
	tag := uint16(it.hash >> 16)
	if i := int(recent.item); recent.tag == tag && i < len(o.longItems) {
		if known := &o.longItems[i]; known.hash == it.hash && bytes.Equal(known.key(o.longKeys), key) {
			if !o.reduce.Fold(&known.value, value) {
				return overflow(key)
			}
			return nil
		}
	}
	if len(key) > longKeysLen/2 {
		return o.insert([]item{it}, key)
	}
	if len(o.longItems) == outboxLen || len(o.longKeys)+len(key) > longKeysLen {
		if err := o.flushLong(); err != nil {
			return err
		}
	}
	it.at, recent.tag, recent.item = uint32(len(o.longKeys)), tag, uint16(len(o.longItems))
	o.longItems, o.longKeys = append(o.longItems, it), append(o.longKeys, key...)
	return nil
}

func (o *outbox) flushLong() error {
	items, keys := o.longItems, o.longKeys
	o.longItems, o.longKeys = items[:0], keys[:0]
	return o.insert(items, keys)
}
