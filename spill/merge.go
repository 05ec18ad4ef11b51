package spill

// A merge is cut into ranges of keys, and each worker merges its range of every run. Each worker so needs a
// cursor on each run. If memory or descriptors do not allow that, the smallest runs are first merged into one,
// as few of them as will do, and again until the rest fit.

import (
	"cmp"
	"context"
	"slices"

	"example.com/wordcount/store"
)

// minFanIn is the fan-in below which it is better to have fewer workers than more passes.
const minFanIn = 16

// Merge gives the pairs of sets whose keys start with prefix, in key order, with equal keys reduced by the first
// set's Reducer. Extra passes go to scratch, but those of a single temporary set replace its runs.
// The result may be read several times, until a set or scratch is closed.
func Merge(ctx context.Context, sets []*Runs, prefix []byte, scratch *Runs, l Limits) (Parts, error) {
	if len(sets) == 0 {
		return &merged{}, nil
	}
	reduce := sets[0].config.Reduce
	if set := sets[0]; len(sets) == 1 && set.temporary {
		set.changing.Lock()
		err := set.reduceFanIn(ctx, &set.provisional, l)
		set.changing.Unlock()
		if err != nil {
			return nil, err
		}
	}
	var runs []run
	for _, set := range sets {
		runs = append(runs, set.pin()...)
	}
	return mergeAll(ctx, runs, prefixRange(prefix), reduce, scratch, l)
}

// mergeAll merges any number of runs. It drops those that it merges in an extra pass, unless they are pinned.
func mergeAll(ctx context.Context, runs []run, keys keyRange, reduce Reducer, scratch *Runs, l Limits) (*merged, error) {
	for {
		pass := nextPass(runs, l)
		if pass == nil {
			return divide(ctx, runs, keys, reduce, l)
		}
		written, err := scratch.writeMerged(ctx, pass, keys, reduce, l)
		if err != nil {
			return nil, err
		}
		runs = append(without(runs, pass), written...)
		if err := drop(pass); err != nil {
			return nil, err
		}
	}
}

// writeMerged merges runs in one pass, into a run of r that no list holds yet.
func (r *Runs) writeMerged(ctx context.Context, runs []run, keys keyRange, reduce Reducer, l Limits) ([]run, error) {
	l.Workers = l.workersFor(mergerMemory(runs) + r.config.Codec.writerMemory())
	p, err := divide(ctx, runs, keys, reduce, l)
	if err != nil {
		return nil, err
	}
	return r.writeRun(ctx, p, l)
}

func mergerMemory(runs []run) int64 {
	var all, longest int64
	for _, r := range runs {
		all += cursorMemory + r.Longest
		longest = max(longest, r.Longest)
	}
	return all + longest + batchMemory + zstdDecoderMemory
}

// mergers is how many workers can merge runs at once within l. It may be 0.
func mergers(runs []run, l Limits) int {
	if len(runs) > cursorMask {
		return 0
	}
	return min(max(l.Workers, 1), int(l.Memory/mergerMemory(runs)), store.Descriptors()/(len(runs)+1))
}

// fitsOnePass returns a test of whether some of runs can be merged at once, by nearly as many workers as a few could.
func fitsOnePass(runs []run, l Limits) func([]run) bool {
	few := slices.SortedFunc(slices.Values(runs), func(a, b run) int { return cmp.Compare(b.Longest, a.Longest) })
	wanted := max(1, (3*mergers(few[:min(len(few), minFanIn)], l)+3)/4)
	return func(some []run) bool { return len(some) <= 2 || mergers(some, l) >= wanted }
}

// nextPass returns the runs to merge before the rest, or nil if all can be merged at once.
func nextPass(runs []run, l Limits) []run {
	fits := fitsOnePass(runs, l)
	if fits(runs) {
		return nil
	}
	runs = smallestFirst(runs)
	n := 2
	for !fits(runs[n-1:]) && fits(runs[:n+1]) {
		n++
	}
	return runs[:n]
}

// firstPass returns as many of the smallest runs as can be merged at once.
func firstPass(runs []run, l Limits) []run {
	fits := fitsOnePass(runs, l)
	runs = smallestFirst(runs)
	n := min(2, len(runs))
	for n < len(runs) && fits(runs[:n+1]) {
		n++
	}
	return runs[:n]
}

func smallestFirst(runs []run) []run {
	return slices.SortedStableFunc(slices.Values(runs), func(a, b run) int { return cmp.Compare(a.Bytes, b.Bytes) })
}

func without(runs, gone []run) []run {
	return slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return slices.Contains(gone, r) })
}

// merged is the Parts of a merge: part i is the keys from bounds[i] to bounds[i+1].
type merged struct {
	runs    []run
	bounds  [][]byte
	reduce  Reducer
	workers int
}

// divide cuts a merge into parts of about equal size, by merging the runs' fences.
func divide(ctx context.Context, runs []run, keys keyRange, reduce Reducer, l Limits) (*merged, error) {
	p := &merged{runs: runs, bounds: [][]byte{keys.lower}, reduce: reduce, workers: max(1, mergers(runs, l))}
	cuts := newSample(p.partRows(l), l)
	fences := newMerger(runs, fenceSection, nil)
	err := fences.merge(ctx, keys, func(pairs []Pair) error {
		for _, fence := range pairs {
			cuts.add(fence.Key, fence.Value)
		}
		return nil
	})
	for _, cut := range cuts.sorted() {
		if len(cut.Key) > 0 { // a nil bound would be none
			p.bounds = append(p.bounds, cut.Key)
		}
	}
	p.bounds = append(p.bounds, keys.upper)
	return p, cmp.Or(err, fences.Close())
}

// partRows is the size of a part. Neighbouring parts both read the block of each run in which they meet, so parts
// should be large. But every worker should have several, and the text of one should fit the queues of an Encode.
func (p *merged) partRows(l Limits) int64 {
	var rows int64
	for _, r := range p.runs {
		rows += r.Blocks
	}
	const textOfRow = 3 * blockSize
	runs, workers := int64(len(p.runs)), int64(p.workers)
	return max(1, runs/2, min(max(16, 6*runs), rows/(4*workers), l.Memory/(4*workers*textOfRow)))
}

func (p *merged) Len() int     { return max(0, len(p.bounds)-1) }
func (p *merged) readers() int { return p.workers }

func (p *merged) Open() PartReader {
	return mergedReader{newMerger(p.runs, blockSection, p.reduce), p.bounds}
}

type mergedReader struct {
	*merger
	bounds [][]byte
}

func (r mergedReader) Read(ctx context.Context, part int, yield func([]Pair) error) error {
	return r.merge(ctx, keyRange{r.bounds[part], r.bounds[part+1]}, yield)
}
