package spill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/wordcount/store"
)

// script is a job that goes on from a store's last checkpoint: step i counts one or two models,
// commits them with a ledger entry, and sometimes compacts.
type script struct {
	steps      [][]model
	totals     [][]Pair // after 0, 1, ... steps
	pauseAfter int      // steps; 0 is never
}

func newScript(seed, steps, size int) script {
	rng := seeded(seed)
	s, total := script{totals: [][]Pair{nil}}, model{}
	for range steps {
		var step []model
		for range 1 + rng.IntN(2) {
			m := randomModel(rng, pick(rng, size/20, size), 12)
			step = append(step, m)
			total.add(m)
		}
		s.steps, s.totals = append(s.steps, step), append(s.totals, total.sorted())
	}
	return s
}

func stepsDone(r *Runs) int {
	done, _ := strconv.Atoi(r.Settings()["steps"])
	return done
}

// run does the steps that are left, and tells committed of each.
func (s script) run(dir string, disk store.Disk, committed func(steps int)) (err error) {
	ctx := context.Background()
	r, err := Create(dir, Config{disk: disk})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, r.Close()) }()
	for i := stepsDone(r); i < len(s.steps); i++ {
		for _, m := range s.steps[i][1:] {
			if err := r.Write(ctx, m.parts(), tight); err != nil {
				return err
			}
		}
		c := Checkpoint{
			Settings: map[string]string{"steps": strconv.Itoa(i + 1)},
			Finished: i+1 == len(s.steps),
			Ledger:   ledgerOf(map[string]string{fmt.Sprint("step ", i): "counted", "steps": strconv.Itoa(i + 1)}),
		}
		if err := r.Commit(ctx, s.steps[i][0].parts(), c, tight); err != nil {
			return err
		}
		if committed(i + 1); i+1 == s.pauseAfter {
			return nil
		}
		if i%2 == 1 {
			if err := r.Compact(ctx, tight); err != nil {
				return err
			}
		}
	}
	_, err = readAll(r, tight)
	return err
}

func ledgerOf(entries map[string]string) func(func(key, value []byte) bool) {
	return func(yield func(key, value []byte) bool) {
		for key, value := range entries {
			if !yield([]byte(key), []byte(value)) {
				return
			}
		}
	}
}

// verify returns how many steps a store holds, or an error in reading it. Whatever it does read must be exact.
func (s script) verify(t *testing.T, dir string, disk store.Disk) (done int, err error) {
	t.Helper()
	r, err := Open(dir, Config{disk: disk})
	if err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(err, r.Close()) }()
	done = stepsDone(r)
	pairs, err := readAll(r, roomy)
	if err != nil {
		return 0, err
	}
	checkPairs(t, pairs, s.totals[done])
	got, want := map[string]string{}, map[string]string{}
	for i := range done {
		want[fmt.Sprint("step ", i)], want["steps"] = "counted", strconv.Itoa(done)
	}
	keys := []string{"steps"}
	for i := range s.steps {
		keys = append(keys, fmt.Sprint("step ", i))
	}
	for _, key := range keys {
		value, ok, err := r.Get([]byte(key))
		if err != nil {
			return 0, err
		} else if ok {
			got[key] = string(value)
		}
	}
	if !maps.Equal(got, want) || r.Finished() != (done == len(s.steps)) {
		t.Fatalf("after %d steps the ledger is %q and finished is %v", done, got, r.Finished())
	}
	return done, nil
}

// checkRecovery checks that a store has lost no commit that was reported, and that the job then ends exactly.
func (s script) checkRecovery(t *testing.T, disk store.Disk, reported int) {
	t.Helper()
	done, err := s.verify(t, "s", disk)
	neverMade := reported == 0 && err != nil && !errors.Is(err, store.ErrDamaged)
	if !neverMade && (err != nil || done < reported || done > reported+1) {
		t.Fatalf("the store holds %d steps after %d were committed: %v", done, reported, err)
	}
	check(t, s.run("s", disk, func(int) {}))
	if done, err = s.verify(t, "s", disk); err != nil || done != len(s.steps) {
		t.Fatalf("the resumed store holds %d of %d steps: %v", done, len(s.steps), err)
	}
	names, err := disk.Mount().List("s")
	check(t, err)
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "staged") }) {
		t.Fatalf("the resumed store holds %q", names)
	}
}
