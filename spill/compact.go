package spill

import (
	"context"
	"slices"

	"example.com/wordcount/store"
)

// Compact merges committed runs until each is more than three times as large as all the smaller ones together.
// That leaves one base run and a logarithmic number of small ones, and rewrites a pair a logarithmic number of
// times in all. Each pass is a commit, so cancelling loses only the pass under way.
func (r *Runs) Compact(ctx context.Context, l Limits) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	for len(r.committed) > 1 {
		runs := smallestFirst(r.committed)
		slices.Reverse(runs)
		toMerge := runs[store.MergeFrom(described(runs)):]
		if len(toMerge) == 1 {
			break
		}
		if pass := nextPass(toMerge, l); pass != nil {
			toMerge = pass
		}
		if err := r.replace(ctx, &r.committed, toMerge, l); err != nil {
			return err
		}
	}
	return nil
}

// reduceFanIn merges runs of a list until one pass within l can merge the rest. The caller holds r.changing.
func (r *Runs) reduceFanIn(ctx context.Context, list *[]run, l Limits) error {
	for pass := nextPass(*list, l); pass != nil; pass = nextPass(*list, l) {
		if err := r.replace(ctx, list, pass, l); err != nil {
			return err
		}
	}
	return nil
}

// limitRuns merges the smallest runs of a list that has grown very long, since Pebble holds a record of every table
// in memory. Runs with long keys wait for a merge that has the memory for them.
func (r *Runs) limitRuns(ctx context.Context, list *[]run, l Limits) error {
	const memoryOfRun = 16 << 10
	if int64(len(*list)) < min(max(l.Memory/memoryOfRun, 256), 2048) {
		return nil
	}
	light := slices.DeleteFunc(slices.Clone(*list), func(r run) bool { return r.Longest > l.Memory/8 })
	if len(light) < minFanIn {
		return nil
	}
	return r.replace(ctx, list, firstPass(smallestFirst(light)[:len(light)/2], l), l)
}

// replace merges some runs of a list into one. The caller holds r.changing.
func (r *Runs) replace(ctx context.Context, list *[]run, some []run, l Limits) error {
	written, err := r.writeMerged(ctx, some, keyRange{}, r.config.Reduce, l)
	if err != nil {
		return err
	}
	next := append(without(*list, some), written...)
	if list == &r.committed {
		released, err := r.store.Replace(described(next))
		if err != nil {
			return err
		}
		some = r.own(released)
	}
	r.mu.Lock()
	*list = next
	r.mu.Unlock()
	return drop(some)
}
