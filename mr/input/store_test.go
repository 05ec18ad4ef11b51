package input_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
)

func (j job) into(store string) job {
	j.Store = store
	return j
}

// interrupt runs j until its mapper has seen that many lines, and reports whether that came before the end.
func (j job) interrupt(t *testing.T, lines int64) bool {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var seen atomic.Int64
	_, err := j.calling(func() {
		if seen.Add(1) >= lines {
			cancel()
			time.Sleep(time.Millisecond) // so that the interrupt is seen before the end
		}
	}).runIn(ctx)
	if !errors.Is(err, context.Canceled) {
		must(t, err)
	}
	return err != nil
}

func (j job) words() job { return j.calling(func() {}) }

// saved returns the counts of a store, and whether it is finished.
func saved(t *testing.T, store string) (counts, bool) {
	t.Helper()
	result, err := mr.Job{Partial: true}.Open(t.Context(), store)
	must(t, err)
	finished := result.Finished()
	c, err := drain(t.Context(), result)
	must(t, err)
	return c, finished
}

func TestInterruptsAndMoves(t *testing.T) {
	for i, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			rng, dir := seeded(i), t.TempDir()
			var all []string
			for n := range 3 {
				texts := f.texts(prose(rng, 3000), prose(rng, 1000), "", prose(rng, 1000))
				write(t, dir, fmt.Sprint("0/", n), f.pack(texts...))
				all = append(all, texts...)
			}
			j, at, interrupts := f.configure(reads()).into(t.TempDir()), 0, int64(0)
			for ; ; interrupts++ {
				j.Sources = input.Paths(filepath.Join(dir, fmt.Sprint(at)))
				j.Threads, j.SplitSize = 1+rng.IntN(4), pick(rng, 7, 30, 100)
				if !j.interrupt(t, 20+interrupts*10) {
					break
				} else if rng.IntN(3) == 0 {
					at++
					must(t, os.Rename(j.Sources[0].Path, filepath.Join(dir, fmt.Sprint(at))))
				}
			}
			if got := j.words().check(t, all...); interrupts == 0 || got.stats.Bytes > 0 || len(got.notes) != 1 {
				t.Errorf("after %d interrupts, a rerun read %d bytes and said %q", interrupts, got.stats.Bytes, got.notes)
			}
		})
	}
}

func TestEqualFiles(t *testing.T) {
	dir, store := t.TempDir(), t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	has := func(n int, paths ...string) {
		t.Helper()
		reads(paths...).into(store).check(t, strings.Split(strings.Repeat("x\n", n), "\n")...)
	}
	a := write(t, dir, "old/a", "x")
	write(t, dir, "old/b", "x")
	has(2, at("old"), a, a)
	write(t, dir, "old/c", "x")
	has(3, at("old"))
	must(t, os.Rename(at("old"), at("new")))
	write(t, dir, "new/d", "x")
	has(4, at("new"))
	must(t, os.Rename(at("new"), at("old")))
	has(4, a, at("old"))
	write(t, dir, "old/sub/a", "x") // the same name in the same tree
	has(5, at("old"))
	must(t, os.CopyFS(at("copy"), os.DirFS(at("old"))))
	has(5, at("copy"))
	write(t, dir, "old/b.gz", gzipped([]byte("x")))
	write(t, dir, "all.zip", zipped(member{"old/a", []byte("x")}, member{"old/d", []byte("x")}))
	has(5, at("old"), at("copy"), at("all.zip"))

	must(t, os.Rename(at("old"), at("disk")))
	if err := os.Symlink("disk", at("old")); err != nil {
		t.Skip(err)
	}
	has(5, at("old"))
}

func TestManyEqualFilesMove(t *testing.T) {
	dir, store := t.TempDir(), t.TempDir()
	var texts []string
	for i := range 300 {
		texts = append(texts, "x")
		if write(t, dir, fmt.Sprintf("a/%d/status", i), "x"); i%150 == 149 {
			reads(filepath.Join(dir, "a")).into(store).check(t, texts...)
		}
	}
	must(t, os.CopyFS(filepath.Join(dir, "b"), os.DirFS(filepath.Join(dir, "a"))))
	must(t, os.RemoveAll(filepath.Join(dir, "a")))
	write(t, dir, "b/new/status", "x")
	reads(filepath.Join(dir, "b")).into(store).check(t, append(texts, "x")...)
}

func TestChangedFileIsAnError(t *testing.T) {
	text, other := prose(seeded(1), 5000), prose(seeded(2), 5000)
	for _, f := range forms {
		dir := t.TempDir()
		j := f.configure(reads(write(t, dir, "f", f.pack(text, text)))).into(t.TempDir())
		j.Input.SkipBad = true
		j.check(t, f.texts(text, text)...)
		for _, data := range [][]byte{f.pack(other, other), nil} {
			write(t, dir, "f", data)
			if _, err := j.runIn(t.Context()); !errors.Is(err, input.ErrChanged) {
				t.Fatalf("%s: got %v", f.name, err)
			}
		}
		if _, finished := saved(t, j.Store); !finished {
			t.Errorf("%s: a run that was refused has left the store unfinished", f.name)
		}
		write(t, dir, "f", f.pack(text, text))
		j.check(t, f.texts(text, text)...)
	}
}

func TestEditOfALargeFileIsSeen(t *testing.T) {
	dir := t.TempDir()
	j := reads(write(t, dir, "f", large())).into(t.TempDir())
	j.Tokens.NgramMax, j.Memory = 1, 1<<30
	j.check(t, large())
	write(t, dir, "f", large())
	j.Input.NoMmap = true
	j.check(t, large())
	write(t, dir, "f", large()[:5_000_001]+"!"+large()[5_000_002:])
	j.refuses(t, "has changed")
}

func TestGrowth(t *testing.T) {
	first, more := prose(seeded(1), 100_000)+"\n", prose(seeded(2), 3000)+"\n"
	for _, f := range forms[:7] {
		dir, text, data := t.TempDir(), first+more, f.pack(first)
		if f.field != "" {
			f.pack = func(texts ...string) []byte { return append(jsonLines(texts[0]), '\n') }
			data = f.pack(first)
		}
		j := f.configure(reads(dir)).into(t.TempDir())
		write(t, dir, "f", data)
		j.check(t, first)
		if data = f.pack(text); f.field != "" {
			data = append(f.pack(first), f.pack(more)...)
		}
		write(t, dir, "f", data)
		must(t, os.Rename(filepath.Join(dir, "f"), filepath.Join(dir, "g")))
		if got := j.check(t, text).stats.Bytes; got > 20*int64(len(more)) {
			t.Errorf("%s: counted %d bytes", f.name, got)
		}
	}

	dir := t.TempDir()
	table := form{field: "text"}.configure(reads(write(t, dir, "f.csv", "id,text\n1,\"a\nb\"\n"))).into(t.TempDir())
	table.check(t, "a b")
	appendTo(t, table.Sources[0].Path, "2,c\n3,d")
	table.check(t, "a b c d")
	appendTo(t, table.Sources[0].Path, "e\n")
	table.refuses(t, "has changed")

	document := reads(write(t, dir, "document", "a\n")).into(t.TempDir())
	document.Tokens.DocFreq = true
	document.check(t, "a")
	appendTo(t, document.Sources[0].Path, "a\n")
	document.refuses(t, "has changed")
}

func TestReplacementOfADamagedDownload(t *testing.T) {
	for i, f := range forms {
		if f.single && f.field == "" && !strings.Contains(f.name, "z") {
			continue // nothing shows that such a file is cut short
		}
		texts := f.texts(prose(seeded(i), 200_000), prose(seeded(-i), 20_000))
		dir, data := t.TempDir(), f.pack(texts...)
		j := f.configure(reads(dir)).into(t.TempDir())
		write(t, dir, "sound", f.pack("x", ""))
		write(t, dir, "f", data[:len(data)*3/4])
		j.Input.SkipBad = true
		first, err := j.runIn(t.Context())
		must(t, err)
		second, err := j.runIn(t.Context())
		if must(t, err); len(first.skipped) == 0 || len(second.skipped) == 0 {
			t.Errorf("%s: skipped %q, and then %q", f.name, first.skipped, second.skipped)
		}
		same(t, second.counts, first.counts)
		j.Input.SkipBad = false
		j.refuses(t, "Input.SkipBad")
		if i%2 == 0 {
			must(t, os.Remove(filepath.Join(dir, "f")))
			dir = filepath.Join(dir, "elsewhere")
		}
		write(t, dir, "f", data)
		j.check(t, append(texts, "x")...)
		j.check(t, append(texts, "x")...)
	}
}

func TestCorruptFileLeavesNoCounts(t *testing.T) {
	text := strings.Repeat("sound words\n", 20_000)
	var good bytes.Buffer
	w, err := gzip.NewWriterLevel(&good, gzip.NoCompression)
	must(t, err)
	put(w, []byte(text))
	must(t, w.Close())
	corrupt := bytes.Replace(good.Bytes(), []byte("sound"), []byte("wrong"), 1)

	for _, way := range []string{"fails", "is interrupted", "is skipped"} {
		dir := t.TempDir()
		j := reads(write(t, dir, "first", "first")).words().into(t.TempDir())
		j.check(t, "first")
		j.Sources = input.Paths(dir)
		write(t, dir, "f.gz", corrupt)
		j.SplitSize, j.Checkpoint = 20_000, time.Nanosecond
		switch way {
		case "fails":
			j.refuses(t, "checksum")
		case "is interrupted":
			j.interrupt(t, 2000)
		default:
			j.Input.SkipBad = true
			j.check(t, "first")
		}
		if got, _ := saved(t, j.Store); got["first"] != 1 || (got["wrong"] > 0) != (way == "is interrupted") {
			t.Errorf("when it %s, the store has %v", way, got)
		}
		write(t, dir, "f.gz", good.Bytes())
		j.check(t, "first", text)
	}
}

func TestShardsResume(t *testing.T) {
	dir, text, total := t.TempDir(), prose(seeded(1), 2*minDivided)+"\n", counts{}
	j := reads(dir).words()
	path := write(t, dir, "f", text)
	var stores []job
	for shard := range 3 {
		j.Input.Shard, j.Input.Shards, j.Store, j.SplitSize = shard, 3, t.TempDir(), 500
		if !j.interrupt(t, 100) {
			t.Fatal("the shard was not interrupted")
		}
		got, err := j.runIn(t.Context())
		must(t, err)
		total.add(got.counts)
		stores = append(stores, j)
	}
	same(t, total, j.expect(text))

	// Either would move text from one shard to another.
	appendTo(t, path, "more\n")
	for _, j := range stores {
		j.refuses(t, "has changed")
	}
	must(t, os.Remove(path))
	write(t, dir, "f.gz", gzipped([]byte(text)))
	for _, j := range stores {
		j.refuses(t, "f.gz", "shard")
	}
}

func TestOtherPathsDoNotFinishAStore(t *testing.T) {
	dir, store, text := t.TempDir(), t.TempDir(), prose(seeded(1), 5000)
	first, second := reads(filepath.Join(dir, "first")).words().into(store), reads(write(t, dir, "second", "x")).words().into(store)
	write(t, dir, "first/1", text)
	write(t, dir, "first/2.gz", gzipped([]byte(text))[:20])
	first.refuses(t, "2.gz")
	if got, err := second.runIn(t.Context()); err != nil || got.finished {
		t.Errorf("another file has finished the store, or gave %v", err)
	}
	must(t, os.Remove(filepath.Join(dir, "first/2.gz")))
	first.check(t, text, "x")
}

func TestSettingsOfAFailedRunDoNotBind(t *testing.T) {
	j := form{field: "txet"}.configure(reads(write(t, t.TempDir(), "f", `{"text":"a"}`))).into(t.TempDir())
	j.refuses(t, "txet")
	j.Input.Field = "text"
	j.check(t, "a")
}

func TestStreams(t *testing.T) {
	store, long := t.TempDir(), prose(seeded(1), 20_000)
	from := func(texts ...string) job {
		j := reads().into(store)
		for _, text := range texts {
			j.Sources = append(j.Sources, input.Reader("pipe", io.MultiReader(strings.NewReader(text))))
		}
		return j
	}
	from("a", "a").check(t, "a", "a")
	if got := from("a", "a b").check(t, "a", "a", "a b"); len(got.notes) != 1 {
		t.Errorf("the notes are %q", got.notes)
	}
	damaged := from(string(gzipped([]byte(long))[:2000]), "a")
	damaged.Input.SkipBad = true
	damaged.check(t, "a", "a", "a b")
	from(long).check(t, "a", "a", "a b", long)
	from(long+" more").refuses(t, "pipe", "earlier one")
	from(long[:17_000]).refuses(t, "pipe", "earlier one")
	from(long).check(t, "a", "a", "a b", long)
}

// inWalkOrder makes empty files, and returns their names in the order of the file system.
func inWalkOrder(t *testing.T, dir string, names ...string) []string {
	t.Helper()
	for _, name := range names {
		write(t, dir, name, "")
	}
	f, err := os.Open(dir)
	must(t, err)
	names, err = f.Readdirnames(0)
	must(t, errors.Join(err, f.Close()))
	return names
}

func TestOtherFilesOfTheSameInputDoNotFinishAStore(t *testing.T) {
	for _, way := range []string{"globs", "a list", "moved files", "an equal file"} {
		dir := t.TempDir()
		days := filepath.Join(dir, "days")
		names := inWalkOrder(t, days, "mon.1", "mon.2")
		first, bad, other := write(t, days, names[0], "a"), write(t, days, names[1], gzipped([]byte("b"))[:15]), write(t, dir, "more/tue.1", "c")
		monday := reads(days).words().into(t.TempDir())
		monday.Threads, monday.Checkpoint = 1, 20*time.Millisecond
		tuesday, next := monday, func() {}
		tuesday.Sources = input.Paths(filepath.Dir(other))
		switch way {
		case "globs":
			monday.Sources, monday.Input.Globs = input.Paths(dir), []string{"mon*"}
			tuesday.Sources, tuesday.Input.Globs = input.Paths(dir), []string{"tue*"}
		case "a list":
			monday.Sources, monday.Input.FilesFrom = nil, write(t, dir, "list", first+"\n"+bad)
			tuesday, next = monday, func() { write(t, dir, "list", other) }
		case "moved files":
			monday.Sources, next = input.Paths(first, bad), func() { must(t, os.Rename(days, days+"2")) }
		case "an equal file":
			write(t, dir, "more/"+names[0], "a")
		}
		// The first file takes longer and longer, until a checkpoint comes before the damage.
		for delay := 50 * time.Millisecond; ; delay *= 2 {
			if _, err := monday.calling(func() { time.Sleep(delay) }).runIn(t.Context()); err == nil {
				t.Fatalf("%s: the damage was not seen", way)
			} else if got, _ := saved(t, monday.Store); got["a"] > 0 {
				break
			} else if delay > 10*time.Second {
				t.Fatalf("%s: no checkpoint was taken", way)
			}
			must(t, os.RemoveAll(monday.Store))
		}
		next()
		if got, err := tuesday.runIn(t.Context()); err != nil || got.finished {
			t.Errorf("%s: the store is finished, or gave %v", way, err)
		}
	}
}
