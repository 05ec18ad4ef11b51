package unpack

import (
	"hash/maphash"
	"path/filepath"
	"strconv"
	"testing"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/source"
)

const manyNames = 20_000

func filledNameSet(t *testing.T, limit int64, tempDir string) *nameSet {
	set := &source.Set{Config: source.Config{TempDir: func() string { return tempDir }}}
	names := (&Unpacker{set: set, budget: memory.NewBudget(limit, 1), seed: maphash.MakeSeed()}).newNameSet()
	t.Cleanup(names.close)
	for i := range manyNames {
		names.add(strconv.Itoa(2 * i))
	}
	return names
}

func TestNameSet(t *testing.T) {
	for limit, isOnDisk := range map[int64]bool{4 << 20: true, 1 << 30: false} {
		names := filledNameSet(t, limit, t.TempDir())
		for i := range 2 * manyNames {
			if has := names.has("./" + strconv.Itoa(i)); has != (i%2 == 0) || names.err != nil {
				t.Fatalf("has(%d) = %v, %v", i, has, names.err)
			}
		}
		if (names.file != nil) != isOnDisk || names.lease.Size() < int64(len(names.table)) {
			t.Errorf("within %d bytes: file %v, a table of %d, a lease of %d", limit, names.file, len(names.table), names.lease.Size())
		}
	}
}

func TestNameSetWithoutADisk(t *testing.T) {
	if names := filledNameSet(t, 4<<20, filepath.Join(t.TempDir(), "absent")); names.err == nil {
		t.Error("names were lost without an error")
	}
}
