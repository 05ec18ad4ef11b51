// Package disk lets package storetest hand a file system to package store, without Pebble's types in the API of either.
package disk

import "github.com/cockroachdb/pebble/v2/vfs"

// FS is a file system.
type FS struct{ vfs.FS }

// Mount makes an FS a store.Disk.
func (f FS) Mount() FS { return f }
