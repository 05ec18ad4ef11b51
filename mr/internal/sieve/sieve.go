// Package sieve finds the keys that can matter to a question, so that only they are counted.
//
// For a list of phrases that is a [Set]. For the most frequent keys it is a [Sieve],
// which takes the place of spilling once the dictionary is full:
//
//  1. The keys that lead so far are the candidates, and go on being counted exactly.
//     Every other key adds to one cell of a sketch, chosen by its hash. Keys share
//     cells, so a cell is an upper bound for each of its keys.
//  2. If the Nth count beats every cell, no other key can reach the top, and one
//     pass has done. Otherwise the input is read again, and only the keys whose
//     cell reaches a threshold are counted.
//  3. A threshold no higher than an Nth count that is already known cannot fail. If
//     that would let too many keys through, a higher one is guessed first. The guess is
//     proven if the Nth count then reaches it, since every dropped key is below it.
//
// The hashes only decide how much work is saved. All counts come from the
// dictionary, which compares whole keys.
package sieve

import (
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/spill"
)

const (
	// A candidate has at most candidateLen bytes, and takes candidateMemory while it is chosen.
	candidateLen    = 128
	candidateMemory = 600
	maxCandidates   = 1 << 16
	// The candidates, and the groups, each get this share of the memory.
	sideShare = 8
)

// Config describes a sieve.
type Config struct {
	// Top and Min are the question. Zero leaves either out.
	Top int
	Min int64
	// Grouped says that keys start with a group, within which Top applies.
	Grouped bool
	// Memory bounds the sieve.
	Memory int64
	// So far the input has given Keys keys, of which Distinct differ. All of it
	// is Scale times as much, or that is unknown and Scale is zero.
	Keys, Distinct int64
	Scale          float64
	Workers        int
	Kernel         kernel.Kernel
}

// A Sieve rules out the keys that cannot be in the answer.
type Sieve struct {
	Config
	hasher     *kernel.Hasher
	sketch     *sketch // nil once nothing is ruled out any more
	groups     *groups
	candidates *Set
	counts     []int64 // of the candidates, by their slots
	absorbers  []*absorber

	histogram histogram // nil in the first pass

	// bypass says that so few keys repeat that they should go straight to the sketch, not to the combiners.
	bypass   atomic.Bool
	novel    atomic.Int64 // about how many keys the first pass would have spilled
	reviewed progress

	mu      sync.Mutex
	tallies []*tally // of the present pass
	first   tally    // of all the first pass
}

// New chooses the candidates among the pairs counted so far, which are still to be absorbed.
// It returns nil if spilling is likely to be cheaper. The sieve must be closed.
func New(ctx context.Context, c Config, counted spill.Parts) (_ *Sieve, err error) {
	side := min(c.Memory/sideShare, maxCandidates*candidateMemory)
	cells := min((c.Memory-2*side)/cellSize, c.usefulCells())
	s := &Sieve{Config: c, hasher: c.Kernel.NewHasher(), groups: newGroups(c.Grouped && c.Top > 0, side)}
	found, err := s.survey(ctx, counted, int(max(side/candidateMemory, 1)))
	if err != nil || !s.isPromising(found, cells) {
		return nil, err
	}
	if s.candidates, err = NewSet(s.hasher, side+memory.HugePage); err != nil {
		return nil, err
	}
	for _, leader := range found.leaders {
		s.candidates.Add(leader.Key)
	}
	if err = s.candidates.Seal(); err == nil {
		s.counts = make([]int64, len(s.candidates.index))
		s.sketch, err = newSketch(cells)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.reviewed = progress{c.Keys, c.Distinct}
	s.bypass.Store(insertCost*c.Distinct > c.Keys)
	return s, nil
}

// Absorb takes the pairs of a dictionary in the first pass. Calls must not overlap.
func (s *Sieve) Absorb(ctx context.Context, pairs spill.Parts) error {
	var used atomic.Int64
	for len(s.absorbers) < s.Workers {
		s.absorbers = append(s.absorbers, &absorber{Sieve: s, seen: s.newTally()})
	}
	return spill.Scan(ctx, pairs, s.Workers, func() func([]spill.Pair) error { return s.absorbers[used.Add(1)-1].absorb })
}

type absorber struct {
	*Sieve
	seen   *tally
	rival  int64 // the highest value of a key that is no candidate
	hashes [batchLen]uint64
	values [batchLen]int64
}

func (a *absorber) absorb(all []spill.Pair) error {
	seen := a.seen
	seen.absorbed += int64(len(all))
	a.novel.Add(int64(len(all)))
	for pairs := range slices.Chunk(all, batchLen) {
		hashes, values := a.hashes[:0], a.values[:0]
		for _, p := range pairs {
			hash := a.hasher.Key(p.Key)
			seen.sums.join(sums{hash * uint64(p.Value), p.Value})
			seen.absorbedBytes += int64(len(p.Key))
			seen.groups.enter(p.Key)
			if slot := a.candidates.find(hash, p.Key); slot < 0 {
				hashes, values = append(hashes, hash), append(values, p.Value)
				seen.groups.pending++
				a.rival = max(a.rival, p.Value)
			} else if !spill.Reducer(nil).Fold(&a.counts[slot], p.Value) {
				return &spill.OverflowError{Key: slices.Clone(p.Key)}
			}
		}
		a.sketch.add(hashes, values, &seen.excess)
	}
	return nil
}

// EndPass is called once the filters have had all keys, and in the first pass all pairs
// have been absorbed. It reports whether the pass gave the same keys as the first.
func (s *Sieve) EndPass() (isSame bool) {
	var seen tally
	for _, t := range s.tallies {
		seen.join(t)
	}
	if s.tallies, s.absorbers = nil, nil; s.histogram == nil {
		s.first = seen
		s.groups.close()
	}
	return seen.sums == s.first.sums
}

// Total is the sum of all values, once the first pass has ended. It wraps at 64 bits.
func (s *Sieve) Total() int64 { return s.first.total }

// Candidates yields those candidates that the present pass does not count, with their totals.
func (s *Sieve) Candidates() iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		if s.KeepsAll() {
			return
		}
		groups := s.groups.newCursor()
		for key := range s.candidates.All() {
			hash := s.hasher.Key(key)
			isCounted := s.histogram != nil && s.sketch.reaches(hash, groups.enter(key).threshold)
			if !isCounted && !yield(key, s.counts[s.candidates.find(hash, key)]) {
				return
			}
		}
	}
}

// KeepsAll reports whether the sieve has given up, and lets every key through.
func (s *Sieve) KeepsAll() bool { return s.sketch == nil }

// Size is the memory that the sieve holds, at most.
func (s *Sieve) Size() int64 {
	if s.KeepsAll() {
		return 0
	}
	return min(s.Memory, int64(s.sketch.cells)*cellSize+2*s.Memory/sideShare)
}

// Close gives the memory back. From then on the sieve keeps all keys.
func (s *Sieve) Close() {
	if s.sketch != nil {
		s.sketch.close()
	}
	s.candidates.Close()
	s.sketch, s.groups, s.counts = nil, newGroups(false, 0), nil
}
