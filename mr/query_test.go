package mr

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/wordcount/mr/input"
)

func textJob(t *testing.T, text []byte) Job {
	return Job{Sources: []input.Source{input.Reader("text", bytes.NewReader(text))}, Threads: 3, TempDir: t.TempDir()}
}

func answer(all []entry, q Query) (selected []entry, observed int) {
	selected = slices.DeleteFunc(slices.Clone(all), func(e entry) bool { return !strings.HasPrefix(e.key, string(q.Prefix)) })
	observed = len(selected)
	selected = slices.DeleteFunc(selected, func(e entry) bool { return q.Min != nil && e.value < *q.Min })
	slices.SortStableFunc(selected, func(a, b entry) int { return cmp.Compare(b.value, a.value) })
	if q.Top > 0 {
		selected = selected[:min(q.Top, len(selected))]
	}
	if !q.ByCount {
		slices.SortFunc(selected, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	}
	return selected, observed
}

func TestQueriesInMemoryAndOnDisk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := randomText(random, 900000, false)
	all := inKeyOrder(countFields(text))
	for _, limit := range []int64{0, tinyDictionary} {
		r := mustRun(t, textJob(t, text), limit)
		if spilled := r.Stats().Spills > 0; spilled != (limit > 0) {
			t.Fatalf("spilled is %v within %d", spilled, limit)
		}
		for range 30 {
			var seen atomic.Int64
			q := Query{
				Prefix: []byte(pick(random, "", "", "w1", "词", "zz")), Min: pick(random, nil, new(int64(2))),
				Top: pick(random, 0, 0, 1, 100, 20000, 1<<40), ByCount: random.IntN(2) == 0,
				Observe: func() func([]Pair) { return func(pairs []Pair) { seen.Add(int64(len(pairs))) } },
			}
			want, observed := answer(all, q)
			if checkEntries(t, collect(t, r, q), want); seen.Load() != int64(observed) {
				t.Errorf("%+v observed %d pairs, want %d", q, seen.Load(), observed)
			}
			e := pick(random, all...)
			if value, found, err := r.Lookup([]byte(e.key)); value != e.value || !found || err != nil {
				t.Errorf("Lookup(%q) = %d, %v, %v; want %d", e.key, value, found, err, e.value)
			}
			if _, found, err := r.Lookup([]byte(e.key + " ")); found || err != nil {
				t.Errorf("found an absent key: %v", err)
			}
		}
	}
}

func TestLoopCanEndEarlyOrPanic(t *testing.T) {
	r := mustRun(t, textJob(t, randomText(rand.New(rand.NewPCG(2, 2)), 500000, true)), tinyDictionary)
	for _, err := range r.All(t.Context(), Query{}) {
		if err != nil {
			t.Error(err)
		}
		break
	}
	defer func() {
		if got := recover(); got != "mine" {
			t.Errorf("recovered %v", got)
		}
	}()
	for _, err := range r.All(t.Context(), Query{}) {
		if err == nil {
			panic("mine")
		}
	}
}

func TestClosedOrCancelledResultIsAnError(t *testing.T) {
	r := mustRun(t, textJob(t, []byte("a")), 0)
	lastError := func(ctx context.Context) (last error) {
		for _, last = range r.All(ctx, Query{}) {
			continue
		}
		return last
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := lastError(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	mustClose(t, r)
	if _, _, err := r.Lookup(nil); !errors.Is(err, errClosed) || !errors.Is(lastError(t.Context()), errClosed) {
		t.Errorf("closed: %v", err)
	}
}

func TestAppendingToAKeyIsHarmless(t *testing.T) {
	text := randomText(rand.New(rand.NewPCG(3, 3)), 50000, false)
	r := mustRun(t, textJob(t, text), 0)
	extend := func(pairs []Pair) {
		for _, p := range pairs {
			_ = append(p.Key, "sixteen or more bytes"...)
		}
	}
	q := Query{Observe: func() func([]Pair) { return extend }}
	err := r.Scan(t.Context(), q, func() func([]Pair) error { return func(pairs []Pair) error { extend(pairs); return nil } })
	if err != nil {
		t.Fatal(err)
	}
	checkEntries(t, collect(t, r, q), inKeyOrder(countFields(text)))
}

func TestOverlappingQueriesLeaveNoPhase(t *testing.T) {
	r := mustRun(t, textJob(t, []byte("a")), 0)
	first, stopFirst := iter.Pull2(r.All(t.Context(), Query{}))
	second, stopSecond := iter.Pull2(r.All(t.Context(), Query{}))
	_, _, _ = first()
	_, _, _ = second()
	stopFirst()
	during := r.Stats().Phase
	stopSecond()
	if after := r.Stats().Phase; during != PhaseWrite || after != "" {
		t.Errorf("the phase was %q, and then %q", during, after)
	}
}
