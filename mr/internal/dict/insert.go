package dict

import (
	"bytes"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill"
)

// patience is how many steps a worker circles among busy partitions before it
// sleeps. They take about as long as another worker's visit.
const patience = 4096

// item is a key and a value on their way into the dictionary. A key of up to
// kernel.MaxInline bytes can be read as a whole kernel.Key.
type item struct {
	hash     uint64
	value    int64
	at, size uint32 // the key, in the bytes that go with the items
}

func (it *item) key(keys []byte) []byte { return keys[it.at:][:it.size] }

// inserter is one worker's way into the dictionary.
type inserter struct {
	dict    *Dictionary
	records records

	generation int // of the chunk
	chunk      chunk
	chunkIndex int
	chunkLimit int // zero while there is no chunk
	added      int64

	byPartition []item
	pending     [][]item // what each partition still has to take
	counts      []int32
	next        int // the partition to start with, so that workers spread out

	group group
}

// insert adds items to the dictionary, spilling it as often as that takes.
func (w *inserter) insert(items []item, keys []byte) error {
	w.distribute(items)
	for {
		generation, blocked, err := w.insertPending(keys)
		if blocked == nil || err != nil {
			return err
		}
		if err := w.dict.makeRoom(generation, int(blocked.size)); err != nil {
			return err
		}
	}
}

func (w *inserter) distribute(items []item) {
	layout, counts, sorted := w.dict.layout, w.counts, w.byPartition
	clear(counts)
	for i := range items {
		counts[layout.partition(items[i].hash)]++
	}
	var start int32
	for p, n := range counts {
		w.pending[p], counts[p] = sorted[start:start+n], start
		start += n
	}
	for i := range items {
		next := &counts[layout.partition(items[i].hash)]
		sorted[*next] = items[i]
		*next++
	}
}

// insertPending returns the item for which there was no room, if any. It takes
// the partitions that are free first, and then waits for the others.
func (w *inserter) insertPending(keys []byte) (generation int, blocked *item, err error) {
	d := w.dict
	d.gate.RLock()
	defer d.gate.RUnlock()
	if d.err != nil {
		return 0, nil, d.err
	}
	if w.generation != d.generation {
		w.generation, w.chunkLimit = d.generation, 0
	}
	defer w.publish()
	left := 0
	for _, items := range w.pending {
		left += min(len(items), 1)
	}
	for step := 0; left > 0; step++ {
		i := (w.next + step) & (len(d.partitions) - 1)
		if len(w.pending[i]) == 0 {
			continue
		}
		p := &d.partitions[i]
		if step >= patience {
			p.mu.Lock()
		} else if !p.mu.TryLock() {
			continue
		}
		left--
		if w.pending[i], err = w.insertAndUnlock(p, w.pending[i], keys); err != nil {
			return 0, nil, err
		}
		if len(w.pending[i]) > 0 {
			return d.generation, &w.pending[i][0], nil
		}
	}
	return 0, nil, nil
}

// publish lets a spill see the records written so far.
func (w *inserter) publish() {
	if w.chunkLimit != 0 {
		w.dict.arena.saveChunk(w.chunkIndex, w.chunk)
	}
	w.dict.keys.Add(w.added)
	w.added = 0
}

// insertAndUnlock returns the items for which there was no room.
func (w *inserter) insertAndUnlock(p *partition, items []item, keys []byte) ([]item, error) {
	defer p.mu.Unlock()
	d := w.dict
	// Growing by the mean, a little early, makes all partitions grow at one time,
	// so that the workers share that work instead of waiting for each in turn.
	mean := int(d.Len()) >> d.layout.partitionBits
	p.reserve(mean+mean/32, d.layout, d.arena, &w.group.scratch)
	for len(items) > 0 {
		n := min(len(items), groupLen)
		if !p.reserve(p.keys+n, d.layout, d.arena, &w.group.scratch) {
			return items, nil
		}
		blocked, err := w.insertGroup(p, items[:n], keys)
		if err != nil || len(blocked) > 0 {
			items = items[n-len(blocked):]
			copy(items, blocked)
			return items, err
		}
		items = items[n:]
	}
	return nil, nil
}

// newRecord returns the offset of a record for it, or zero if there is no room.
func (w *inserter) newRecord(it *item, keys []byte) uint64 {
	size := recordLen(it.size)
	start := w.chunk.end
	if start+size+int(unsafe.Sizeof(kernel.Key{})) <= w.chunkLimit {
		w.chunk.end += size
		w.chunk.records++
	} else if start = w.overflowChunk(size); start == 0 {
		return 0
	}
	w.added++
	r, at := w.records, uint64(start)
	*r.value(at), *r.keyLen(at) = it.value, it.size
	if it.size <= kernel.MaxInline {
		*(*kernel.Key)(r.keyStart(at)) = *(*kernel.Key)(unsafe.Pointer(&keys[it.at]))
	} else {
		copy(r.key(at), it.key(keys))
	}
	return at
}

// overflowChunk places a record that does not fit in the worker's chunk.
func (w *inserter) overflowChunk(size int) (start int) {
	arena, room := w.dict.arena, chunkLen
	if size >= ownChunkLen {
		room = size
	}
	index, start := arena.newChunk(room)
	if start == 0 {
		return 0
	}
	fresh := chunk{start: start, end: start + size, records: 1}
	if size >= ownChunkLen {
		arena.saveChunk(index, fresh)
		return start
	}
	w.publish()
	w.chunk, w.chunkIndex, w.chunkLimit = fresh, index, start+room
	return start
}

func overflow(key []byte) error { return &spill.OverflowError{Key: bytes.Clone(key)} }
