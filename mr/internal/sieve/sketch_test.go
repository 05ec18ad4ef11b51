package sieve

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

func TestCellsAndExcessHoldAllPositiveValues(t *testing.T) {
	for _, cells := range []int64{2, 64, 5000} {
		s, err := newSketch(cells)
		if err != nil {
			t.Fatal(err)
		}
		defer s.close()
		const workers = 3
		var rests [workers]tally
		var sums [workers]map[uint64]int64
		var running sync.WaitGroup
		for w := range workers {
			sums[w] = map[uint64]int64{}
			running.Go(func() {
				random := rand.New(rand.NewPCG(uint64(cells), uint64(w)))
				for range 20000 {
					hash, value := random.Uint64(), random.Int64N(1<<random.IntN(18))-2
					sums[w][s.offset(hash)] += max(value, 0)
					s.add([]uint64{hash}, []int64{value}, &rests[w].excess)
				}
			})
		}
		running.Wait()
		var got tally
		for w := range rests {
			got.join(&rests[w])
		}
		var want excess
		for cell := range uint64(cells) {
			var sum int64
			for _, own := range sums {
				sum += own[cell*cellSize]
			}
			if want.add(cell, max(sum-saturated, 0)); s.at(cell*cellSize) != min(sum, saturated) {
				t.Fatalf("cell %d of %d holds %d of %d", cell, cells, s.at(cell*cellSize), sum)
			}
		}
		if got.excess != want || slices.Max(want[:]) == 0 {
			t.Errorf("%d cells: the excess is wrong, or no cell was saturated", cells)
		}
	}
}
