package dict

import (
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill"
)

const (
	// outboxLen items make the few shared writes of a visit to the dictionary negligible.
	outboxLen   = 4096
	longKeysLen = 192 << 10
	recentLen   = outboxLen

	outboxFootprint = int64(outboxLen*(unsafe.Sizeof(kernel.Slot{})+2*unsafe.Sizeof(item{})) + longKeysLen +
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
	// frequent long key would make every worker write to one cache line.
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
	seeds, slots := &o.dict.seeds.words, o.evicted
	items := o.hashed[:len(slots)]
	for i := range slots {
		key := &slots[i].Key
		hash := mix(mix(key.A^seeds[0], key.B^seeds[1])^seeds[2], key.C^seeds[3])
		items[i] = item{hash: hash, value: slots[i].Value, at: uint32(i * slotLen), size: uint32(key.Len())}
	}
	o.evicted = slots[:0]
	return o.insert(items, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(slots))), len(slots)*slotLen))
}

func (o *outbox) addLong(key []byte, hash uint64, value int64) error {
	it := item{hash: hash, value: value, size: uint32(len(key))}
	from, keys := unsafe.Pointer(unsafe.SliceData(key)), unsafe.Pointer(unsafe.SliceData(o.longKeys))
	recent := &o.recent[it.hash%recentLen]
	tag := uint16(it.hash >> 16)
	if i := int(recent.item); recent.tag == tag && i < len(o.longItems) {
		if known := &o.longItems[i]; known.size == it.size && sameLong(unsafe.Add(keys, known.at), from, len(key)) {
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
	copyLong(unsafe.Add(keys, it.at), from, len(key))
	o.longItems = append(o.longItems, it)
	o.longKeys = o.longKeys[:len(o.longKeys)+len(key)]
	return nil
}

func (o *outbox) flushLong() error {
	items, keys := o.longItems, o.longKeys
	o.longItems, o.longKeys = items[:0], keys[:0]
	return o.insert(items, keys)
}
