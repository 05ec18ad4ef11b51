package spill

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/wordcount/store"
	"example.com/wordcount/store/storetest"
)

func TestPowerCuts(t *testing.T) {
	t.Parallel()
	cuts := 0
	for seed := range 2 {
		s, rng := newScript(seed, 4, 6000), seeded(seed)
		type survivor struct {
			disk     storetest.Memory
			reported int
		}
		var survivors []survivor
		var reported atomic.Int64
		disk := storetest.NewMemory()
		watched := storetest.Watch(disk, func(op storetest.Op) error {
			if op.Changes {
				done := int(reported.Load())
				survivors = append(survivors, survivor{disk.AfterPowerCut(pick(rng, 0, 30, 70, 100), rng), done})
			}
			return nil
		})
		// In two sittings, so that the power also fails while a store is reopened.
		report := func(steps int) { reported.Store(int64(steps)) }
		check(t, script{steps: s.steps, pauseAfter: 2}.run("s", watched, report))
		check(t, s.run("s", watched, report))
		for _, v := range survivors {
			s.checkRecovery(t, v.disk, v.reported)
		}
		cuts += len(survivors)
	}
	if cuts < 300 {
		t.Errorf("only %d cuts were tried", cuts)
	}
}

// eachFault calls try with a disk on which the first operation fails, then the second, and so on until none is reached.
// Every other disk goes on failing to change, as a full one does.
func eachFault(t *testing.T, disk func() store.Disk, try func(t *testing.T, sound, faulty store.Disk) error) {
	checkGoroutines(t)
	failures := 0
	for index, reached := 0, true; reached; index++ {
		var hit atomic.Bool
		sound := disk()
		err := try(t, sound, storetest.Watch(sound, func(op storetest.Op) error {
			if op.Index == index || op.Index > index && index%2 == 1 && op.Changes {
				hit.Store(true)
				return storetest.ErrInjected
			}
			return nil
		}))
		reached = hit.Load()
		if err != nil {
			failures++
			if text := err.Error(); !strings.Contains(text, storetest.ErrInjected.Error()) || strings.Contains(text, "\n") || errors.Is(err, store.ErrDamaged) {
				t.Errorf("a fault in operation %d gave: %v", index, err)
			}
		}
	}
	if failures < 50 {
		t.Errorf("only %d faults were reported", failures)
	}
}

func TestFaultInEachOperationOfAStore(t *testing.T) {
	s := newScript(7, 2, 2000)
	eachFault(t, func() store.Disk { return storetest.NewMemory() }, func(t *testing.T, sound, faulty store.Disk) error {
		reported := 0
		report := func(steps int) { reported = steps }
		err := script{steps: s.steps, pauseAfter: 1}.run("s", faulty, report)
		if err == nil {
			err = s.run("s", faulty, report)
		}
		if err == nil {
			_, err = s.verify(t, "s", faulty)
		}
		s.checkRecovery(t, sound, reported)
		return err
	})
}

func TestFaultInEachOperationOfASpill(t *testing.T) {
	s := newScript(3, 3, 60_000)
	dir := t.TempDir()
	eachFault(t, func() store.Disk { return nil }, func(t *testing.T, _, faulty store.Disk) (err error) {
		r := Temp(dir, Config{disk: faulty})
		for _, m := range slices.Concat(s.steps...) {
			err = cmp.Or(err, r.Write(t.Context(), m.parts(), tight))
		}
		if err == nil {
			var got []Pair
			if got, err = readAll(r, Limits{}); err == nil {
				checkPairs(t, got, s.totals[len(s.steps)])
			}
		}
		check(t, r.Close())
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Fatalf("%s was left after: %v", left[0].Name(), err)
		}
		if err != nil && !strings.Contains(err.Error(), "Job.TempDir") {
			t.Errorf("the error does not name the option: %v", err)
		}
		return err
	})
}

func TestSpillsNeverSync(t *testing.T) {
	r := newTemp(t, Config{disk: storetest.Watch(nil, func(op storetest.Op) error {
		if op.Syncs {
			t.Error("a temporary run synced")
		}
		return nil
	})})
	for range 3 {
		check(t, r.Write(t.Context(), numbered(0, 1000, "%d").parts(), roomy))
	}
	_, err := readAll(r, Limits{})
	check(t, err)
}

func TestDamageIsNeverAWrongCount(t *testing.T) {
	checkGoroutines(t)
	s, rng, disk := newScript(5, 3, 1500), seeded(5), storetest.NewMemory()
	check(t, s.run("s", disk, func(int) {}))
	names, err := disk.List("s")
	check(t, err)
	slices.Sort(names)
	noticed := 0
	try := func(what string, damage func(storetest.Memory)) {
		damaged := disk.AfterPowerCut(100, rng)
		damage(damaged)
		done, err := s.verify(t, "s", damaged)
		if err == nil && done != len(s.steps) || err != nil && strings.Contains(err.Error(), "\n") {
			t.Fatalf("with %s, the store holds %d steps: %v", what, done, err)
		}
		if err != nil {
			noticed++
		}
	}
	for _, name := range names {
		path := "s/" + name
		try("no "+name, func(d storetest.Memory) { check(t, d.Remove(path)) })
		info, err := disk.Stat(path)
		check(t, err)
		const footer = 16 // the end of a table says how to read the rest, so every bit of it is tried
		for bit, bits := 0, 8*int(info.Size()); bit < bits; bit++ {
			if bit < bits-8*footer || !strings.HasSuffix(name, ".sst") {
				bit = min(bit+rng.IntN(400), bits-1)
			}
			try(fmt.Sprint("bit ", bit, " of ", name), func(d storetest.Memory) {
				data, err := d.UnsafeGetFileDataBuffer(path)
				check(t, err)
				data[bit/8] ^= 1 << (bit % 8)
			})
		}
	}
	if noticed < 200 {
		t.Errorf("only %d kinds of damage were noticed", noticed)
	}
}

func TestFlippedBitInASpill(t *testing.T) {
	dir := t.TempDir()
	r := Temp(dir, Config{})
	defer r.Close()
	check(t, r.Write(t.Context(), numbered(0, 5000, "%d").parts(), Limits{}))
	tables, err := filepath.Glob(dir + "/*/*.sst")
	check(t, err)
	data, err := os.ReadFile(tables[0])
	check(t, err)
	data[len(data)/2] ^= 4
	check(t, os.WriteFile(tables[0], data, 0o600))
	if _, err := readAll(r, roomy); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
