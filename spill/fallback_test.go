package spill

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/wordcount/store/storetest"
)

func entriesOf(m model) func(yield func(key, value []byte) bool) {
	return func(yield func(key, value []byte) bool) {
		for key, value := range m {
			yield([]byte(key), strconv.AppendInt(nil, value, 10))
		}
	}
}

// checkHolds expects want both as the counts and as the ledger.
func checkHolds(t *testing.T, r *Runs, want model) {
	t.Helper()
	got := model{}
	check(t, r.ScanLedger(nil, nil, func(key, value []byte) bool {
		got[string(key)], _ = strconv.ParseInt(string(value), 10, 64)
		return true
	}))
	checkPairs(t, got.sorted(), want.sorted())
	p, err := divide(t.Context(), r.committed, keyRange{}, nil, roomy) // Merge would pin the runs
	check(t, err)
	checkParts(t, p, roomy, want.sorted())
}

func TestFallbackAgreesWithModel(t *testing.T) {
	t.Parallel()
	rng, disk := seeded(2), storetest.NewMemory()
	r, err := Create("s", Config{disk: disk})
	check(t, err)
	var fallback, candidate model
	now, pending, reverts := model{}, "", 0
	for step := range 300 {
		switch rng.IntN(10) {
		case 0:
			disk = disk.AfterPowerCut(pick(rng, 0, 50), rng)
			check(t, r.Close())
			r, err = Create("s", Config{disk: disk})
			check(t, err)
			candidate = nil
		case 1:
			check(t, r.Compact(t.Context(), roomy))
		case 2:
			check(t, r.Write(t.Context(), model{"lost": 1}.parts(), roomy))
			if r.Settings() != nil {
				pending = fmt.Sprint("reverted at ", step)
			}
			check(t, r.Revert([]byte(pending)))
			if fallback != nil {
				now, fallback, candidate = fallback, nil, nil
				reverts++
			}
		default:
			mode, added := pick(rng, DropFallback, KeepFallback, KeepFallback, KeepFallback, AdvanceFallback, AdvanceFallback), numbered(step, step+20, "%d")
			next := maps.Clone(now).add(added)
			pending = fmt.Sprint(step)
			check(t, r.Commit(t.Context(), added.parts(), Checkpoint{Ledger: entriesOf(next), Pending: []byte(pending), Fallback: mode}, roomy))
			if mode == AdvanceFallback && candidate != nil {
				fallback, candidate = candidate, nil
			}
			if fallback == nil {
				fallback = now
			}
			if now = next; candidate == nil {
				candidate = next
			}
			if mode == DropFallback {
				fallback, candidate = nil, nil
			}
		}
		checkHolds(t, r, now)
		if r.HasFallback() != (fallback != nil) || string(r.Pending()) != pending {
			t.Fatalf("step %d: HasFallback is %v and Pending %q", step, r.HasFallback(), r.Pending())
		}
	}
	check(t, cmp.Or(r.Commit(t.Context(), nil, Checkpoint{Ledger: entriesOf(now), Finished: true}, roomy), r.Compact(t.Context(), roomy), r.Close()))
	names, err := disk.List("s")
	check(t, err)
	tables := slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".sst") })
	if reverts < 10 || len(tables) > 4 {
		t.Errorf("after %d reverts, %d tables are left", reverts, len(tables))
	}
}

func TestOverflowIsNeverCommitted(t *testing.T) {
	for _, sign := range []int64{1, -1} {
		r, half := newDurable(t), sign*(math.MaxInt64/2+2)
		commit := func(m model) error { return r.Commit(t.Context(), m.parts(), Checkpoint{}, roomy) }
		check(t, cmp.Or(commit(model{"a": half}), commit(model{"b": half}), commit(model{"a": sign})))
		if _, ok := errors.AsType[*OverflowError](commit(model{"a": half, "c": 1})); !ok {
			t.Error("an overflow was committed")
		}
		check(t, cmp.Or(r.Rollback(), commit(model{"c": 2})))
		got, err := readAll(r, roomy)
		check(t, err)
		checkPairs(t, got, model{"a": half + sign, "b": half, "c": 2}.sorted())
	}
}

func TestUpgradeSurvivesPowerCuts(t *testing.T) {
	t.Parallel()
	rng, disk := seeded(3), storetest.NewMemory()
	check(t, disk.Load("s", os.DirFS("testdata/store-v1")))
	var cuts []storetest.Memory
	r, err := Create("s", Config{disk: storetest.Watch(disk, func(op storetest.Op) error {
		if op.Changes {
			cuts = append(cuts, disk.AfterPowerCut(pick(rng, 0, 50, 100), rng))
		}
		return nil
	})})
	check(t, err)
	if _, ok := errors.AsType[*OverflowError](r.Commit(t.Context(), model{"\x00\xff": -1}.parts(), Checkpoint{}, roomy)); !ok {
		t.Error("an overflow with a run of the first format was committed")
	}
	check(t, cmp.Or(r.Rollback(), r.Commit(t.Context(), model{"new": 1}.parts(), Checkpoint{Pending: []byte("x")}, roomy), r.Close()))
	upgraded := 0
	for _, cut := range append(cuts, disk) {
		r, err := Open("s", Config{disk: cut})
		check(t, err)
		want := firstFormat()[0].add(firstFormat()[1])
		if r.Pending() != nil {
			_, err := cut.Stat("s/wordcount-store-v2")
			check(t, err)
			want["new"] = 1
			upgraded++
		}
		got, err := readAll(r, roomy)
		check(t, cmp.Or(err, r.Close()))
		checkPairs(t, got, want.sorted())
	}
	if upgraded == 0 || upgraded > len(cuts) {
		t.Errorf("%d of %d cuts left the new commit", upgraded, len(cuts))
	}
}

// BenchmarkLedger gives the time for each of so many files, with five entries each, committed 2,000 files at a time.
func BenchmarkLedger(b *testing.B) {
	for _, files := range []int{30_000, 300_000} {
		key := func(file, kind int) []byte {
			if kind > 1 { // a digest
				file *= 0x2545F491
				file &= 0xfffffff
			}
			return fmt.Appendf(nil, "%d/corpus/%016x", kind, file)
		}
		var r *Runs
		b.Run(fmt.Sprint("commit/", files), func(each *testing.B) {
			for each.Loop() {
				var err error
				r, err = Create(b.TempDir(), Config{})
				check(each, err)
				b.Cleanup(func(r *Runs) func() { return func() { check(b, r.Close()) } }(r))
				for from := 0; from < files; from += 2000 {
					check(each, r.Commit(b.Context(), model{"a": 1}.parts(), Checkpoint{Ledger: func(yield func(key, value []byte) bool) {
						for i := range 5 * 2000 {
							yield(key(from+i/5, i%5), make([]byte, 30))
						}
					}}, Limits{Workers: 2, Memory: 4 << 20}))
				}
			}
			each.ReportMetric(float64(each.Elapsed().Nanoseconds())/float64(each.N*files), "ns/file")
		})
		for kind, order := range []string{1: "in order", 2: "at random"} {
			if order == "" || r == nil {
				continue
			}
			b.Run(fmt.Sprint("get ", order, "/", files), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					if _, ok, err := r.Get(key(i%files, kind)); !ok {
						b.Fatal("an entry is missing: ", err)
					}
				}
			})
		}
	}
}
