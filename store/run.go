package store

import (
	"bufio"
	"context"
	"encoding/binary"
	"strconv"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	idLen       = 8
	writeBuffer = 128 << 10
	// Pebble holds a table's index in memory until the table ends, so a table ends when its index is this large.
	maxIndex = 192 << 10
	// AppenderMemory is what an Appender holds, for rows of up to 64 KiB.
	AppenderMemory = writeBuffer + maxIndex + 192<<10
)

// Run describes a run. The store fills in ID and Bytes, and keeps the rest for the run's writer.
type Run struct {
	ID      uint64
	Bytes   int64 // on disk
	Blocks  int64
	Longest int64  // key
	Largest uint64 // magnitude of a value; all ones if unknown
}

func appendID(dst []byte, id uint64) []byte { return binary.BigEndian.AppendUint64(dst, id) }

func rangeOf(id uint64) pebble.KeyRange {
	return pebble.KeyRange{Start: appendID(nil, id), End: appendID(nil, id+1)}
}

// Draft is a run that is being written, by any number of Appenders at once.
type Draft struct {
	store *Store
	id    uint64

	mu     sync.Mutex
	tables []string
	bytes  int64
}

// NewDraft starts a run. The caller must Discard the draft, whether or not it is ingested.
func (s *Store) NewDraft() *Draft { return &Draft{store: s, id: s.lastID.Add(1)} }

// Ingest makes the run readable, once every Appender has been closed. It is durable only when a checkpoint lists it.
func (d *Draft) Ingest() (Run, error) {
	err := d.store.call(func() error { return d.store.db.Ingest(context.Background(), d.tables) })
	if err == nil {
		d.tables = nil
	}
	return Run{ID: d.id, Bytes: d.bytes}, d.store.Explain(err)
}

// Discard removes what was not ingested. What it cannot remove goes with the folder, or at the next Create.
func (d *Draft) Discard() {
	for _, table := range d.tables {
		_ = d.store.disk.Remove(table)
	}
	d.tables = nil
}

// Drop removes a run that no checkpoint lists. Its disk is freed once the cursors now open are closed.
func (s *Store) Drop(id uint64) error {
	return s.Explain(s.call(func() error { return s.db.Excise(context.Background(), rangeOf(id)) }))
}

// Appender writes spans of a run. Keys ascend within a span, and spans do not overlap.
type Appender struct {
	draft *Draft
	file  tableFile
	table *sstable.Writer // nil between spans
	index int             // about the size of the table's index
	key   []byte
}

// NewAppender returns an Appender for one goroutine, which must Close it.
func (d *Draft) NewAppender() *Appender {
	return &Appender{draft: d, key: appendID(nil, d.id)}
}

// Append adds a row, and keeps neither argument.
func (a *Appender) Append(key, value []byte) error {
	if a.table == nil {
		if err := a.startTable(); err != nil {
			return a.draft.store.Explain(err)
		}
	}
	a.key = append(a.key[:idLen], key...)
	if err := a.table.Set(a.key, value); err != nil {
		return a.draft.store.Explain(err)
	}
	const pebbleBlock, entryOverhead = 4096, 24 // the index has one entry for each block
	a.index += (len(a.key) + entryOverhead) * min(len(a.key)+len(value), pebbleBlock) / pebbleBlock
	if a.index >= maxIndex {
		return a.EndSpan()
	}
	return nil
}

func (a *Appender) startTable() error {
	d, s := a.draft, a.draft.store
	name := s.disk.PathJoin(s.dir, stagedPrefix+strconv.FormatUint(s.lastStaged.Add(1), 10))
	d.mu.Lock()
	d.tables = append(d.tables, name)
	d.mu.Unlock()
	file, err := s.disk.Create(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if !s.temporary { // starting the write-back early leaves little for the last sync to wait for
		file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: 4 << 20, NoSyncOnClose: true})
	}
	if a.file.buffer == nil {
		a.file.buffer = bufio.NewWriterSize(nil, writeBuffer)
	}
	a.file.buffer.Reset(file)
	a.file = tableFile{file: file, buffer: a.file.buffer, sync: !s.temporary}
	a.index = 0
	a.table = sstable.NewWriter(&a.file, sstable.WriterOptions{
		TableFormat: sstable.TableFormatPebblev6, // the first whose footer has a checksum
		Compression: sstable.NoCompression,
	})
	return nil
}

// EndSpan completes the rows so far. The next may be anywhere else in the run.
func (a *Appender) EndSpan() error {
	table := a.table
	if a.table = nil; table == nil {
		return nil
	}
	err := table.Close()
	a.draft.mu.Lock()
	defer a.draft.mu.Unlock()
	a.draft.bytes += a.file.size
	return a.draft.store.Explain(err)
}

// Close gives up a span that was not ended.
func (a *Appender) Close() {
	a.file.sync = false
	_ = a.EndSpan()
}

// tableFile is where an sstable.Writer writes.
type tableFile struct {
	file   vfs.File
	buffer *bufio.Writer
	sync   bool
	size   int64
}

func (t *tableFile) Write(p []byte) error {
	t.size += int64(len(p))
	_, err := t.buffer.Write(p)
	return err
}

func (t *tableFile) Finish() (err error) {
	defer closeInto(&err, t.file)
	if err := t.buffer.Flush(); err != nil || !t.sync {
		return err
	}
	return t.file.Sync()
}

func (t *tableFile) Abort() { _ = t.file.Close() }

// fill writes all of a draft's rows on one goroutine.
func (d *Draft) fill(rows func(add func(key, value []byte) error) error) error {
	a := d.NewAppender()
	defer a.Close()
	if err := rows(a.Append); err != nil {
		return err
	}
	return a.EndSpan()
}
