package spill

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"
)

func TestByCountAndTopAgreeWithSort(t *testing.T) {
	checkGoroutines(t)
	spilled := 0
	for seed := range 12 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := seeded(seed)
			l := pick(rng, roomy, tight, Limits{Workers: 2, Memory: 600 << 10})
			stemKinds := pick(rng, 4, 4, 12, len(stems))
			m := randomModel(rng, pick(rng, 0, 1000, 1<<20, 3<<19), stemKinds)
			if seed%2 == 1 {
				m["highest"], m["lowest"] = math.MaxInt64, math.MinInt64
			}
			byKey := m.sorted()
			byCount := slices.SortedFunc(slices.Values(byKey), countOrder)
			scratch := newTemp(t, Config{})

			p, err := ByCount(t.Context(), cut(byKey, 200), scratch, l)
			check(t, err)
			checkParts(t, p, l, byCount)
			if scratch.Stats().Bytes > 0 {
				spilled++
				if l == roomy {
					t.Error("what fits in memory touched the disk")
				}
			}

			for _, n := range []int{pick(rng, 0, 1, 10, 100), pick(rng, 3000, MaxUnsortedTop), pick(rng, MaxUnsortedTop+1, math.MaxInt)} {
				input := slices.Clone(byKey)
				if n <= MaxUnsortedTop {
					rng.Shuffle(len(input), func(i, j int) { input[i], input[j] = input[j], input[i] })
				}
				want := slices.Clone(byCount[:min(n, len(byCount))])
				inCountOrder := pick(rng, true, false)
				if !inCountOrder {
					slices.SortFunc(want, keyOrder)
				}
				var seen atomic.Int64
				observed := Observe(cut(input, 200), func() func([]Pair) {
					return func(pairs []Pair) { seen.Add(int64(len(pairs))) }
				})
				p, err := Top(t.Context(), observed, n, inCountOrder, scratch, l)
				check(t, err)
				checkParts(t, p, l, want)
				if n > 0 && seen.Load() != int64(len(input)) {
					t.Errorf("top %d showed %d of %d pairs to its observers", n, seen.Load(), len(input))
				}
			}
		})
	}
	if spilled == 0 {
		t.Error("no case outgrew memory")
	}
}

func TestByCountIsCutIntoEvenParts(t *testing.T) {
	t.Parallel()
	const keys = 100_000
	for name, value := range map[string]func(int) int64{
		"equal":    func(int) int64 { return 1 },
		"distinct": func(i int) int64 { return int64(i) * 7919 % keys },
	} {
		pairs := make([]Pair, keys)
		for i := range pairs {
			pairs[i] = Pair{fmt.Appendf(nil, "%06d and a tail", i), value(i)}
		}
		p, err := ByCount(t.Context(), cut(pairs, 1000), newTemp(t, Config{}), Limits{Workers: 4, Memory: 16 << 20})
		check(t, err)
		if p.Len() < 8 {
			t.Errorf("%s values give %d parts", name, p.Len())
		}
		checkParts(t, p, roomy, slices.SortedFunc(slices.Values(pairs), countOrder))
	}
}
