package sieve

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"example.com/wordcount/spill"
)

// The start of the input tells how large a sieve should be, and whether it will
// pay. A wrong forecast costs time, and never changes the answer.

const (
	// A new key costs the dictionary about as much as insertCost keys cost the
	// sieve, and with its spill as much as spillCost.
	insertCost = 8
	spillCost  = 15
)

// usefulCells is as many as keep the sum of a cell's rare keys well below the
// threshold. More would only miss the cache more often.
func (c Config) usefulCells() int64 {
	const usualThreshold, cellsPerKey = 16, 8
	keys := int64(float64(c.Keys) * c.Scale)
	switch {
	case keys <= 0:
		return c.Memory
	case c.Top > 0:
		return keys * cellsPerKey / usualThreshold
	}
	return keys * cellsPerKey / min(c.Min, usualThreshold)
}

// A survey describes the pairs counted so far.
type survey struct {
	leaders []spill.Pair // highest first
	cut     int64        // no other key that could be a candidate has a higher count
	rare    int64        // the sum of the counts below Min
}

func (s *Sieve) survey(ctx context.Context, counted spill.Parts, candidates int) (survey, error) {
	leaders := spill.NewLeaders(candidates, candidateLen)
	isUnfit := func(p spill.Pair) bool { return p.Value < 2 || len(p.Key) > candidateLen }
	var rare atomic.Int64
	err := spill.Scan(ctx, counted, s.Workers, func() func([]spill.Pair) error {
		return func(pairs []spill.Pair) error {
			var sum int64
			for _, p := range pairs {
				if p.Value < s.Min {
					sum += min(max(p.Value, 0), saturated)
				}
			}
			rare.Add(sum)
			leaders.Add(slices.DeleteFunc(pairs, isUnfit))
			return nil
		}
	})
	found := survey{leaders: leaders.Pairs(), cut: 1, rare: rare.Load()}
	if len(found.leaders) == candidates {
		found.cut = found.leaders[candidates-1].Value
	}
	return found, err
}

func (s *Sieve) isPromising(found survey, cells int64) bool {
	switch {
	case s.Top == 0:
		// If the rare keys alone lift many cells to the minimum, little is ruled out.
		noise := float64(found.rare) * s.Scale / float64(cells)
		return noise+math.Sqrt(noise) < float64(s.Min)
	case len(found.leaders) == 0 && s.Min < 2:
		// No key has come twice. If all tie, what has been counted is counted again, so it must be a small part.
		return s.Scale == 0 || s.Scale >= 4
	case spillCost*s.Distinct >= s.Keys:
		return true
	}
	// Keys repeat so much that a second pass costs more than spilling. The candidates must hold the top by a wide margin.
	groups := s.groups.newCursor()
	for _, leader := range found.leaders {
		groups.enter(leader.Key)
	}
	last := s.Top * max(len(s.groups.byName), 1)
	return last <= len(found.leaders) && found.leaders[last-1].Value/2 >= found.cut
}
