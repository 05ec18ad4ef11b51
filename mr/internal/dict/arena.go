package dict

import (
	"sync"
	"sync/atomic"

	"example.com/wordcount/mr/internal/memory"
)

const (
	// chunkLen is how much of the arena a worker takes at a time for records.
	chunkLen = 32 << 10
	// slack bytes after any key can be read, so that short keys move as whole words.
	slack = 64
	// maxArena is as far as a ref reaches.
	maxArena = int64(refUnit) << (8 * len(ref{}))

	// overheadShare of the arena's size is charged for what grows with it on
	// the heap: the lists of segments and chunks, and the sort's tables.
	overheadShare = 32
)

// arena hands out blocks of one region, from the bottom up, so that the memory
// in use is always a prefix and is reused after a spill without a fault.
type arena struct {
	budget *memory.Budget
	region *memory.Region
	bytes  []byte
	lead   int // how far ahead of need pages are touched

	mu        sync.Mutex
	top       int
	committed int
	longest   int   // of the chunks, and so a bound on the keys
	err       error // why the system refused memory
	dirty     int   // the bytes from here on are zero
	chunks    []*chunk
}

// chunk is a run of records that one worker wrote.
type chunk struct {
	start, end uint64
	records    int      // no fewer than it holds
	_          [40]byte // other workers' chunks stay on other cache lines
}

// newArena settles for less than limit where the system refuses to promise that much.
func newArena(budget *memory.Budget, limit, workers int) (*arena, error) {
	limit = int(min(int64(limit), maxArena))
	region, err := memory.NewRegion(memory.WholePages(limit))
	for err != nil && limit >= 32*memory.HugePage {
		limit /= 4
		region, err = memory.NewRegion(memory.WholePages(limit))
	}
	if err != nil {
		return nil, err
	}
	region.PreferHugePages(memory.HugePage)
	return &arena{budget: budget, region: region, bytes: region.Bytes[:limit], lead: (1 + workers/8) * memory.HugePage, top: slack}, nil
}

// take returns the offset of n new bytes, or zero if there is no room.
func (a *arena) take(n, align int) int {
	start := (a.top + align - 1) &^ (align - 1)
	if !a.commit(start + n + longLen) { // the sort reads that far into any key
		return 0
	}
	a.top = start + n
	a.dirty = max(a.dirty, a.top)
	return start
}

// commit reports whether the arena may be used up to end.
func (a *arena) commit(end int) bool {
	if end > len(a.bytes) {
		return false
	}
	if need := memory.WholePages(end); need > a.committed {
		more := int64(need - a.committed)
		if !a.budget.GrowDictionary(more + more/overheadShare) {
			return false
		}
		if a.err = a.region.Commit(a.committed, need); a.err != nil {
			return false
		}
		a.committed = need
	}
	return true
}

// newChunk returns an empty chunk of n bytes, or nil.
//
// Workers that fault on one huge page at once each clear a page, and all but one
// in vain. So once the arena is large, one worker touches each page ahead of need.
func (a *arena) newChunk(n int) (c *chunk) {
	a.mu.Lock()
	a.longest = max(a.longest, n)
	if start := uint64(a.take(n, 64)); start != 0 {
		c = &chunk{start: start, end: start}
		a.chunks = append(a.chunks, c)
	}
	next := a.committed
	touch := next-a.top < min(a.top/4, a.lead) && a.commit(next+memory.HugePage)
	a.mu.Unlock()
	if touch {
		atomic.AddUint64(a.records().slot(uint64(next)), 0)
	}
	return c
}

// newSegments returns the offset of n segments, or zero. No worker may be inserting.
func (a *arena) newSegments(n int) (first uint64, isZero bool) {
	isZero = a.dirty <= a.top
	return uint64(a.take(n*segmentSize, segmentSize)), isZero
}

func (a *arena) reset() { a.top, a.chunks = slack, a.chunks[:0] }

// release gives the pages of an empty arena back.
func (a *arena) release() {
	a.region.Decommit(a.committed)
	a.committed, a.dirty = 0, 0
	a.budget.ReleaseDictionary()
}

// refusal says why a key does not fit even in an empty arena.
func (a *arena) refusal(keyLen int) error {
	if a.err != nil {
		return a.err
	}
	return &memory.TooLargeError{What: "a long key", Need: floor(keyLen), Room: min(a.budget.Pool().Free(), int64(len(a.bytes)))}
}

// floor is the least memory in which an arena can take a key of that length.
func floor(keyLen int) int64 {
	n := int64(memory.WholePages(max(keyLen, memory.HugePage) + 4*segmentSize))
	return n + n/overheadShare
}
