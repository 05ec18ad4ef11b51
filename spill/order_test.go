package spill

import (
	"bytes"
	"cmp"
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

			p, err := Rank(t.Context(), cut(byKey, 200), Ranking{ByCount: true}, scratch, l)
			check(t, err)
			checkParts(t, p, l, byCount)
			if scratch.Stats().Bytes > 0 {
				spilled++
				if l == roomy {
					t.Error("what fits in memory touched the disk")
				}
			}

			for _, n := range []int{pick(rng, 1, 10, 100), pick(rng, 3000, maxLeaders), pick(rng, maxLeaders+1, math.MaxInt)} {
				input := slices.Clone(byKey)
				if n <= maxLeaders {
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
				p, err := Rank(t.Context(), observed, Ranking{Top: n, ByCount: inCountOrder}, scratch, l)
				check(t, err)
				checkParts(t, p, l, want)
				if seen.Load() != int64(len(input)) {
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
		p, err := Rank(t.Context(), cut(pairs, 1000), Ranking{ByCount: true}, newTemp(t, Config{}), Limits{Workers: 4, Memory: 16 << 20})
		check(t, err)
		if p.Len() < 8 {
			t.Errorf("%s values give %d parts", name, p.Len())
		}
		checkParts(t, p, roomy, slices.SortedFunc(slices.Values(pairs), countOrder))
	}
}

func TestRankingsWithinGroupsAgreeWithSort(t *testing.T) {
	checkGoroutines(t)
	groupLen := func(key []byte) int { return bytes.IndexByte(key, '/') + 1 }
	spilled := 0
	for seed := range 16 {
		rng, m := seeded(seed), model{}
		groups, name := []int{1, 3, 200, 1 << 20}[seed%4], pick(rng, "%d/", "%d/", "%050d/")
		for key, value := range randomModel(rng, pick(rng, 1000, 1<<20, 3<<20), pick(rng, 4, 5, len(stems))) {
			for range pick(rng, 1, 1, 3) {
				m[fmt.Sprintf(name, rng.IntN(1+rng.IntN(groups)))+key] = value
			}
		}
		byKey := m.sorted()
		byCount := slices.SortedFunc(slices.Values(byKey), func(a, b Pair) int {
			return cmp.Or(bytes.Compare(a.Key[:groupLen(a.Key)], b.Key[:groupLen(b.Key)]), countOrder(a, b))
		})
		for _, r := range []Ranking{{ByCount: true}, {Top: pick(rng, 1, 2, 150), ByCount: true}, {Top: pick(rng, 1, 5000, math.MaxInt), ByCount: seed%3 == 0}} {
			seen := map[string]int{}
			want := slices.DeleteFunc(slices.Clone(byCount), func(p Pair) bool {
				group := string(p.Key[:groupLen(p.Key)])
				seen[group]++
				return seen[group] > r.top()
			})
			if !r.ByCount {
				slices.SortFunc(want, keyOrder)
			}
			r.GroupLen = groupLen
			scratch, l := newTemp(t, Config{}), pick(rng, roomy, tight)
			p, err := Rank(t.Context(), cut(byKey, 200), r, scratch, l)
			check(t, err)
			checkParts(t, p, l, want)
			if scratch.Stats().Bytes > 0 {
				spilled++
			}
		}
	}
	if spilled < 5 {
		t.Errorf("only %d cases outgrew memory", spilled)
	}
}
