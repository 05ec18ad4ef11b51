package spill

import (
	"bytes"
	"context"
	"slices"
	"sync"
)

// keySorter is a plain external sort of pairs whose keys differ, for what a top has selected.
type keySorter struct {
	ctx     context.Context
	scratch *Runs
	limits  Limits // of writing one run

	mu    sync.Mutex
	pairs []Pair
	held  int64
	runs  []run
}

// sortByKey gives the pairs of p in key order.
func sortByKey(ctx context.Context, p Parts, scratch *Runs, l Limits) (Parts, error) {
	// Each worker may be writing a full buffer while the next fills, and leaves as much garbage.
	const leastBuffer, mostBuffer = 256 << 10, 8 << 20
	workers := l.workersFor(4*leastBuffer + scratch.config.Codec.writerMemory())
	buffer := min(max(l.Memory/int64(4*(workers+1)), leastBuffer), mostBuffer)
	s := &keySorter{ctx: ctx, scratch: scratch, limits: Limits{Workers: 1, Memory: buffer}}
	if err := Scan(ctx, p, workers, func() func([]Pair) error { return s.add }); err != nil {
		return nil, err
	}
	return s.finish(s.pairs, l)
}

func (s *keySorter) add(pairs []Pair) error {
	size := int64(len(pairs)) * pairMemory
	for i, p := range pairs {
		pairs[i].Key = bytes.Clone(p.Key)
		size += int64(len(p.Key))
	}
	var full []Pair
	s.mu.Lock()
	if s.pairs, s.held = append(s.pairs, pairs...), s.held+size; s.held > s.limits.Memory {
		full, s.pairs, s.held = s.pairs, nil, 0
	}
	s.mu.Unlock()
	return s.writeRun(full)
}

func (s *keySorter) writeRun(pairs []Pair) error {
	if len(pairs) == 0 {
		return nil
	}
	slices.SortFunc(pairs, keyOrder)
	written, err := s.scratch.writeRun(s.ctx, listed(pairs), s.limits)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, written...)
	return err
}

// finish gives the pairs of the runs and the rest, in key order.
func (s *keySorter) finish(rest []Pair, l Limits) (Parts, error) {
	if len(s.runs) == 0 {
		slices.SortFunc(rest, keyOrder)
		return listed(rest), nil
	}
	if err := s.writeRun(rest); err != nil {
		return nil, err
	}
	return mergeAll(s.ctx, s.runs, keyRange{}, nil, s.scratch, l)
}
