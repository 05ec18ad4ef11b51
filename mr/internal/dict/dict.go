// Package dict is the combine step: it adds up values by key in memory, and
// gives the pairs back in order.
//
// A whole dictionary for each worker would hold the vocabulary once per core,
// and one shared table would make every core write to the line that holds
// "the". So each worker has a [Combiner] that fits its cache and absorbs the
// frequent keys, and passes what falls out, in batches, to one [Dictionary] in
// which each key lives once.
//
// The dictionary appends records to an arena and finds them through an index
// that is partitioned by hash, with a lock for each partition. When the budget
// allows no more growth it is sorted, handed to Config.Spill and emptied.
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
	// The seeds are random, so that no input can be made to collide.
	shortSeeds [4]uint64
	longSeed   maphash.Seed
	keys       atomic.Int64

	// gate is shared while inserting, and exclusive while emptying.
	gate       sync.RWMutex
	generation int   // how often the dictionary has been emptied
	err        error // a failed spill has lost counts, so all that follows fails
	sealed     bool

	arena      *arena
	layout     layout
	partitions []partition

	sortOnce sync.Once
	sorted   *buckets
}

// New returns an empty dictionary that grows as far as the budget lets it.
func New(c Config) (*Dictionary, error) {
	arena, err := newArena(c.Budget, int(c.Limit))
	if err != nil {
		return nil, err
	}
	// Enough partitions that workers seldom meet, and that none outgrows its tag bits.
	partitionBits := bits.Len(uint(max(min(2*c.Workers, maxPartitions), minPartitions, len(arena.bytes)>>30) - 1))
	d := &Dictionary{
		config:     c,
		shortSeeds: [4]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()},
		longSeed:   maphash.MakeSeed(),
		arena:      arena,
		layout:     newLayout(partitionBits, len(arena.bytes)),
		partitions: make([]partition, 1<<partitionBits),
	}
	c.Budget.OnPressure(floor(c.MaxKey), d.shrink)
	return d, nil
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
	d.keys.Store(0)
	for i := range d.partitions {
		d.partitions[i].segments, d.partitions[i].keys = nil, 0
	}
	d.arena.reset()
	return d.err
}

// makeRoom spills, unless another worker has done so since generation.
func (d *Dictionary) makeRoom(generation, keyLen int) error {
	d.gate.Lock()
	defer d.gate.Unlock()
	if d.generation != generation {
		return d.err
	}
	if d.Len() == 0 {
		return d.arena.refusal(keyLen)
	}
	if d.config.Budget.Pool().Shared() {
		defer d.arena.release() // so that the other jobs get their chance
	}
	return d.empty(d.config.Spill)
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
