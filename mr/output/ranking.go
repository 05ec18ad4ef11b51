package output

// Contrasts are ranked as pairs whose byte order is the order wanted, so that package spill can
// sort any number of them. A pair's key is the complement of G²'s bits, then the contrast's
// number, which breaks ties since contrasts arrive in key order, then the count in A and the
// key itself. Its value is the count in B.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"slices"

	"example.com/wordcount/mr"
	"example.com/wordcount/spill"
)

const (
	rankLen          = 24
	rankedPart       = 1024
	minRankingMemory = 8 << 20
	// entryCost is an entry's size, thrice over for the garbage that a growing slice leaves.
	entryCost = 3 * 32
)

type ranking struct {
	top    int // 0 for all
	limits spill.Limits
	runs   *spill.Runs

	entries []entry
	keys    []byte
	added   uint64
	floor   float64 // a later contrast must pass this to reach the top
}

type entry struct {
	rank, number uint64
	start, size  uint32 // in keys
	b            int64
}

// newRanking takes its memory out of j's.
func newRanking(j *mr.Job, top int) *ranking {
	memory := j.Memory
	if memory == 0 {
		memory = mr.MachineMemory() / 2
	}
	j.Memory = max(memory/2, mr.MinMemory)
	return &ranking{
		top:   top,
		floor: -1,
		runs:  spill.Temp(j.TempDir, spill.Config{Codec: j.SpillCodec}),
		limits: spill.Limits{
			Workers: cmp.Or(j.Threads, runtime.GOMAXPROCS(0)),
			Memory:  min(max(memory-j.Memory, minRankingMemory), 4<<30) / 2, // half for entries, half to write them
		},
	}
}

func (r *ranking) add(ctx context.Context, c contrast) error {
	if c.g2 <= r.floor {
		return nil
	}
	e := entry{^math.Float64bits(c.g2), r.added, uint32(len(r.keys)), uint32(rankLen + len(c.key)), c.b}
	r.added++
	r.entries, r.keys = append(double(r.entries, 1), e), double(r.keys, int(e.size))
	for _, word := range [...]uint64{e.rank, e.number, uint64(c.a)} {
		r.keys = binary.BigEndian.AppendUint64(r.keys, word)
	}
	r.keys = append(r.keys, c.key...)

	switch {
	case int64(3*len(r.keys)+entryCost*len(r.entries)) >= r.limits.Memory:
		return r.spill(ctx)
	case r.top > 0 && len(r.entries)/2 >= max(r.top, rankedPart):
		r.sort()
		r.compact()
	}
	return nil
}

// double makes room for n more. Append alone grows a large slice by quarters, and leaves four times its size as garbage.
func double[T entry | byte](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, max(2*len(s), len(s)+n)), s...)
}

// sort also drops the entries that cannot reach the top.
func (r *ranking) sort() {
	slices.SortFunc(r.entries, func(x, y entry) int {
		if x.rank != y.rank {
			return cmp.Compare(x.rank, y.rank)
		}
		return cmp.Compare(x.number, y.number)
	})
	if r.top > 0 && len(r.entries) >= r.top {
		r.entries = r.entries[:r.top]
		r.floor = math.Float64frombits(^r.entries[r.top-1].rank)
	}
}

// compact frees the keys of dropped entries.
func (r *ranking) compact() {
	old := bytes.Clone(r.keys)
	r.keys = r.keys[:0]
	for i, e := range r.entries {
		r.entries[i].start = uint32(len(r.keys))
		r.keys = append(r.keys, old[e.start:][:e.size]...)
	}
}

func (r *ranking) spill(ctx context.Context) error {
	r.sort()
	err := r.runs.Write(ctx, r, r.limits)
	r.entries, r.keys = r.entries[:0], r.keys[:0]
	return err
}

// each passes the contrasts to visit in order, without their ratios. It may be called again.
func (r *ranking) each(ctx context.Context, visit func([]contrast) error) error {
	parts, err := r.sorted(ctx)
	if err != nil {
		return err
	}
	errEnough := errors.New("reached the top")
	left := cmp.Or(r.top, math.MaxInt)
	var batch []contrast
	// With one worker, a scan is in order.
	err = spill.Scan(ctx, parts, 1, func() func([]spill.Pair) error {
		return func(pairs []spill.Pair) error {
			batch = batch[:0]
			for _, p := range pairs[:min(len(pairs), left)] {
				g2 := math.Float64frombits(^binary.BigEndian.Uint64(p.Key))
				a := int64(binary.BigEndian.Uint64(p.Key[16:]))
				batch = append(batch, contrast{key: p.Key[rankLen:], a: a, b: p.Value, g2: g2})
			}
			if left -= len(batch); left == 0 {
				return cmp.Or(visit(batch), errEnough)
			}
			return visit(batch)
		}
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (r *ranking) sorted(ctx context.Context) (spill.Parts, error) {
	if r.runs.Len() == 0 {
		r.sort()
		return r, nil
	}
	if len(r.entries) > 0 {
		if err := r.spill(ctx); err != nil {
			return nil, err
		}
	}
	r.entries, r.keys = nil, nil
	limits := r.limits
	limits.Workers, limits.Memory = 1, max(limits.Memory, mr.MinMemory/2) // the stores are closed by now
	return spill.Merge(ctx, []*spill.Runs{r.runs}, nil, r.runs, limits)
}

func (r *ranking) close() error { return r.runs.Close() }

// Len and Open make the sorted entries a spill.Parts.
func (r *ranking) Len() int               { return (len(r.entries) + rankedPart - 1) / rankedPart }
func (r *ranking) Open() spill.PartReader { return &rankingReader{ranking: r} }

type rankingReader struct {
	ranking *ranking
	pairs   []spill.Pair
}

func (r *rankingReader) Read(_ context.Context, part int, yield func([]spill.Pair) error) error {
	entries := r.ranking.entries[part*rankedPart:]
	r.pairs = r.pairs[:0]
	for _, e := range entries[:min(len(entries), rankedPart)] {
		r.pairs = append(r.pairs, spill.Pair{Key: r.ranking.keys[e.start:][:e.size], Value: e.b})
	}
	return yield(r.pairs)
}

func (*rankingReader) Close() error { return nil }
