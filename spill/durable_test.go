package spill

import (
	"context"
	"errors"
	"maps"
	"os"
	"strings"
	"testing"

	"example.com/wordcount/store/storetest"
)

// firstFormat is what testdata/store-v1 holds, one model to a run. That folder must never be written again.
func firstFormat() []model {
	return []model{
		numbered(0, 3000, "%d"+strings.Repeat(" and again", 5)),
		{"": 0, "\x00\xff": -1 << 63, "7" + strings.Repeat(" and again", 5): 1 << 40, strings.Repeat("long", 20_000): escape},
	}
}

func TestFirstFormatStillOpens(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/store-v1")))
	want := firstFormat()[0].add(firstFormat()[1])
	for _, open := range []func(string, Config) (*Runs, error){Open, Create} {
		r, err := open(dir, Config{})
		check(t, err)
		got, err := readAll(r, roomy)
		check(t, err)
		checkPairs(t, got, want.sorted())
		value, _, err := r.Get([]byte("book.txt"))
		if err != nil || string(value) != "counted" || !r.Finished() || !maps.Equal(r.Settings(), map[string]string{"lower": "true"}) {
			t.Errorf("the checkpoint has %q, %v, %q: %v", value, r.Finished(), r.Settings(), err)
		}
		check(t, r.Close())
	}
}

func newDurable(t *testing.T) *Runs {
	r, err := Create("s", Config{disk: storetest.NewMemory()})
	check(t, err)
	t.Cleanup(func() { check(t, r.Close()) })
	return r
}

func TestSmallAdditionsDoNotRewriteTheStore(t *testing.T) {
	t.Parallel()
	r, rng, want := newDurable(t), seeded(1), model{}
	add := func(size int) {
		m := randomModel(rng, size, 5)
		want.add(m)
		check(t, r.Commit(t.Context(), m.parts(), Checkpoint{Finished: true}, roomy))
		check(t, r.Compact(t.Context(), roomy))
	}
	add(1 << 20)
	base := r.committed[0]
	for range 40 {
		if add(2000); r.Len() > 3 || r.committed[0] != base {
			t.Fatalf("the store has %d runs, and its base is %v and not %v", r.Len(), r.committed[0].Run, base.Run)
		}
	}
	if add(1 << 20); r.Len() != 1 || !r.Finished() {
		t.Errorf("after a large addition there are %d runs, and finished is %v", r.Len(), r.Finished())
	}
	got, err := readAll(r, roomy)
	check(t, err)
	checkPairs(t, got, want.sorted())
}

func TestRollbackAndCancelledCommit(t *testing.T) {
	r, kept, dropped := newDurable(t), numbered(0, 100, "%d"), numbered(50, 200, "%d")
	check(t, r.Commit(t.Context(), kept.parts(), Checkpoint{}, roomy))
	check(t, r.Write(t.Context(), dropped.parts(), roomy))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := r.Commit(ctx, dropped.parts(), Checkpoint{Finished: true, Ledger: func(yield func(key, value []byte) bool) {
		yield([]byte("half"), []byte("done"))
		cancel()
	}}, roomy)
	if _, recorded, _ := r.Get([]byte("half")); !errors.Is(err, context.Canceled) || recorded || r.Finished() {
		t.Errorf("a cancelled commit gave %v, and recorded is %v", err, recorded)
	}

	check(t, r.Rollback())
	check(t, r.Commit(t.Context(), nil, Checkpoint{Finished: true}, roomy))
	got, err := readAll(r, roomy)
	check(t, err)
	checkPairs(t, got, kept.sorted())
}
