// Package dict is the combine step: it adds up values by key in memory, and
// gives the pairs back in order.
//
// A whole dictionary for each worker would hold the vocabulary once per core,
// and one shared table would make every core write to the line that holds
// "the". So each worker has a [Combiner] that fits its cache and absorbs the
// frequent keys, and passes what falls out, in batches, to one [Dictionary] in
// which each key lives once.
//
// The dictionary appends records to an arena and finds them through a hash
// index. Workers fill slots and change values with compare-and-swap, since locks
// would need more partitions for more workers, and so guard ever fewer keys each.
// They stop only while the index grows. When the budget allows no more growth,
// the dictionary is sorted, handed to Config.Spill and emptied.
package dict

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/spill"
)

// Config describes a dictionary.
type Config struct {
	Kernel  kernel.Kernel
	Workers int
	// TablePages is the size of each combiner's table in huge pages, a power of two.
	TablePages int
	Budget     *memory.Budget
	Limit      int64 // the most to hold, even if the budget has more
	MaxKey     int
	Reduce     spill.Reducer
	// Spill saves the pairs of a dictionary that has to be emptied. Workers
	// that have something to add wait for it.
	Spill func(spill.Parts) error
}

// Dictionary holds each key once. It is safe for concurrent use.
type Dictionary struct {
	config Config
	seeds  seeds
	arena  *arena

	// These change only while gate is exclusive.
	index         index
	firstSegments int   // how many the index starts with
	generation    int   // how often the dictionary has been emptied
	err           error // a failed spill has lost counts, so all that follows fails
	sealed        bool

	_ [128]byte // what every visit writes stays off the cache lines that it reads
	// gate is shared while inserting, and exclusive while growing or emptying.
	gate    sync.RWMutex
	keys    atomic.Int64
	claimed atomic.Int64 // records, and the items that are being inserted
	_       [128]byte

	sortOnce sync.Once
	sorted   *buckets
}

// New returns an empty dictionary that grows as far as the budget lets it.
func New(c Config) (*Dictionary, error) {
	arena, err := newArena(c.Budget, int(c.Limit), c.Workers)
	if err != nil {
		return nil, err
	}
	d := &Dictionary{config: c, seeds: seeds{bytes: maphash.MakeSeed()}, arena: arena, index: newIndex(len(arena.bytes))}
	for i := range d.seeds.words {
		d.seeds.words[i] = rand.Uint64()
	}
	d.planIndex(0)
	c.Budget.OnPressure(floor(c.MaxKey), d.shrink)
	return d, nil
}

// planIndex chooses the size of the next index: enough for that many keys and
// every worker's outbox, and so much that a full arena does not exhaust the tags.
func (d *Dictionary) planIndex(keys int64) {
	size := len(d.arena.bytes)
	least := min(max(16, 2*d.config.Workers, size>>30), size/8/segmentSize)
	d.firstSegments = 1 << bits.Len(uint(max(least, int((keys+maxLoad-1)/maxLoad), 1)-1))
}

// Len is the number of keys held now.
func (d *Dictionary) Len() int64 { return d.keys.Load() }

// Empty passes the pairs in order to save, or drops them if it is nil, and
// starts afresh. What the combiners hold stays with them.
func (d *Dictionary) Empty(save func(spill.Parts) error) error {
	d.gate.Lock()
	defer d.gate.Unlock()
	return d.empty(save)
}

func (d *Dictionary) empty(save func(spill.Parts) error) error {
	if d.err == nil && save != nil {
		d.err = save(d.bucketize())
	}
	d.generation++
	d.planIndex(d.keys.Swap(0))
	d.claimed.Store(0)
	d.index.segments = nil
	d.arena.reset()
	return d.err
}

// shortage is what a worker saw when it found no room for its items.
type shortage struct {
	generation, segments int
	inIndex              bool
	items, keyLen        int
}

// makeRoom grows the index or spills, unless another worker has done so already.
func (d *Dictionary) makeRoom(s shortage) error {
	d.gate.Lock()
	defer d.gate.Unlock()
	if d.generation != s.generation || len(d.index.segments) != s.segments {
		return d.err
	}
	if s.inIndex && (d.growIndex() || d.claimed.Load()+int64(s.items) <= d.index.capacity()) {
		return nil
	}
	if d.Len() == 0 {
		if s.segments*maxLoad < 2*outboxLen {
			return d.arena.refusal(s.keyLen)
		}
		err := d.empty(nil) // the index itself took the room
		d.firstSegments = 1
		return err
	}
	if d.config.Budget.Pool().Shared() {
		defer d.arena.release() // so that the other jobs get their chance
	}
	return d.empty(d.config.Spill)
}

func (d *Dictionary) growIndex() bool {
	if len(d.index.segments) == 0 {
		return d.index.start(d.firstSegments, d.config.Workers, d.arena)
	}
	return d.index.double(d.config.Workers, d.arena)
}

// shrink gives the dictionary's memory to another tenant of the budget.
func (d *Dictionary) shrink() {
	d.gate.Lock()
	defer d.gate.Unlock()
	if d.sealed {
		return
	}
	save := d.config.Spill
	if d.Len() == 0 {
		save = nil
	}
	_ = d.empty(save) // the error stays in d.err
	d.arena.release()
	d.planIndex(0)
}

// Seal ends insertion and spilling, once every combiner is drained.
func (d *Dictionary) Seal() error {
	d.gate.Lock()
	defer d.gate.Unlock()
	d.sealed = true
	d.config.Budget.OnPressure(0, nil)
	return d.err
}

// Longest is a bound on the length of the keys of a sealed dictionary.
func (d *Dictionary) Longest() int { return d.arena.longest }

// Sorted returns the pairs of a sealed dictionary whose keys start with prefix,
// in order.
func (d *Dictionary) Sorted(prefix []byte) spill.Parts { return d.sortedBuckets().within(prefix) }

// Unsorted returns the pairs of a sealed dictionary in no order, which is faster.
func (d *Dictionary) Unsorted() spill.Parts { return chunkParts{d.arena} }

// Lookup finds a key in a sealed dictionary.
func (d *Dictionary) Lookup(key []byte) (int64, bool) { return d.sortedBuckets().lookup(key) }

func (d *Dictionary) sortedBuckets() *buckets {
	d.sortOnce.Do(func() { d.sorted = d.bucketize() })
	return d.sorted
}

// Close gives the memory back. No key that was read may be used afterwards.
func (d *Dictionary) Close() error {
	_ = d.Seal()
	d.config.Budget.ReleaseDictionary()
	return d.arena.region.Free()
}
