package dict

import (
	"bytes"
	"runtime"
	"sync/atomic"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill"
)

// An insertion misses the cache, once for its line of the index and, if the key
// is known, again for the record. So the kernel searches the lines a few steps
// ahead, and fetches both.
const (
	stepLen     = 8
	searchAhead = 2 * stepLen
)

// item is a key and a value on their way into the dictionary. Once in an
// outbox, a key of less than maxBlocks bytes can be read as that many.
type item struct {
	hash     uint64
	value    int64
	at, size uint32 // the key, in the bytes that go with the items
}

// inserter is one worker's way into the dictionary.
type inserter struct {
	dict    *Dictionary
	records records

	generation int    // of the chunk
	chunk      *chunk // nil if there is none
	end, limit uint64 // of the chunk's records, and of its room

	written, added int64 // records and keys of this visit
	visits, moved  int64 // in all, for the benchmark of contention

	searches [outboxLen + searchAhead + stepLen + kernel.SearchAhead]kernel.Search
}

// insert adds up to outboxLen items to the dictionary, growing or spilling it as often as that takes.
func (w *inserter) insert(items []item, keys []byte) error {
	for len(items) > 0 {
		done, full, err := w.visit(items, unsafe.Pointer(unsafe.SliceData(keys)))
		if items = items[done:]; err == nil && len(items) > 0 {
			full.items, full.keyLen = len(items), int(items[0].size)
			err = w.dict.makeRoom(full)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// visit inserts items until there is no room, and returns how many.
func (w *inserter) visit(items []item, keys unsafe.Pointer) (done int, full shortage, err error) {
	d := w.dict
	d.gate.RLock()
	defer d.gate.RUnlock()
	if d.err != nil {
		return 0, full, d.err
	}
	if w.generation != d.generation {
		w.generation, w.chunk, w.end, w.limit = d.generation, nil, 0, 0
	}
	defer w.publish(len(items))
	full = shortage{generation: d.generation, segments: len(d.index.segments)}
	if full.inIndex = d.claimed.Add(int64(len(items))) > d.index.capacity(); full.inIndex {
		return 0, full, nil
	}

	d.index.locate(w.searches[:], items)
	search := func(from, n int) {
		d.config.Kernel.Search(w.records.base, w.searches[from:], n, d.index.refMask)
	}
	clear(w.searches[len(items):][:searchAhead+stepLen+kernel.SearchAhead])
	search(0, searchAhead)
	for ; done < len(items); done++ {
		if done%stepLen == 0 {
			search(done+searchAhead, stepLen)
			kernel.Prefetch(unsafe.Add(w.records.base, w.end), []uint64{512, 576, 640})
		}
		if ok, err := w.insertOne(&items[done], keys, w.searches[done]); !ok {
			return done, full, err
		}
	}
	w.moved += int64(done)
	return done, full, nil
}

// publish lets a spill see the records written so far, and gives back what is left of a claim.
func (w *inserter) publish(claim int) {
	if w.chunk != nil {
		w.chunk.end = w.end
	}
	w.dict.claimed.Add(w.written - int64(claim))
	w.dict.keys.Add(w.added)
	w.written, w.added = 0, 0
	w.visits++
}

// insertOne reports whether there was room. No slot before that of the search holds the key.
func (w *inserter) insertOne(it *item, keys unsafe.Pointer, s kernel.Search) (ok bool, err error) {
	r, key, refMask := w.records, unsafe.Add(keys, it.at), w.dict.index.refMask
	for left := segmentLen / 2; left > 0; {
		slot := atomic.LoadUint64(r.slot(s.Slot))
		if slot == 0 {
			at, end := w.end, w.end+recordLen(it.size)
			if end+slack <= w.limit && it.size <= maxBlocks && fitsHeader(it.size, it.value) {
				*r.header(at) = newHeader(it.size, uint64(it.value))
				copyBlocks(r.keyStart(at), key)
			} else if at, end = w.draft(key, it.size, it.value); at == 0 {
				return false, nil
			}
			if atomic.CompareAndSwapUint64(r.slot(s.Slot), 0, s.Tag|at/refUnit) {
				w.keep(end)
				w.added++
				return true, nil
			}
			continue
		}
		if ref := slot ^ s.Tag; ref <= refMask && r.keyLen(ref*refUnit) == it.size {
			var same bool
			if at := ref * refUnit; it.size > kernel.MaxInline {
				same = sameLong(r.keyStart(at), key, int(it.size))
			} else {
				a, b, keep := (*kernel.Key)(r.keyStart(at)), (*kernel.Key)(key), &kernel.KeyMasks[it.size]
				same = (a.A^b.A)&keep.A|(a.B^b.B)&keep.B|(a.C^b.C)&keep.C == 0
			}
			if same {
				h := r.header(ref * refUnit)
				old := atomic.LoadUint32(h)
				if w.dict.config.Reduce == nil && uint64(it.value) < wideValue && uint64(old>>8)+uint64(it.value) < wideValue &&
					atomic.CompareAndSwapUint32(h, old, old+uint32(it.value)<<8) {
					return true, nil
				}
				return w.fold(s, it.value)
			}
		}
		s.Slot, left = nextSlot(s.Slot), left-1
	}
	return false, nil // only a broken hash crowds a segment so; a spill empties it
}

// fold reduces a value into the record of a slot, whatever its form, and reports whether there was room.
func (w *inserter) fold(s kernel.Search, value int64) (ok bool, err error) {
	for r := w.records; !ok; {
		at := w.dict.index.record(atomic.LoadUint64(r.slot(s.Slot)))
		h := atomic.LoadUint32(r.header(at))
		old, keyLen := int64(h>>8), h&longLen
		switch h >> 8 {
		case fillerValue:
			runtime.Gosched() // another worker is about to point the slot at a wide copy
			continue
		case wideValue:
			old = atomic.LoadInt64(r.wideValue(at))
		}
		total := old
		switch {
		case !w.dict.config.Reduce.Fold(&total, value):
			return false, overflow(r.key(at))
		case h>>8 == wideValue:
			ok = atomic.CompareAndSwapInt64(r.wideValue(at), old, total)
		case fitsHeader(keyLen, total):
			ok = atomic.CompareAndSwapUint32(r.header(at), h, newHeader(keyLen, uint64(total)))
		default:
			wide, end := w.draft(r.keyStart(at), keyLen, total)
			if wide == 0 {
				return false, nil
			}
			if ok = atomic.CompareAndSwapUint32(r.header(at), h, newHeader(keyLen, fillerValue)); ok {
				atomic.StoreUint64(r.slot(s.Slot), s.Tag|wide/refUnit)
				w.keep(end)
			}
		}
	}
	return true, nil
}

// draft writes a record after the worker's last, and returns its offset and its
// end, or zero if there is no room. The next draft replaces it unless it is kept.
func (w *inserter) draft(key unsafe.Pointer, keyLen uint32, value int64) (at, end uint64) {
	if need := maxFiller + recordLen(keyLen) + slack; w.end+need > w.limit && !w.nextChunk(int(need)) {
		return 0, 0
	}
	r, at := w.records, w.end
	if fitsHeader(keyLen, value) {
		*r.header(at) = newHeader(keyLen, uint64(value))
	} else {
		at += headerLen + wideFieldsLen + at%8
		*r.header(w.end) = newHeader(uint32(at-w.end-headerLen), fillerValue)
		*r.wideLen(at), *r.wideValue(at), *r.header(at) = keyLen, value, newHeader(min(keyLen, longLen), wideValue)
	}
	copy(r.key(at), unsafe.Slice((*byte)(key), keyLen))
	return at, at + recordLen(keyLen)
}

func (w *inserter) keep(end uint64) {
	w.end = end
	w.chunk.records++
	w.written++
}

// nextChunk reports whether there was room for a chunk of at least n bytes.
func (w *inserter) nextChunk(n int) bool {
	if w.chunk != nil {
		w.chunk.end = w.end
	}
	size := max(chunkLen/n, 1) * n // records of one size then leave no gap
	c := w.dict.arena.newChunk(size)
	if c != nil {
		// A larger chunk is for one record, even if that is not kept: notes count from a chunk's start in 16 bits.
		w.chunk, w.end, w.limit = c, c.start, c.start+uint64(min(size, chunkLen))
	}
	return c != nil
}

func overflow(key []byte) error { return &spill.OverflowError{Key: bytes.Clone(key)} }
