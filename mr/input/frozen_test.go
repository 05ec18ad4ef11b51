package input_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/spill"
)

// testdata holds a store of each format version, which every later release must
// open and count into. They were counted from testdata/corpus when it was at
// /corpus, and the finished ones also from the stream "from a pipe\n". The
// unfinished one has log, a part of long.txt, and cut copies of old.gz and two.tar.

func frozen(t *testing.T, name string) string {
	dir := filepath.Join(t.TempDir(), name)
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))))
	return dir
}

func content(t *testing.T, dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if must(t, err); strings.HasSuffix(name, ".gz") {
		r, err := gzip.NewReader(bytes.NewReader(data))
		must(t, err)
		data, err = io.ReadAll(r)
		must(t, err)
	}
	return string(data)
}

func TestFrozenStores(t *testing.T) {
	for _, name := range []string{"v1-finished", "v1-unfinished", "v2-finished"} {
		t.Run(name, func(t *testing.T) {
			corpus, store := frozen(t, "corpus"), frozen(t, name)
			want, err := reads(corpus).runIn(t.Context())
			must(t, err)
			want.counts.add(reads().expect("from a pipe"))
			got, finished := saved(t, store)
			if finished != strings.HasSuffix(name, "-finished") {
				t.Errorf("finished is %v", finished)
			} else if finished {
				same(t, got, want.counts)
			}
			again := func() {
				t.Helper()
				j := reads(corpus).into(store)
				j.Sources = append(j.Sources, input.Reader("pipe", strings.NewReader("from a pipe\n")))
				got, err := j.runIn(t.Context())
				if must(t, err); !got.finished {
					t.Error("the store is not finished")
				}
				same(t, got.counts, want.counts)
			}
			again()
			write(t, corpus, "long.txt.gz", gzipped([]byte(content(t, corpus, "long.txt"))))
			write(t, corpus, "old", content(t, corpus, "old.gz"))
			again()
		})
	}
}

// v1Store makes the ledger that version 1 wrote for small files that it had finished. It holds no counts.
func v1Store(t *testing.T, paths ...string) string {
	dir := t.TempDir()
	runs, err := spill.Create(dir, spill.Config{})
	must(t, err)
	ledger := func(yield func(key, value []byte) bool) {
		for i, path := range paths {
			data, err := os.ReadFile(path)
			must(t, err)
			path, err = filepath.EvalSymlinks(path)
			must(t, err)
			size, sum := uint64(len(data)), xxhash.Sum64(data)
			entry := []byte{1}
			for _, n := range []uint64{size, sum, uint64(i), 0, 1} {
				entry = binary.AppendUvarint(entry, n)
			}
			holder := []byte("c")
			for _, n := range []uint64{size, sum, uint64(i)} {
				holder = binary.BigEndian.AppendUint64(holder, n)
			}
			_ = yield([]byte("p"+path), entry) && yield(holder, append(binary.AppendUvarint([]byte{1}, uint64(len(path))), path...))
		}
	}
	must(t, runs.Commit(t.Context(), nil, spill.Checkpoint{Finished: true, Ledger: ledger}, spill.Limits{Workers: 1, Memory: 1 << 20}))
	must(t, runs.Close())
	return dir
}

func TestChangesSinceVersion1(t *testing.T) {
	long := prose(seeded(1), 5000) + "\n"
	for name, c := range map[string]struct {
		files map[string]string // that replace log and old.gz
		adds  string
	}{
		"nothing":                  {map[string]string{"log": "a\n", "long": long}, ""},
		"growth":                   {map[string]string{"log": "a\nb\n"}, "b"},
		"compression":              {map[string]string{"log.gz": "a\n"}, ""},
		"rotation":                 {map[string]string{"log": "c\n", "log.1.gz": "a\nb\n"}, "b c"},
		"growth and a new name":    {map[string]string{"other": long + "b\n"}, "b"},
		"growth in another folder": {map[string]string{"../moved/log": "a\nb\n"}, "b"},
		"an equal file":            {map[string]string{"log": "a\n", "second": "a\n"}, "a"},
		"an edit":                  {map[string]string{"log": "b\n"}, "has changed"},
		"an edit and compression":  {map[string]string{"log.gz": "b\n"}, "has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "logs")
			j := reads(filepath.Dir(dir)).into(v1Store(t, write(t, dir, "log", "a\n"), write(t, dir, "long", long)))
			j.Tokens = reads().words().Tokens
			must(t, os.RemoveAll(dir))
			for name, text := range c.files {
				if write(t, dir, name, text); strings.HasSuffix(name, ".gz") {
					write(t, dir, name, gzipped([]byte(text)))
				}
			}
			if c.adds == "has changed" {
				j.refuses(t, "log", c.adds)
				return
			}
			j.check(t, c.adds)
			if got := j.check(t, c.adds); got.stats.Bytes > 0 {
				t.Errorf("a rerun read %d bytes", got.stats.Bytes)
			}
		})
	}
}
