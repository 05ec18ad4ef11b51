// Package storetest has disks that fail, for tests of what is built on a store.
package storetest

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"sync"

	"example.com/wordcount/store"
	"example.com/wordcount/store/internal/disk"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// ErrInjected is the error of an operation that was made to fail.
var ErrInjected = errors.New("injected fault")

// Memory is a disk in memory that knows what has been synced. Only durable stores can use it.
type Memory struct{ *vfs.MemFS }

// NewMemory returns an empty disk.
func NewMemory() Memory { return Memory{vfs.NewCrashableMem()} }

// Mount makes a Memory a [store.Disk].
func (m Memory) Mount() disk.FS { return disk.FS{FS: m.MemFS} }

// Load copies the files of a folder into dir, and syncs them.
func (m Memory) Load(dir string, from fs.FS) error {
	sync := func(file vfs.File, err error) error {
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	}
	entries, err := fs.ReadDir(from, ".")
	err = errors.Join(err, m.MkdirAll(dir, 0o777))
	for _, entry := range entries {
		data, readErr := fs.ReadFile(from, entry.Name())
		file, writeErr := m.Create(m.PathJoin(dir, entry.Name()), vfs.WriteCategoryUnspecified)
		if writeErr == nil {
			_, writeErr = file.Write(data)
		}
		err = errors.Join(err, readErr, sync(file, writeErr))
	}
	return errors.Join(err, sync(m.OpenDir(dir)), sync(m.OpenDir("/")))
}

// AfterPowerCut returns a copy that holds what was synced, and about this percentage of the rest.
func (m Memory) AfterPowerCut(percent int, rng *rand.Rand) Memory {
	return Memory{m.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: rng})}
}

// Op is an operation that is about to happen.
type Op struct {
	Index   int // counted from 0
	Changes bool
	Syncs   bool
}

// Watch calls before ahead of each operation on a disk (the real one if nil), one call at a time.
// An error from it takes the operation's place.
func Watch(on store.Disk, before func(Op) error) store.Disk {
	files := vfs.Default
	if on != nil {
		files = on.Mount().FS
	}
	var mu sync.Mutex
	index := -1
	return disk.FS{FS: errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		index++
		syncs := op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSyncTo
		return before(Op{index, op.Kind.ReadOrWrite() == errorfs.OpIsWrite, syncs})
	}))}
}
