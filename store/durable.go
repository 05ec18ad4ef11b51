package store

// Two empty files stand beside Pebble's. Only their names matter, so a crash cannot leave one half written.
//
// The version file, wordcount-store-vN, is made first. It tells a store from a stranger's folder, gives the
// format's version, and is what writers and readers lock.
//
// The commit file, commit-N, follows each commit. Pebble takes a damaged record in its manifest for a torn end, and
// silently opens an older state; a checkpoint older than the commit file gives that away.

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"
)

const (
	formatVersion = 2
	versionPrefix = "wordcount-store-v"
	commitPrefix  = "commit-"
	stagedPrefix  = "staged-"
)

// IsStore reports whether dir is a store that this release can open.
func IsStore(dir string) bool {
	for version := formatVersion; version > 0; version-- {
		if _, err := os.Lstat(filepath.Join(dir, versionPrefix+strconv.Itoa(version))); err == nil {
			return true
		}
	}
	return false
}

// Open opens the store in dir for reading. It writes nothing, and any number of processes may do so at once.
func Open(on Disk, dir string) (*Store, error) {
	s := newStore(on, dir)
	return s.opened(s.openToRead())
}

// Create opens the store in dir for one writer, and drops whatever was never committed.
// It makes the store if dir is empty or absent.
func Create(on Disk, dir string) (*Store, error) {
	s := newStore(on, dir)
	return s.opened(s.openToWrite())
}

func (s *Store) opened(err error) (*Store, error) {
	if err != nil {
		_ = s.Close()
		return nil, s.Explain(err)
	}
	return s, nil
}

// list returns the names in the folder. It looks before it opens, since a pipe would block.
func (s *Store) list() ([]string, error) {
	if info, err := s.disk.Stat(s.dir); err == nil && !info.IsDir() {
		return nil, errors.New("a store is a folder, and this is a file")
	}
	return s.disk.List(s.dir)
}

func (s *Store) openToRead() error {
	names, err := s.list()
	if err != nil {
		return err
	}
	if err := s.checkVersion(names); err != nil {
		return err
	}
	if err := s.lock(os.O_RDONLY); err != nil {
		return err
	}
	return s.loadLatest()
}

func (s *Store) openToWrite() error {
	if err := s.claim(); err != nil {
		return err
	}
	if err := s.lock(os.O_RDWR); err != nil {
		return err
	}
	// Look before writing: Pebble would delete the tables that a damaged manifest has lost sight of.
	if err := cmp.Or(s.loadLatest(), s.closePebble()); err != nil {
		return err
	}
	if err := s.removeAll(stagedPrefix, ""); err != nil {
		return err
	}
	if err := s.openPebble(false); err != nil {
		return err
	}
	return s.dropUncommitted()
}

// claim makes sure that the folder has a version file, and gives one only to an empty folder.
func (s *Store) claim() error {
	names, err := s.list()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.ContainsFunc(names, func(name string) bool { return name != "lost+found" }) {
		return s.checkVersion(names)
	}
	if err := s.makeDir(s.dir); err != nil {
		return err
	}
	s.oldest = formatVersion
	return s.upgrade()
}

// upgrade adds the version file of this release's format. It must be on disk before the first checkpoint in that format.
// An older version file stays, since it is the file that is locked.
func (s *Store) upgrade() error {
	if s.version == formatVersion {
		return nil
	}
	// Create would replace a version file that a rival has just made and locked.
	file, err := s.disk.OpenReadWrite(s.versionFile(formatVersion), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if err = cmp.Or(file.Close(), syncDir(s.disk, s.dir)); err == nil {
		s.version = formatVersion
	}
	return err
}

// makeDir makes dir and its missing parents so that they survive a power cut.
func (s *Store) makeDir(dir string) error {
	parent := s.disk.PathDir(s.disk.PathJoin(dir))
	if _, err := s.disk.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := s.makeDir(parent); err != nil {
		return err
	}
	if err := s.disk.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return syncDir(s.disk, parent)
}

func (s *Store) versionFile(version uint64) string {
	return s.disk.PathJoin(s.dir, versionPrefix+strconv.FormatUint(version, 10))
}

func (s *Store) checkVersion(names []string) error {
	switch version := highest(names, versionPrefix); {
	case version == 0:
		return errors.New("the folder is not a store (Job.Store makes one only in a new or empty folder)")
	case version > formatVersion:
		return fmt.Errorf("the store has format version %d, and this release reads up to version %d; use a newer wordcount", version, formatVersion)
	}
	s.oldest = formatVersion
	if slices.Contains(names, versionPrefix+"1") {
		s.oldest = 1
	}
	s.version = s.oldest // a writer that was killed may not have synced the newer file
	return nil
}

// numberAfter is N if name is prefix and then the number N, and otherwise 0.
func numberAfter(prefix, name string) uint64 {
	if digits, ok := strings.CutPrefix(name, prefix); ok {
		if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
			return n
		}
	}
	return 0
}

func highest(names []string, prefix string) (n uint64) {
	for _, name := range names {
		n = max(n, numberAfter(prefix, name))
	}
	return n
}

// lock takes the version file: shared for os.O_RDONLY, exclusive for os.O_RDWR.
func (s *Store) lock(mode int) error {
	if vfs.Root(s.disk) != vfs.Default {
		return nil // no other process can see a disk in memory
	}
	file := flock.New(s.versionFile(s.oldest), flock.SetFlag(mode))
	try, refusal := file.TryLock, errors.New("another run is writing or reading the store; wait for that to end")
	if mode == os.O_RDONLY {
		try, refusal = file.TryRLock, fmt.Errorf("%w: another run is writing it", ErrUnfinished)
	}
	if locked, err := try(); !locked {
		if mode == os.O_RDONLY && hasNoLocks(err) {
			return nil // no writer can have got in either
		}
		if err != nil {
			return fmt.Errorf("cannot lock the store: %w", err)
		}
		return refusal
	}
	s.release = file.Close
	return nil
}

// loadLatest opens Pebble read-only, and loads the checkpoint and holds it against the commit file.
func (s *Store) loadLatest() error {
	names, err := s.disk.List(s.dir)
	if err != nil {
		return err
	}
	switch err = s.openPebble(true); {
	case err == nil:
		err = s.loadCheckpoint()
	case errors.Is(err, pebble.ErrDBDoesNotExist): // killed while it was being made, unless it has a commit file
		err = nil
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if latest := highest(names, commitPrefix); err == nil && s.committed.number < latest {
		return fmt.Errorf("%w: its manifest ends at commit %d of %d", ErrDamaged, s.committed.number, latest)
	}
	return err
}

func (s *Store) markCommit(number uint64) error {
	name := commitPrefix + strconv.FormatUint(number, 10)
	file, err := s.disk.Create(s.disk.PathJoin(s.dir, name), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return cmp.Or(file.Close(), s.removeAll(commitPrefix, name))
}

// removeAll removes the numbered files with this prefix, but for one.
func (s *Store) removeAll(prefix, keep string) error {
	names, err := s.disk.List(s.dir)
	for _, name := range names {
		if numberAfter(prefix, name) > 0 && name != keep {
			err = cmp.Or(err, s.disk.Remove(s.disk.PathJoin(s.dir, name)))
		}
	}
	return err
}
