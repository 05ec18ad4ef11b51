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

	longItems *[outboxLen]item
	longKeys  *[longKeysLen + slack]byte
	longCount int
	longEnd   uint32
	// recent finds, by hash, a long key that is already here. Without it a
	// frequent long key would make every worker write to one cache line.
	recent [recentLen]struct{ tag, item uint16 }

	inserter
}

func (o *outbox) open(d *Dictionary) {
	o.reduce = d.config.Reduce
	o.evicted = make([]kernel.Slot, outboxLen+1)[:0:outboxLen] // the last key needs slack too
	o.hashed = make([]item, outboxLen)
	o.longItems = new([outboxLen]item)
	o.longKeys = new([longKeysLen + slack]byte)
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

// addLong takes items whose keys are in text.
func (o *outbox) addLong(items []item, text []byte) error {
	source, keys := unsafe.Pointer(unsafe.SliceData(text)), unsafe.Pointer(o.longKeys)
	for i := range items {
		it := &items[i]
		recent, tag := &o.recent[it.hash%recentLen], uint16(it.hash>>16)
		if recent.tag == tag && int(recent.item) < o.longCount {
			if known := &o.longItems[recent.item]; known.size == it.size && sameLong(unsafe.Add(keys, known.at), unsafe.Add(source, it.at), int(it.size)) {
				if !o.reduce.Fold(&known.value, it.value) {
					return overflow(text[it.at:][:it.size])
				}
				continue
			}
		}
		if o.longCount == outboxLen || o.longEnd+it.size > longKeysLen {
			if it.size > longKeysLen/2 {
				if err := o.insert(items[i:i+1], text); err != nil {
					return err
				}
				continue
			}
			if err := o.flushLong(); err != nil {
				return err
			}
		}
		kept := &o.longItems[o.longCount]
		kept.hash, kept.value, kept.at, kept.size = it.hash, it.value, o.longEnd, it.size
		recent.tag, recent.item = tag, uint16(o.longCount)
		o.longCount++
		o.longEnd += it.size
		if it.size <= maxBlocks && int(it.at)+maxBlocks <= len(text) {
			copyBlocks(unsafe.Add(keys, kept.at), unsafe.Add(source, it.at))
		} else {
			copy(o.longKeys[kept.at:], text[it.at:][:it.size])
		}
	}
	return nil
}

func (o *outbox) flushLong() error {
	items := o.longItems[:o.longCount]
	o.longCount, o.longEnd = 0, 0
	return o.insert(items, o.longKeys[:])
}
