// Package store keeps runs and checkpoints on disk, in Pebble.
//
// A run is an immutable sorted set of rows, whose keys in Pebble start with the run's number. It is
// written as sstables and ingested, and removed by excising its range. Nothing is ever Set, so there
// is no log to replay, no memtable to flush and no background compaction: Pebble supplies checksums,
// indexes and the atomic change of a set of files.
//
// A durable store also has a checkpoint, which lists the runs that count. Replacing it is the commit,
// and runs that it does not list are dropped by the next writer. docs/store-format.md gives the layout.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/wordcount/store/internal/disk"
)

// Disk is where a store is kept. nil is the real one; package storetest has ones that fail.
type Disk interface{ Mount() disk.FS }

// ErrDamaged is in the chain of every error that reports bytes other than those written.
var ErrDamaged = errors.New("the store is damaged")

// ErrUnfinished is in the chain of the error for a store that is being written.
var ErrUnfinished = errors.New("the store is not finished")

// Store is an open store. Its methods are safe for concurrent use, but for Commit with itself and Close.
type Store struct {
	dir             string
	temporary       bool
	disk            vfs.FS
	stop            *failStop // disk as Pebble sees it
	db              *pebble.DB
	oldest, version uint64       // of the format: when the store was made, and now
	release         func() error // gives up the folder

	lastID, lastStaged atomic.Uint64

	mu        sync.RWMutex
	committed checkpoint
	idle      []*ledgerReader
}

func newStore(on Disk, dir string) *Store {
	s := &Store{dir: dir, disk: vfs.Default, release: func() error { return nil }}
	if on != nil {
		s.disk = on.Mount().FS
	}
	return s
}

// Descriptors is how many tables may be open for reading or writing at once.
// It leaves room for the tables that Pebble keeps open for later, and for the rest of the process.
func Descriptors() int { return max(4, (descriptorLimit()-24)/3) }

// OpenAtOnce is how many stores may be open for reading within so much memory, and at least two.
func OpenAtOnce(memory int64) int {
	const memoryOfStore, descriptorsOfStore = cacheSize + 256<<10, 8
	return max(2, min(int(memory/memoryOfStore), Descriptors()/descriptorsOfStore))
}

// cacheSize is for indexes. Blocks of runs are read once.
const cacheSize = 1 << 20

// cacheShards spreads the cursors of many workers over several locks. Each shard has a goroutine, and
// must be large enough that it does not close tables while the others have room.
func cacheShards(tables int) int { return max(1, min(runtime.GOMAXPROCS(0)/4, tables/128)) }

func (s *Store) openPebble(readOnly bool) error {
	cached := min(max(Descriptors()/2, 4), 2048)
	s.stop = &failStop{FS: s.disk, noSync: s.temporary, maxReading: int64(Descriptors() + cached)}
	// MaxOpenFiles has a floor of 64, which a cache of our own does not.
	files := pebble.NewFileCache(cacheShards(cached), cached)
	defer files.Unref()
	options := &pebble.Options{
		FS:                          s.stop,
		ReadOnly:                    readOnly,
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		FileCache:                   files,
		CacheSize:                   cacheSize,
		MemTableSize:                32 << 10,
		MaxManifestFileSize:         64 << 10, // every reader replays it
		DisableWAL:                  true,
		DisableAutomaticCompactions: true,
		DisableTableStats:           true,
		Logger:                      silent{},
		// Without this listener damage is fatal; with it, the read returns an error.
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
	}
	options.Experimental.DisableIngestAsFlushable = func() bool { return true }
	options.Experimental.CompactionScheduler = noCompactions{}
	// Pebble's own readahead opens a descriptor for each iterator. The system's needs none.
	options.Local.ReadaheadConfig = objstorageprovider.NewReadaheadConfig()
	options.Local.ReadaheadConfig.Set(objstorageprovider.NoReadahead, objstorageprovider.NoReadahead)
	return s.call(func() (err error) {
		s.db, err = pebble.Open(s.dir, options)
		return err
	})
}

func (s *Store) closePebble() error {
	s.closeIdleReaders()
	db := s.db
	if s.db = nil; db == nil {
		return nil
	}
	return s.call(db.Close)
}

// call runs f, which calls Pebble. It also reports a panic of Pebble's, and a failed write that failStop hid from it.
func (s *Store) call(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, value)
		}
		err = cmp.Or(s.stop.failure(), err)
	}()
	return f()
}

// Close releases the store, and removes it if it is temporary. Cursors must have been closed.
func (s *Store) Close() error {
	failedBefore := s.stop != nil && s.stop.failure() != nil
	err := s.closePebble()
	if failedBefore || s.temporary {
		err = nil
	}
	return s.Explain(cmp.Or(err, s.release()))
}

// Explain makes err, which was met in this store, one line that names the store. It keeps nil.
func (s *Store) Explain(err error) error {
	if _, known := errors.AsType[*storeError](err); err == nil || known {
		return err
	}
	if pebble.IsCorruptionError(err) {
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return &storeError{s.dir, s.temporary, err}
}

type storeError struct {
	dir       string
	temporary bool
	cause     error
}

func (e *storeError) Unwrap() error { return e.cause }

func (e *storeError) Error() string {
	cause := e.cause.Error()
	if failed, ok := errors.AsType[*fs.PathError](e.cause); ok {
		// The folder is named once, and the file in it is the place.
		plain := failed.Err.Error()
		if filepath.Dir(failed.Path) == filepath.Clean(e.dir) {
			plain = fmt.Sprintf("%s %s: %s", failed.Op, filepath.Base(failed.Path), plain)
		} else if filepath.Clean(failed.Path) != filepath.Clean(e.dir) {
			plain = fmt.Sprintf("%s %q: %s", failed.Op, failed.Path, plain)
		} else if failed.Op == "sync" {
			plain = "cannot sync the folder: " + plain
		}
		cause = strings.Replace(cause, failed.Error(), plain, 1)
	}
	cause, _, _ = strings.Cut(cause, "\n")
	if e.temporary {
		return fmt.Sprintf("%q: spilling: %s (Job.TempDir chooses another folder)", e.dir, cause)
	}
	return fmt.Sprintf("%q: %s", e.dir, cause)
}

// silent is a logger for a library: it neither prints nor exits.
type silent struct{}

func (silent) Infof(string, ...any)  {}
func (silent) Errorf(string, ...any) {}

// Fatalf must not return, or Pebble goes on to delete tables that its manifest may name.
func (silent) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// noCompactions stands in for Pebble's scheduler, which wakes on a timer and outlives an Open that fails.
type noCompactions struct{}

func (noCompactions) Register(int, pebble.DBForCompaction)              {}
func (noCompactions) Unregister()                                       {}
func (noCompactions) TrySchedule() (bool, pebble.CompactionGrantHandle) { return false, nil }
func (noCompactions) UpdateGetAllowedWithoutPermission()                {}

// closeInto closes c, and keeps its error if *err is nil.
func closeInto(err *error, c io.Closer) { *err = cmp.Or(*err, c.Close()) }
