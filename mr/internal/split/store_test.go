package split

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/wordcount/mr/input"
)

// A store keeps counts and ledger entries, committed together.
type store struct {
	entries map[string][]byte
	counts  counts
	partial bool
}

func newStore() *store { return &store{entries: map[string][]byte{}, counts: counts{}} }

func (s *store) Get(key []byte) ([]byte, bool, error) {
	value, ok := s.entries[string(key)]
	return value, ok, nil
}

func (s *store) commit(run *session) error {
	covered, err := run.Covered()
	if err != nil {
		return err
	}
	for key, value := range covered {
		if s.entries[string(key)] = value; len(value) == 0 {
			delete(s.entries, string(key))
		}
	}
	run.mu.Lock()
	defer run.mu.Unlock()
	if !run.Duplicate() {
		s.counts.merge(run.counts)
	}
	run.counts = counts{}
	_, s.partial = run.Partial()
	return nil
}

// add counts j, with a checkpoint after about every so many batches. After the
// given number of checkpoints it crashes, and loses what came since the last.
func (s *store) add(t *testing.T, j job, every, checkpoints int) (finished bool, err error) {
	t.Helper()
	ctx, crash := context.WithCancel(t.Context())
	defer crash()
	var batches atomic.Int64
	due := make(chan struct{}, 1)
	j.Ledger = s
	j.onBatch = func(*Batch) {
		if batches.Add(1)%int64(every) == 0 {
			select {
			case due <- struct{}{}:
				runtime.Gosched()
			default:
			}
		}
	}
	run, err := j.start(ctx, t)
	if err != nil {
		return false, err
	}
	defer run.close(t)
	for ; ; checkpoints-- {
		select {
		case <-run.done:
			if run.err != nil {
				return false, run.err
			}
			return true, s.commit(run)
		case <-due:
		}
		if checkpoints == 0 {
			crash()
			return false, nil
		}
		run.Pause()
		err := s.commit(run)
		if run.Resume(); err != nil {
			return false, err
		}
	}
}

func (s *store) addAll(t *testing.T, j job) error {
	t.Helper()
	_, err := s.add(t, j, 1<<30, 1)
	return err
}

// addSome commits just the first batches of j.
func (s *store) addSome(t *testing.T, j job, batches int) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	j.Ledger, j.Workers, j.SplitSize = s, 1, 100
	j.onBatch = func(*Batch) {
		if batches--; batches == 0 {
			stop()
		}
	}
	run, err := j.start(ctx, t)
	must(t, err)
	<-run.done
	must(t, s.commit(run))
	if run.close(t); !s.partial {
		t.Fatal("the store does not know that it is unfinished")
	}
}

func (s *store) check(t *testing.T, j job, texts ...string) {
	t.Helper()
	must(t, s.addAll(t, j))
	if same(t, s.counts, j.expect(texts...)); s.partial {
		t.Error("the store is unfinished")
	}
}

func TestCrashesAndOtherSettings(t *testing.T) {
	for i, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			rng, dir, s := seeded(i), t.TempDir(), newStore()
			var all []string
			for n := range 3 {
				texts := f.texts(prose(rng, 3000), prose(rng, 1000), "", prose(rng, 1000))
				write(t, dir, fmt.Sprint("0/", n), f.pack(texts...))
				all = append(all, texts...)
			}
			j, at := f.configure(reads()), 0
			j.maxLength, j.MaxUncut, j.WholeFiles = 30, 34, f.name == "tar.gz"
			for finished := false; !finished; {
				j.Sources = input.Paths(filepath.Join(dir, fmt.Sprint(at)))
				j.Workers, j.SplitSize = 1+rng.IntN(4), pick(rng, 1, 7, 30, 100)
				var err error
				finished, err = s.add(t, j, 1+rng.IntN(20), rng.IntN(3))
				if must(t, err); !finished && rng.IntN(3) == 0 {
					at++
					must(t, os.Rename(j.Sources[0].Path, filepath.Join(dir, fmt.Sprint(at))))
				}
			}
			same(t, s.counts, j.expect(all...))
			s.check(t, j, all...)
		})
	}
}

func TestEqualFilesAndMovedFiles(t *testing.T) {
	dir, s := t.TempDir(), newStore()
	at := func(name string) string { return filepath.Join(dir, name) }
	a := write(t, dir, "old/a", "x")
	write(t, dir, "old/b", "x")
	s.check(t, reads(at("old"), a, a), "x", "x")
	write(t, dir, "old/c", "x")
	s.check(t, reads(at("old")), "x", "x", "x")
	must(t, os.Rename(at("old"), at("new")))
	write(t, dir, "new/d", "x")
	s.check(t, reads(at("new")), "x", "x", "x", "x")
	must(t, os.Rename(at("new"), at("old")))
	s.check(t, reads(a, at("old")), "x", "x", "x", "x")

	must(t, os.Rename(at("old"), at("disk")))
	if err := os.Symlink("disk", at("old")); err != nil {
		t.Skip(err)
	}
	s.check(t, reads(at("old")), "x", "x", "x", "x")
}

func TestChangedFileIsAnError(t *testing.T) {
	text, other := prose(seeded(1), 5000), prose(seeded(2), 5000)
	for _, f := range forms {
		for _, finish := range []bool{false, true} {
			dir, s := t.TempDir(), newStore()
			j := f.configure(reads(write(t, dir, "f", f.pack(text, text))))
			if j.Options.SkipBad = true; finish {
				must(t, s.addAll(t, j))
			} else {
				s.addSome(t, j, 3)
			}
			write(t, dir, "f", f.pack(other, other))
			wantError(t, s.addAll(t, j), "has changed")
			write(t, dir, "f", "")
			wantError(t, s.addAll(t, j), "has changed")
		}
	}
}

func TestReplacementOfADamagedDownload(t *testing.T) {
	t.Run("in place", func(t *testing.T) { replaceDamagedDownloads(t, false) })
	t.Run("elsewhere", func(t *testing.T) { replaceDamagedDownloads(t, true) })
}

func replaceDamagedDownloads(t *testing.T, moves bool) {
	for i, f := range forms {
		texts := f.texts(prose(seeded(i), 20_000), prose(seeded(-i), 20_000))
		dir, s, data := t.TempDir(), newStore(), f.pack(texts...)
		j := f.configure(reads(write(t, dir, "f", data[:len(data)*3/4])))
		if f.single && f.field == "" && !strings.Contains(f.name, "z") {
			s.addSome(t, j, 20) // nothing shows that such a file is cut short
		} else {
			j.Options.SkipBad = true
			must(t, s.addAll(t, j))
			must(t, s.addAll(t, j))
			j.Options.SkipBad = false
			wantError(t, s.addAll(t, j), "--skip-bad")
		}
		if moves {
			must(t, os.Remove(j.Sources[0].Path))
			dir = t.TempDir()
		}
		j.Sources = input.Paths(write(t, dir, "f", data))
		s.check(t, j, texts...)
		s.check(t, j, texts...)
		if path, ok := s.entries["u"]; ok && len(path) > 0 {
			t.Errorf("%s: the store stays unfinished", f.name)
		}
	}
}

func TestSkippedMemberIsTriedAgain(t *testing.T) {
	text := prose(seeded(1), 20_000)
	archive := func(middle []byte) []byte {
		return tarred(member{"a", []byte("a")}, member{"m.gz", middle}, member{"b", []byte("b")})
	}
	for _, wholeFiles := range []bool{false, true} {
		dir, s, middle := t.TempDir(), newStore(), gzipped([]byte(text))
		j := reads(write(t, dir, "f", archive(middle[:len(middle)/2])))
		j.Options.SkipBad, j.WholeFiles = true, wholeFiles
		must(t, s.addAll(t, j))
		must(t, s.addAll(t, j))
		if write(t, dir, "f", archive(middle)); wholeFiles {
			wantError(t, s.addAll(t, j), "m.gz", "has changed")
		} else {
			s.check(t, j, "a", text, "b")
		}
	}
}

func TestShardsResume(t *testing.T) {
	text, total := prose(seeded(1), 2*minDivided), counts{}
	j := reads(write(t, t.TempDir(), "f", text))
	for shard := range 3 {
		s := newStore()
		j.Options.Shard, j.Options.Shards = shard, 3
		s.addSome(t, j, 10)
		must(t, s.addAll(t, j))
		total.merge(s.counts)
	}
	same(t, total, j.expect(text))
}

func TestInterruptedFileKeepsTheStoreUnfinished(t *testing.T) {
	dir, s, text := t.TempDir(), newStore(), prose(seeded(1), 5000)
	first := reads(write(t, dir, "first", text))
	s.addSome(t, first, 3)
	if must(t, s.addAll(t, reads(write(t, dir, "second", "x")))); !s.partial {
		t.Error("another file has finished the store")
	}
	s.check(t, first, text, "x")
}

func TestStreamIsAddedWholeAndOnce(t *testing.T) {
	s, packed := newStore(), gzipped([]byte(prose(seeded(1), 5000)))
	s.check(t, pipes([]byte("a b")), "a b")
	s.check(t, pipes([]byte("a b")), "a b")
	s.check(t, pipes([]byte("a c")), "a b", "a c")
	damaged := pipes(packed[:len(packed)-1])
	damaged.Options.SkipBad = true
	s.check(t, damaged, "a b", "a c")
}
