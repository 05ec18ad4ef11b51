package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"example.com/wordcount/store/internal/disk"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func refused(t *testing.T, open func(Disk, string) (*Store, error), dir, why string) {
	t.Helper()
	if s, err := open(nil, dir); err == nil {
		check(t, s.Close())
		t.Errorf("a store was opened, though %s", why)
	} else if text := err.Error(); !strings.Contains(text, why) || !strings.HasPrefix(text, strconv.Quote(dir)+": ") {
		t.Errorf("the error %q does not name the store and say %q", err, why)
	}
}

func contents(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	check(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		check(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func writeRun(t *testing.T, s *Store, rows int) Run {
	draft := s.NewDraft()
	defer draft.Discard()
	check(t, draft.fill(func(add func(key, value []byte) error) (err error) {
		for i := range rows {
			err = cmp.Or(err, add(fmt.Appendf(nil, "%01000d", i), make([]byte, 4000)))
		}
		return err
	}))
	run, err := draft.Ingest()
	check(t, err)
	return run
}

func countRows(t *testing.T, s *Store, run Run) (rows int) {
	c, err := s.NewCursor(run.ID)
	check(t, err)
	for ok := c.SeekGE(nil); ok; ok = c.Next() {
		rows++
	}
	check(t, cmp.Or(c.Err(), c.Close()))
	return rows
}

func commit(tb testing.TB, s *Store, state State, changes iter.Seq2[[]byte, []byte]) {
	tb.Helper()
	_, err := s.Commit(tb.Context(), state, DropFallback, changes, 0)
	check(tb, err)
}

func newCommitted(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "parent", "counts")
	s, err := Create(nil, dir)
	check(t, err)
	commit(t, s, State{Finished: true, Runs: []Run{writeRun(t, s, 3)}}, nil)
	check(t, s.Close())
	return dir
}

func TestOnlyCommittedRunsSurvive(t *testing.T) {
	memory := disk.FS{FS: vfs.NewMem()}
	s, err := Create(memory, "s")
	check(t, err)
	if s.State().Settings != nil {
		t.Error("a new store has settings")
	}
	before, kept := writeRun(t, s, 2), writeRun(t, s, 500) // enough for several tables
	want := State{map[string]string{"regexp": "\xff+", "": ""}, true, []byte("a.gz"), []Run{kept}}
	commit(t, s, want, nil)
	after := writeRun(t, s, 2)
	check(t, s.Close())

	s, err = Create(memory, "s")
	check(t, err)
	if got := s.State(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := []int{countRows(t, s, before), countRows(t, s, kept), countRows(t, s, after)}; !slices.Equal(got, []int{0, 500, 0}) {
		t.Errorf("the runs have %d rows", got)
	}
	check(t, s.Close())
}

func TestOneWriterOrManyReaders(t *testing.T) {
	dir := newCommitted(t)
	writer, err := Create(nil, dir)
	check(t, err)
	refused(t, Create, dir, "another run is writing")
	refused(t, Open, dir, "not finished")
	check(t, writer.Close())

	for range 2 {
		reader, err := Open(nil, dir)
		check(t, err)
		defer reader.Close()
	}
	refused(t, Create, dir, "or reading")
}

func TestOpenAtOnceFollowsMemory(t *testing.T) {
	if none, some := OpenAtOnce(0), OpenAtOnce(5<<20); none != 2 || some != 4 {
		t.Errorf("no memory allows %d stores, and 5 MiB %d", none, some)
	}
}

func TestReadersWriteNothing(t *testing.T) {
	readOnly := errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			t.Errorf("a reader changed %s", op.Path)
		}
		return nil
	}))
	s, err := Open(disk.FS{FS: readOnly}, newCommitted(t))
	check(t, err)
	if rows := countRows(t, s, s.State().Runs[0]); rows != 3 {
		t.Errorf("got %d rows", rows)
	}
	check(t, s.Close())
}

func TestRefusedFoldersAreUntouched(t *testing.T) {
	foreign := t.TempDir()
	check(t, os.WriteFile(filepath.Join(foreign, "000001.sst"), []byte("keep"), 0o600))

	newer := newCommitted(t)
	check(t, os.Rename(filepath.Join(newer, versionPrefix+"2"), filepath.Join(newer, versionPrefix+"3")))

	torn := newCommitted(t)
	manifests, err := filepath.Glob(filepath.Join(torn, "MANIFEST-*"))
	check(t, err)
	manifest := slices.Max(manifests)
	info, err := os.Stat(manifest)
	check(t, err)
	check(t, os.Truncate(manifest, info.Size()-1))

	for dir, why := range map[string]string{foreign: "not a store", newer: "format version 3", torn: "damaged"} {
		before := contents(t, dir)
		refused(t, Create, dir, why)
		refused(t, Open, dir, why)
		if !maps.Equal(before, contents(t, dir)) {
			t.Errorf("a folder that is %s was changed", why)
		}
	}
	refused(t, Create, manifest, "this is a file")
	refused(t, Open, manifest, "this is a file")
	if _, err := Open(nil, filepath.Join(foreign, "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent store gave %v", err)
	}
}

func TestTempRemovesOnlyItsOwnAndLitter(t *testing.T) {
	parent := t.TempDir()
	for _, file := range []string{tempPrefix + "1/" + ownerFile, tempPrefix + "1/000004.sst", tempPrefix + "2/mine", tempPrefix + "notes/" + ownerFile} {
		path := filepath.Join(parent, file)
		check(t, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)))
	}
	check(t, os.Mkdir(filepath.Join(parent, tempPrefix+"3"), 0o700))

	live, err := Temp(nil, parent)
	check(t, err)
	run := writeRun(t, live, 3)
	info, err := os.Stat(live.dir)
	check(t, err)
	if !IsTemp(live.dir) || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("%s has mode %v", live.dir, info.Mode())
	}
	second, err := Temp(nil, parent)
	check(t, err)
	if rows := countRows(t, live, run); rows != 3 {
		t.Errorf("a live store has %d rows after a sweep", rows)
	}
	check(t, cmp.Or(second.Close(), live.Close()))

	left, err := fs.Glob(os.DirFS(parent), "*")
	if want := []string{tempPrefix + "2", tempPrefix + "notes"}; err != nil || !slices.Equal(left, want) {
		t.Errorf("%q are left, want %q: %v", left, want, err)
	}
	refused(t, Temp, filepath.Join(parent, "absent"), "Job.TempDir")
}

func TestSweepQuicklySweepsOnce(t *testing.T) {
	parent := t.TempDir()
	litter := filepath.Join(parent, tempPrefix+"1")
	for _, stays := range []bool{false, true} {
		check(t, os.Mkdir(litter, 0o700))
		SweepQuickly(parent)
		if _, err := os.Stat(litter); (err == nil) != stays {
			t.Errorf("got %v, want the litter to stay: %v", err, stays)
		}
	}
}

func rowsOf(rows [][]byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for i := 0; i+1 < len(rows) && yield(rows[i], rows[i+1]); {
			i += 2
		}
	}
}

func TestLedgerAgreesWithMap(t *testing.T) {
	rng, memory, want := rand.New(rand.NewPCG(1, 2)), disk.FS{FS: vfs.NewMem()}, map[string]string{}
	name := func() string { return fmt.Sprint("corpus/file-", rng.IntN(20_000)) }
	for range 4 {
		s, err := Create(memory, "s")
		check(t, err)
		for range 10 {
			var changes [][]byte
			for range []int{0, 1, 50, 500, 6000}[rng.IntN(5)] {
				key, value := name(), strings.Repeat("v", 50*rng.IntN(4))
				changes = append(changes, []byte(key), []byte(value))
				if want[key] = value; value == "" {
					delete(want, key)
				}
			}
			state := State{Finished: rng.IntN(8) == 0}
			commit(t, s, state, rowsOf(changes))
			for range 100 {
				key := name()
				if value, ok, err := s.Get([]byte(key)); err != nil || string(value) != want[key] || ok != (want[key] != "") {
					t.Fatalf("Get(%q) = %q, %v, %v; want %q", key, value, ok, err, want[key])
				}
			}
			if runs := len(s.committed.ledger); runs > 16 || state.Finished && len(changes) > 0 && runs > 4 {
				t.Errorf("the ledger has %d runs", runs)
			}
		}
		got := map[string]string{}
		check(t, s.ScanLedger(nil, nil, func(key, value []byte) bool {
			got[string(key)] = string(value)
			return true
		}))
		for range 20 {
			from, prefix := name(), name()[:len("corpus/file-")+1]
			var seen []string
			check(t, s.ScanLedger([]byte(from), []byte(prefix), func(key, value []byte) bool {
				if again, _, err := s.Get(key); err != nil || !bytes.Equal(again, value) {
					t.Errorf("inside a scan, Get(%q) = %q, %v", key, again, err)
				}
				seen = append(seen, string(key))
				return len(seen) < 30
			}))
			keys := slices.DeleteFunc(slices.Collect(maps.Keys(want)), func(key string) bool { return key < from || !strings.HasPrefix(key, prefix) })
			if slices.Sort(keys); !slices.Equal(seen, keys[:min(len(keys), 30)]) {
				t.Fatalf("the keys under %q from %q are not %q", prefix, from, seen)
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("the ledger has %d entries, and not the %d wanted", len(got), len(want))
		}
		bases := map[Run]bool{}
		for range 10 {
			commit(t, s, State{}, rowsOf([][]byte{[]byte("absent"), nil}))
			bases[s.committed.ledger[0]] = true
		}
		if len(bases) > 2 {
			t.Errorf("ten small changes rewrote the whole ledger %d times", len(bases)-1)
		}
		check(t, s.Close())
	}
}

func FuzzCheckpoint(f *testing.F) {
	list := func(c checkpoint) (rows [][]byte) {
		_ = c.rows(func(key, value []byte) error {
			rows = append(rows, key, value)
			return nil
		})
		return rows
	}
	separator := []byte("|")
	f.Add(bytes.Join(list(checkpoint{number: 1}), separator))
	f.Add(bytes.Join(list(checkpoint{State{map[string]string{"lower": "true"}, true, []byte("p"), []Run{{3, 400, 2, 0, 7}}}, 9, "id", []Run{{ID: 4}}, &snapshot{counts: []Run{{ID: 2}}}, nil}), separator))
	f.Add([]byte("h|"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := parseCheckpoint(rowsOf(bytes.Split(data, separator)))
		if err != nil || c.number == 0 {
			return
		}
		if again, err := parseCheckpoint(rowsOf(list(c))); err != nil || !reflect.DeepEqual(again, c) {
			t.Errorf("%v was read back as %v: %v", c, again, err)
		}
	})
}

func TestAFailedSyncOfTheFolderIsNamed(t *testing.T) {
	dir := t.TempDir()
	noSync := errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSync && op.Path == dir {
			return &fs.PathError{Op: "sync", Path: dir, Err: syscall.EINVAL}
		}
		return nil
	}))
	refused(t, func(Disk, string) (*Store, error) { return Create(disk.FS{FS: noSync}, dir) }, dir, "cannot sync the folder")
}
