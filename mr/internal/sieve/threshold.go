package sieve

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/wordcount/spill"
)

const (
	// keyMemory is a high estimate of what the dictionary takes for a key beside its bytes.
	keyMemory = 40
	// A guess lets through one cell in guessShare, or guessMargin times the cells of the answer.
	guessShare  = 1024
	guessMargin = 16
)

// Proves reports whether the exact counts of the pass that has just ended hold the whole answer.
func (s *Sieve) Proves(ctx context.Context, counted spill.Parts) (bool, error) {
	if s.histogram == nil {
		s.histogram = s.sketch.histogram(s.Workers)
		aboveAll := s.histogram.lowestReachedBy(0)
		if most := slices.Max(s.first.excess[:]); aboveAll > saturated && most < math.MaxInt64-saturated {
			aboveAll = saturated + most + 1
		}
		for g := range s.groups.all {
			g.least, g.threshold = s.Min, aboveAll
		}
	}
	if s.Top > 0 {
		if err := s.learnLeast(ctx, counted); err != nil {
			return false, err
		}
	}
	for g := range s.groups.all {
		if g.least < g.threshold || g.threshold == math.MaxInt64 { // which stands for no bound
			return false, nil
		}
	}
	return true, nil
}

// learnLeast raises the least count of each group to its Nth so far.
func (s *Sieve) learnLeast(ctx context.Context, counted spill.Parts) error {
	cut := func(g *group) {
		if len(g.leading) >= s.Top {
			slices.SortFunc(g.leading, func(a, b int64) int { return cmp.Compare(b, a) })
			g.leading, g.least = g.leading[:s.Top], g.leading[s.Top-1]
		}
	}
	groups := s.groups.newCursor()
	gather := func(pairs []spill.Pair) error {
		for _, p := range pairs {
			if g := groups.enter(p.Key); g != &s.groups.rest && p.Value > g.least {
				if g.leading = append(g.leading, p.Value); len(g.leading) == 2*s.Top {
					cut(g)
				}
			}
		}
		return nil
	}
	err := spill.Scan(ctx, counted, 1, func() func([]spill.Pair) error { return gather })
	for g := range s.groups.all {
		cut(g)
		g.leading = nil
	}
	return err
}

// Guess prepares a pass whose keys should fit in a dictionary of that size, and
// should prove the answer. It reports false if that is needless or has little hope.
func (s *Sieve) Guess(dictionary int64) bool {
	cells, groups := s.histogram[0], int64(max(len(s.groups.byName), 1))
	// Most cells hold rare keys only, so the median tells how many keys share a cell.
	noise := min(s.histogram.lowestReachedBy(cells/2), saturated)
	keys := dictionary / 2 / (keyMemory + s.first.absorbedBytes/max(s.first.absorbed, 1))
	guess := s.histogram.lowestReachedBy(min(keys/(noise+1), max(cells/guessShare, guessMargin*int64(s.Top)*groups)))
	if s.Top == 0 || guess > saturated || s.standOut(noise, guess) < int64(s.Top) {
		return false
	}
	isGuess := false
	for g := range s.groups.all {
		g.threshold = g.least
		if isSmall := g.keys.Load() <= keys/2/groups; guess > g.least && !isSmall {
			if g == &s.groups.rest {
				return false
			}
			g.threshold, isGuess = guess, true
		}
	}
	return isGuess
}

// standOut estimates how many keys reach the guess. Where all keys tie, some
// cells are high by chance, and a pass spent on them would prove nothing.
func (s *Sieve) standOut(noise, guess int64) (keys int64) {
	// By Bernstein's inequality, chance lifts fewer than Top cells of that mean so high.
	rarity, mean := math.Log(max(float64(s.histogram[0])/float64(s.Top), 1)), float64(noise)
	byChance := int64(mean + math.Sqrt(2*mean*rarity) + rarity/3)
	for _, count := range s.counts {
		if count >= guess {
			keys++
		}
	}
	return keys + s.histogram.reaching(max(byChance, guess))
}

// Settle prepares the last pass, which drops only keys that are known to be out,
// and so needs no proof. If those are the minority, the sieve makes room for the dictionary instead.
func (s *Sieve) Settle() {
	s.tallies = nil // of a guess that was abandoned
	var keys, kept float64
	for g := range s.groups.all {
		g.threshold = g.least
		n := float64(g.keys.Load())
		keys, kept = keys+n, kept+n*float64(s.histogram.reaching(max(g.least, 1)))/float64(max(s.histogram[1], 1))
	}
	if kept > keys/2 {
		s.Close()
	}
}
