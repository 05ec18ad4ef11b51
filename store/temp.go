package store

// A temporary store lives in a private folder, and its owner holds a lock on a file there. The system
// drops the lock when the owner dies, however it dies, so a folder whose lock can be taken was left by a killed process.
// The lock file is made first and removed last: a folder without one is empty.

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
)

const (
	tempPrefix = "wordcount-spill-"
	ownerFile  = "owner"
)

// Temp makes a store that never syncs, in a new private folder of parent that Close removes.
// An empty parent is $TMPDIR, or else a system folder that is on disk.
func Temp(on Disk, parent string) (*Store, error) {
	s := newStore(on, TempParent(parent))
	s.temporary = true
	sweep(s.dir, -1)
	dir, owner, err := makeOwned(s.dir)
	if err != nil {
		return s.opened(err)
	}
	s.dir, s.release = dir, func() error { return removeOwned(dir, owner) }
	return s.opened(s.openPebble(false))
}

// IsTemp reports whether path is named like the folder of a temporary store.
func IsTemp(path string) bool { return numberAfter(tempPrefix, filepath.Base(path)) > 0 }

// swept holds the folders that this process has swept.
var swept sync.Map

// SweepQuickly is for a job that never spilled, and should not pay for listing a large folder. Once in a process,
// it removes what killed ones left among the first names in parent.
func SweepQuickly(parent string) {
	const names = 256
	parent = TempParent(parent)
	if _, done := swept.Load(parent); !done {
		sweep(parent, names)
	}
}

// sweep removes the temporary stores that killed processes left in parent, as far as it can.
// It looks at the first limit names there, or at all if limit is negative.
func sweep(parent string, limit int) {
	swept.Store(parent, true)
	folder, err := os.OpenRoot(parent) // unlike Open, it cannot block on a pipe
	if err != nil {
		return
	}
	defer folder.Close()
	listing, err := folder.Open(".")
	if err != nil {
		return
	}
	defer listing.Close()
	names, _ := listing.Readdirnames(limit)
	for _, name := range names {
		if !IsTemp(name) {
			continue
		}
		if info, err := folder.Lstat(name); err != nil || !info.IsDir() {
			continue
		}
		dir := filepath.Join(folder.Name(), name)
		owner := flock.New(filepath.Join(dir, ownerFile), flock.SetFlag(os.O_RDWR))
		if locked, err := owner.TryLock(); locked {
			_ = removeOwned(dir, owner)
		} else if errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(dir) // only if it is empty
		}
	}
}

// TempParent is the folder in which a temporary store for dir is made.
func TempParent(dir string) string {
	if dir != "" {
		return dir
	}
	// /tmp is often held in memory, where a spill frees nothing.
	const onDisk = "/var/tmp"
	if os.Getenv("TMPDIR") == "" && runtime.GOOS != "windows" {
		if info, err := os.Stat(onDisk); err == nil && info.IsDir() && info.Mode()&0o002 != 0 {
			return onDisk
		}
	}
	return os.TempDir()
}

// makeOwned makes a folder and locks it. If a sweep gets between the two steps, it starts again.
func makeOwned(parent string) (string, *flock.Flock, error) {
	for {
		dir, err := os.MkdirTemp(parent, tempPrefix)
		if err != nil {
			return "", nil, err
		}
		owner := flock.New(filepath.Join(dir, ownerFile), flock.SetFlag(os.O_CREATE|os.O_RDWR))
		locked, err := owner.TryLock()
		if locked || hasNoLocks(err) { // where nobody can lock, nobody sweeps
			if _, err = os.Stat(owner.Path()); err == nil {
				return dir, owner, nil
			}
		}
		_ = removeOwned(dir, owner)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", nil, err
		}
	}
}

func removeOwned(dir string, owner *flock.Flock) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != ownerFile {
			err = cmp.Or(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	if err == nil {
		_ = os.Remove(owner.Path()) // while locked, so that nobody locks a doomed file; Windows refuses
	}
	return cmp.Or(owner.Close(), os.RemoveAll(dir))
}

// hasNoLocks reports whether err is that of a file system without locks, as some network ones are.
func hasNoLocks(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK)
}
