package input_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/source"
)

// compress does what gzip does to the file at path, and names the result to.
func compress(t *testing.T, path, to string) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	must(t, errors.Join(os.Chtimes(write(t, "", to, gzipped(text)), info.ModTime(), info.ModTime()), os.Remove(path)))
}

func needBirthTimes(t *testing.T) {
	t.Helper()
	if stamp, _ := source.StampOf(t.TempDir()); stamp.Born == 0 {
		t.Skip("the file system has no times of birth")
	}
}

func TestEditIsSeenAfterAMove(t *testing.T) {
	for name, move := range map[string]func(*testing.T, string){
		"compressed": func(t *testing.T, path string) { t.Helper(); compress(t, path, path+".gz") },
		"renamed":    func(t *testing.T, path string) { t.Helper(); needBirthTimes(t); must(t, os.Rename(path, path+"2")) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			j := reads(dir).into(t.TempDir())
			write(t, dir, "f", "low tide\n")
			j.check(t, "low tide")
			move(t, write(t, dir, "f", "low side\n"))
			j.refuses(t, "has changed")
		})
	}
}

func TestRebuiltArchive(t *testing.T) {
	a, b, added := member{"a", []byte("a")}, member{"b", []byte("b b")}, member{"n", []byte("n")}
	for _, pack := range []func(...member) []byte{tarred, zipped} {
		dir := t.TempDir()
		j := reads(write(t, dir, "x", pack(a, b))).into(t.TempDir())
		j.check(t, "a", "b b")
		write(t, dir, "x", pack(added, a, member{"b", []byte("b c")}))
		j.refuses(t, "has changed")
		write(t, dir, "x", pack(added, a, b))
		j.check(t, "n", "a", "b b")
	}
}

func TestWiderSelectionReadsAnArchiveAgain(t *testing.T) {
	j := reads(write(t, t.TempDir(), "x.tar", tarred(member{"a", []byte("a")}, member{".b", []byte("b")}))).into(t.TempDir())
	j.check(t, "a")
	j.Input.Hidden = true
	j.check(t, "a", "b")
}

func TestLogsOfTwoDaysStartAlike(t *testing.T) {
	dir, store, yesterday := t.TempDir(), t.TempDir(), time.Now().Add(-24*time.Hour)
	monday := write(t, dir, "mon/log", "start\n")
	must(t, os.Chtimes(monday, yesterday, yesterday))
	reads(monday).into(store).check(t, "start")
	reads(monday, write(t, dir, "tue/log", "start\nx\n")).into(store).check(t, "start", "start x")
}

func TestEmptyLogIsRotatedOverTheOldest(t *testing.T) {
	dir := t.TempDir()
	j, oldest, current := reads(dir).into(t.TempDir()), write(t, dir, "log.1", "a\n"), write(t, dir, "log", "")
	j.check(t, "a")
	must(t, os.Rename(current, oldest))
	write(t, dir, "log", "b\n")
	j.check(t, "a", "b")
}

// A file that changes may become another shard's. The shard that has counted it must then keep the sum from passing.
func TestShardsNeverDoubleAFile(t *testing.T) {
	needBirthTimes(t)
	for name, change := range map[string]func(path string){
		"grown": func(path string) { appendTo(t, path, "more\n") },
		"grown and renamed": func(path string) {
			appendTo(t, path, prose(seeded(1), 2*minDivided))
			must(t, os.Rename(path, path+"2"))
		},
		"rotated": func(path string) { compress(t, path, path+".1.gz") },
	} {
		for seed := range 3 {
			dir, shards := t.TempDir(), make([]job, 3)
			path := write(t, dir, "log", "first "+prose(seeded(seed), 100)+"\n")
			for i := range shards {
				shards[i] = reads(dir).into(filepath.Join(t.TempDir(), "store"))
				shards[i].Input.Shard, shards[i].Input.Shards = i, len(shards)
				_, err := shards[i].runIn(t.Context())
				must(t, err)
			}
			change(path)
			total, allFinished := counts{}, true
			for _, j := range shards {
				if _, err := j.runIn(t.Context()); !errors.Is(err, input.ErrChanged) {
					must(t, err)
				}
				got, finished := saved(t, j.Store)
				total.add(got)
				allFinished = allFinished && finished
			}
			if allFinished && total["first"] != 1 {
				t.Errorf("%s: the shards are finished, and have counted it %d times", name, total["first"])
			}
		}
	}
}

func TestShardsNeverDoubleAMember(t *testing.T) {
	for seed := range 8 {
		// The last two are divided among the shards.
		dir, text, when := t.TempDir(), "first "+prose(seeded(seed), 100+seed/6*2*minDivided), time.Unix(1e9, 0)
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		must(t, w.WriteHeader(&tar.Header{Name: "old/log", Size: int64(len(text)), ModTime: when}))
		put(w, []byte(text))
		must(t, w.Close())
		forms := []string{write(t, dir, "log", text), write(t, dir, "all.tar", archive.Bytes())}
		must(t, os.Chtimes(forms[0], when, when))

		var total int64
		isRefused := false
		for shard := range 2 {
			j := reads(forms[seed%2]).into(filepath.Join(t.TempDir(), "store"))
			j.Input.Shard, j.Input.Shards = shard, 2
			_, err := j.runIn(t.Context())
			must(t, err)
			j.Sources = input.Paths(forms[1-seed%2])
			for range 2 { // a second try must end as the first
				_, err = j.runIn(t.Context())
			}
			got, finished := saved(t, j.Store)
			if err != nil && !errors.Is(err, input.ErrChanged) || finished != (err == nil) {
				t.Fatalf("seed %d: %v, and finished is %v", seed, err, finished)
			}
			total, isRefused = total+got["first"], isRefused || !finished
		}
		if !isRefused && total != 1 {
			t.Errorf("seed %d: the shards are finished, and have counted it %d times", seed, total)
		}
	}
}
