package spill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestMergeAgreesWithMap(t *testing.T) {
	checkGoroutines(t)
	for seed := range 30 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := seeded(seed)
			l := pick(rng, roomy, tight, Limits{Workers: 64, Memory: 8 << 20}, Limits{})
			stemKinds := pick(rng, 4, 8, 12, len(stems))
			want := model{}
			sets := make([]*Runs, pick(rng, 1, 1, 3))
			for i := range sets {
				sets[i] = newTemp(t, Config{Codec: pick(rng, S2, Zstd)})
				for range pick(rng, 0, 1, 2, 3, 7) {
					m := randomModel(rng, pick(rng, 0, 100, 20_000, 30_000*stemKinds), stemKinds)
					check(t, sets[i].Write(t.Context(), cut(m.sorted(), pick(rng, 7, 300)), l))
					want.add(m)
				}
			}
			all := want.sorted()
			probes := append(randomModel(rng, 200, stemKinds).sorted(), Pair{Key: []byte{0xff}}, Pair{Key: []byte{0}})
			for range min(len(all), 20) {
				probes = append(probes, pick(rng, all...))
			}
			scratch := newTemp(t, Config{})
			for _, prefix := range [][]byte{nil, pick(rng, probes...).Key, pick(rng, probes...).Key} {
				p, err := Merge(t.Context(), sets, prefix, scratch, l)
				check(t, err)
				checkParts(t, p, l, slices.DeleteFunc(slices.Clone(all), func(p Pair) bool { return !bytes.HasPrefix(p.Key, prefix) }))
			}
			for _, probe := range probes {
				var sum int64
				var anywhere bool
				for _, set := range sets {
					value, found, err := set.Lookup(probe.Key)
					check(t, err)
					sum, anywhere = sum+value, anywhere || found
				}
				if value, found := want[string(probe.Key)]; sum != value || anywhere != found {
					t.Fatalf("Lookup of %d bytes = %d, %v; want %d, %v", len(probe.Key), sum, anywhere, value, found)
				}
			}
		})
	}
}

func numbered(from, to int, format string) model {
	m := model{}
	for i := from; i < to; i++ {
		m[fmt.Sprintf(format, i)] = int64(i%5 + 1)
	}
	return m
}

func TestMergeIsCutIntoEvenParts(t *testing.T) {
	t.Parallel()
	r := newTemp(t, Config{})
	for i := range 3 {
		check(t, r.Write(t.Context(), numbered(i*20_000, i*20_000+40_000, "%05d with a tail that takes room").parts(), roomy))
	}
	p, err := Merge(t.Context(), []*Runs{r}, nil, r, roomy)
	check(t, err)
	reader := p.Open()
	defer reader.Close()
	total := 0
	for _, part := range seeded(1).Perm(p.Len()) {
		size := 0
		check(t, reader.Read(t.Context(), part, func(pairs []Pair) error {
			size += len(pairs)
			return nil
		}))
		if total += size; size > 80_000/(2*roomy.Workers) {
			t.Errorf("part %d of %d has %d of 80000 pairs", part, p.Len(), size)
		}
	}
	if total != 80_000 {
		t.Errorf("read out of order, the parts have %d pairs", total)
	}
}

func TestManyRunsAreThinnedAndMergedInPasses(t *testing.T) {
	t.Parallel()
	r, want := newTemp(t, Config{}), model{}
	const runs = 300
	for i := range runs {
		m := numbered(i*3, i*3+20, "%d")
		check(t, r.Write(t.Context(), m.parts(), Limits{Workers: 2, Memory: 3 << 20}))
		want.add(m)
	}
	if r.Len() >= runs || r.Stats().Runs != runs {
		t.Errorf("%d runs are held and %d counted, of %d written", r.Len(), r.Stats().Runs, runs)
	}
	wide, err := Merge(t.Context(), []*Runs{r}, nil, r, roomy)
	check(t, err)
	narrow, err := Merge(t.Context(), []*Runs{r}, nil, r, tight)
	check(t, err)
	if m := narrow.(*merged); int64(m.workers)*mergerMemory(m.runs) > tight.Memory {
		t.Errorf("%d workers on %d runs do not fit in %d bytes", m.workers, len(m.runs), tight.Memory)
	}
	checkParts(t, narrow, tight, want.sorted())
	checkParts(t, wide, roomy, want.sorted()) // its runs have been replaced since
}

func TestKeysAtTheLimit(t *testing.T) {
	t.Parallel()
	const limit = 16 << 20
	l := Limits{Workers: 8, Memory: 64 << 20}
	stem := strings.Repeat("x", limit-1)
	r, want := newTemp(t, Config{}), model{}
	for _, m := range []model{{stem + "a": 1, "y": 1}, {stem + "b": 5, "": 3}, {stem + "a": 1}, {stem: 4}} {
		check(t, r.Write(t.Context(), m.parts(), l))
		want.add(m)
	}
	p, err := Merge(t.Context(), []*Runs{r}, nil, r, l)
	check(t, err)
	if m := p.(*merged); int64(m.workers)*mergerMemory(m.runs) > l.Memory {
		t.Errorf("%d workers on %d runs do not fit", m.workers, len(m.runs))
	}
	checkParts(t, p, l, want.sorted())
}

func TestReducers(t *testing.T) {
	merge := func(reduce Reducer, values ...int64) (*Runs, []Pair, error) {
		r := newTemp(t, Config{Reduce: reduce})
		for _, value := range values {
			check(t, r.Write(t.Context(), model{"k": value}.parts(), roomy))
		}
		pairs, err := readAll(r, roomy)
		return r, pairs, err
	}
	_, got, err := merge(func(a, b int64) int64 { return max(a, b) }, 3, math.MaxInt64, math.MinInt64)
	check(t, err)
	checkPairs(t, got, model{"k": math.MaxInt64}.sorted())

	for _, values := range [][]int64{{math.MaxInt64, 1}, {math.MinInt64, -1}} {
		var overflow *OverflowError
		if _, _, err := merge(nil, values...); !errors.As(err, &overflow) || string(overflow.Key) != "k" {
			t.Errorf("the sum of %d gave %v", values, err)
		}
	}

	r, _, err := merge(func(a, b int64) int64 { panic("boom") }, 1, 2)
	_, _, lookupErr := r.Lookup([]byte("k"))
	joined, joinErr := Join(t.Context(), r, r, nil, r, roomy)
	check(t, joinErr)
	_, joinErr = collect(joined, roomy)
	for _, err := range []error{err, lookupErr, joinErr} {
		if err == nil || !strings.Contains(err.Error(), "boom") {
			t.Errorf("a panic gave %v", err)
		}
	}
}

func TestJoin(t *testing.T) {
	checkGoroutines(t)
	for seed := range 8 {
		rng := seeded(seed)
		sets, models := [2]*Runs{}, [2]model{{}, {}}
		for i := range sets {
			sets[i] = newTemp(t, Config{})
			for range rng.IntN(3) {
				m := randomModel(rng, 600_000, pick(rng, 6, len(stems)))
				check(t, sets[i].Write(t.Context(), m.parts(), roomy))
				models[i].add(m)
			}
		}
		joined, err := Join(t.Context(), sets[0], sets[1], func(a, b int64) (int64, bool) { return a + b, true }, newTemp(t, Config{}), roomy)
		check(t, err)
		got, err := collect(joined, roomy)
		check(t, err)
		if !slices.IsSortedFunc(got, keyOrder) {
			t.Error("the pairs of a join do not sort as they come")
		}
		for i, p := range got {
			key, a, b := SplitJoined(p.Key)
			if got[i].Key = key; a != models[0][string(key)] || b != models[1][string(key)] {
				t.Fatalf("%q has %d and %d", key, a, b)
			}
		}
		checkPairs(t, got, models[0].add(models[1]).sorted())

		err = Scan(t.Context(), joined, 2, func() func([]Pair) error { return func([]Pair) error { return context.Canceled } })
		if len(got) > 0 && !errors.Is(err, context.Canceled) {
			t.Errorf("the visitor's error became %v", err)
		}
	}
}
