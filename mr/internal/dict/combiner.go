package dict

import (
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
)

const (
	// A small table serves until trialMisses, so that a small job touches little memory.
	trialLen    = 1 << 11
	trialMisses = 1 << 14
	// If more than one token in coldShare missed, the next homes are worth prefetching.
	coldShare = 16
)

// Footprint is the memory of one worker: its combiner, with a table of that
// many huge pages, and its part in a sort.
func Footprint(tablePages int) int64 {
	return int64(tablePages)*memory.HugePage + outboxFootprint + sorterFootprint
}

// Combiner is one worker's cache in front of the dictionary.
//
// Short keys sit in a table whose slots form pairs. The kernels try only a key's
// home slot, for a whole batch, and list the misses. A miss always takes its
// home, and the pair keeps the more frequent of the two keys that it held. So
// both a common word and a burst of a rare one stay, and the loser goes to the
// outbox. Long keys go straight there.
type Combiner struct {
	kernel kernel.Kernel
	table  []kernel.Slot
	region *memory.Region // holds the table after the trial
	misses int
	isCold bool
	probes *kernel.Probes
	long   [kernel.ProbeLen]item
	ones   [kernel.ProbeLen]int64
	outbox
}

// NewCombiner returns a combiner for one goroutine at a time.
func (d *Dictionary) NewCombiner() *Combiner {
	c := &Combiner{kernel: d.config.Kernel, table: make([]kernel.Slot, trialLen), probes: new(kernel.Probes)}
	for i := range c.ones {
		c.ones[i] = 1
	}
	c.open(d)
	return c
}

// Count adds one to the key of each span. The spans ascend by Start.
func (c *Combiner) Count(text []byte, spans []kernel.Span) error { return c.Add(text, spans, nil) }

// Add is Count with a value for each span.
func (c *Combiner) Add(text []byte, spans []kernel.Span, values []int64) error {
	for len(spans) > 0 {
		n := min(len(spans), kernel.ProbeLen)
		batch := c.ones[:n]
		if values != nil {
			batch = values[:n]
		}
		long := c.kernel.Locate(c.probes, c.table, text, spans[:n])
		if c.isCold || !c.kernel.MatchesWide() {
			c.probes.Fetch(c.table) // the homes arrive while the long keys are dealt with
		}
		if err := c.addAllLong(text, spans, batch, long); err != nil {
			return err
		}
		misses := c.kernel.Match(c.probes, c.table)
		if values == nil && c.reduce == nil {
			c.kernel.Bump(c.probes, c.table, misses, long)
		} else if err := c.foldHits(batch); err != nil {
			return err
		}
		if err := c.reserveShort(len(misses)); err != nil {
			return err
		}
		c.evicted = c.kernel.Displace(c.evicted, c.probes, c.table, misses, batch, c.reduce == nil)
		c.misses, c.isCold = c.misses+len(misses), len(misses)+len(long) > n/coldShare
		if values != nil {
			values = values[n:]
		}
		spans = spans[n:]
	}
	if c.region == nil && c.misses > trialMisses {
		return c.endTrial()
	}
	return nil
}

func (c *Combiner) foldHits(values []int64) error {
	for i, value := range values {
		if slot := &c.table[c.probes.Home(uint32(i))]; c.probes.Hit(i) && !c.reduce.Fold(&slot.Value, value) {
			return overflow(inlineBytes(&slot.Key))
		}
	}
	return nil
}

func (c *Combiner) addAllLong(text []byte, spans []kernel.Span, values []int64, long []uint32) error {
	if len(long) == 0 {
		return nil
	}
	items := c.long[:len(long)]
	for n, i := range long {
		span, it := spans[i], &items[n]
		it.value, it.at, it.size = values[i], span.Start, uint32(len(text[span.Start:span.End]))
	}
	c.dict.seeds.hashLong(items, text)
	return c.addLong(items, text)
}

func inlineBytes(key *kernel.Key) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(key)), key.Len())
}

func (c *Combiner) endTrial() (err error) {
	if err := c.evictAll(); err != nil {
		return err
	}
	size := c.dict.config.TablePages * memory.HugePage
	if c.region, err = memory.NewRegion(size); err != nil {
		return err
	}
	c.table = unsafe.Slice((*kernel.Slot)(unsafe.Pointer(&c.region.Bytes[0])), size/int(unsafe.Sizeof(kernel.Slot{})))
	c.region.PreferHugePages(0)
	return c.region.Commit(0, size)
}

func (c *Combiner) evictAll() error {
	for rest := c.table; len(rest) > 0; rest = rest[kernel.ProbeLen:] {
		if err := c.reserveShort(kernel.ProbeLen); err != nil {
			return err
		}
		evicted, n := c.evicted[:cap(c.evicted)], len(c.evicted)
		for i := range rest[:kernel.ProbeLen] {
			evicted[n] = rest[i]
			n += int(nonZero(rest[i].Key.C))
		}
		c.evicted = evicted[:n]
	}
	clear(c.table)
	return nil
}

// Drain moves all that the combiner holds into the dictionary.
func (c *Combiner) Drain() error {
	if err := c.evictAll(); err != nil {
		return err
	}
	if err := c.flushShort(); err != nil {
		return err
	}
	return c.flushLong()
}

// Close gives the memory back, with whatever was not drained.
func (c *Combiner) Close() error {
	if c.table = nil; c.region == nil {
		return nil
	}
	return c.region.Free()
}
