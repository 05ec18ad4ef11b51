package dict

import (
	"sync"
	"unsafe"

	"example.com/wordcount/mr/internal/memory"
)

const (
	// A record is a value, a key's length and the key, aligned to refUnit.
	headerLen = 12
	refUnit   = 4

	// chunkLen is how much of the arena a worker takes at a time for records.
	chunkLen = 32 << 10
	// ownChunkLen is the size from which a record would waste too much of a shared chunk.
	ownChunkLen = chunkLen / 8
	// slack bytes after any key can be read, so that short keys move as whole words.
	slack = 64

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

	mu        sync.Mutex
	top       int
	committed int
	longest   int   // of the chunks, and so a bound on the keys
	err       error // why the system refused memory
	chunks    []chunk
	segments  []*segment
}

// chunk is a run of records that one worker wrote.
type chunk struct{ start, end, records int }

// newArena settles for less than limit where the system refuses to promise that much.
func newArena(budget *memory.Budget, limit int) (*arena, error) {
	region, err := memory.NewRegion(wholePages(limit))
	for err != nil && limit >= 32*memory.HugePage {
		limit /= 4
		region, err = memory.NewRegion(wholePages(limit))
	}
	if err != nil {
		return nil, err
	}
	region.PreferHugePages(memory.HugePage)
	return &arena{budget: budget, region: region, bytes: region.Bytes[:limit], top: slack}, nil
}

func wholePages(n int) int { return (n + memory.HugePage - 1) &^ (memory.HugePage - 1) }

// take returns the offset of n new bytes, or zero if there is no room.
func (a *arena) take(n int) int {
	end := (a.top + n + 63) &^ 63
	if end+slack > len(a.bytes) {
		return 0
	}
	if need := wholePages(end + slack); need > a.committed {
		more := int64(need - a.committed)
		if !a.budget.GrowDictionary(more + more/overheadShare) {
			return 0
		}
		if a.err = a.region.Commit(a.committed, need); a.err != nil {
			return 0
		}
		a.committed = need
	}
	start := a.top
	a.top = end
	return start
}

// newChunk returns the index of an empty chunk of n bytes, and its start, or zero.
func (a *arena) newChunk(n int) (index, start int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.longest = max(a.longest, n)
	if start = a.take(n); start != 0 {
		a.chunks = append(a.chunks, chunk{start: start, end: start})
	}
	return len(a.chunks) - 1, start
}

func (a *arena) saveChunk(index int, c chunk) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.chunks[index] = c
}

// newSegments returns n segments that are not cleared, or nil.
func (a *arena) newSegments(n int) []*segment {
	const size = int(unsafe.Sizeof(segment{}))
	a.mu.Lock()
	defer a.mu.Unlock()
	start := a.take(n * size)
	if start == 0 {
		return nil
	}
	for i := range n {
		a.segments = append(a.segments, (*segment)(unsafe.Pointer(&a.bytes[start+i*size])))
	}
	return a.segments[len(a.segments)-n:]
}

func (a *arena) reset() { a.top, a.chunks, a.segments = slack, a.chunks[:0], a.segments[:0] }

// release gives the pages of an empty arena back.
func (a *arena) release() {
	a.region.Decommit(a.committed)
	a.committed = 0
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
	n := int64(wholePages(max(keyLen, memory.HugePage) + 4*chunkLen))
	return n + n/overheadShare
}

// records reads and writes the arena by offset, without bounds checks.
type records struct{ base unsafe.Pointer }

func (a *arena) records() records { return records{unsafe.Pointer(unsafe.SliceData(a.bytes))} }

func (r records) offset(slot *uint64) uint64 {
	return uint64(uintptr(unsafe.Pointer(slot)) - uintptr(r.base))
}

func (r records) value(at uint64) *int64 { return (*int64)(unsafe.Add(r.base, at)) }

func (r records) keyLen(at uint64) *uint32 { return (*uint32)(unsafe.Add(r.base, at+8)) }

func (r records) keyStart(at uint64) unsafe.Pointer { return unsafe.Add(r.base, at+headerLen) }

// key has slack bytes of spare capacity, for reading only.
func (r records) key(at uint64) []byte {
	n := *r.keyLen(at)
	return unsafe.Slice((*byte)(r.keyStart(at)), uint64(n)+slack)[:n]
}

func recordLen(keyLen uint32) int { return int(headerLen+keyLen+refUnit-1) &^ (refUnit - 1) }
