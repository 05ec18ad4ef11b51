package split

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"example.com/wordcount/mr/internal/ledger"
	"example.com/wordcount/mr/internal/pump"
	"example.com/wordcount/mr/internal/walk"
)

// A file is an item that has been opened. It is also the first cursor of its
// task, which finds out what the item is and makes way for the right one.
type file struct {
	hold
	reader *Reader
	item   item

	handle  *os.File // of a regular file
	size    int64
	sized   bool // size is true, which in /proc and /sys it is not
	mapping *mapping
	pump    *pump.Pump // of a stream

	read    atomic.Int64 // raw bytes given to the meter
	damaged atomic.Bool  // something in it was skipped

	entry  *ledger.File   // with a store, for a regular file
	digest *xxhash.Digest // with a store, for a stream
}

func (r *Reader) newTask(it item) *task {
	// One allocation, since there may be millions of tiny files.
	both := &struct {
		file  file
		task  task
		stack [1]cursor
	}{file: file{reader: r, item: it}}
	f := &both.file
	f.init(f, nil)
	both.task = task{file: f, hold: &f.hold, stack: append(both.stack[:0], f)}
	return &both.task
}

func (f *file) origin() origin { return origin{file: f, within: &f.hold, name: f.item.Path} }

func (f *file) step(w *Worker) (bool, error) {
	it := &f.item
	w.source = it.Path
	switch {
	case it.kind == list:
		w.task.replace(newPathList(it.Path, f.startPump()))
		return false, nil
	case it.Dir != nil:
		return false, f.openDirectory(w)
	case it.reader != nil:
		if f.handle = f.unreadFile(); f.handle == nil {
			return false, f.openStream(w)
		}
		return f.openRegular(w)
	case it.kind != walked:
		info, err := os.Stat(it.Path)
		if err == nil && info.IsDir() {
			note(&f.reader.choices.dirs)
			if it.Dir, err = f.reader.rules.Root(it.Path); err == nil {
				return false, f.openDirectory(w)
			}
		}
		if err != nil {
			return false, damaged(it.Path, nowhere, err)
		}
		if !info.Mode().IsRegular() {
			return false, f.openStream(w)
		}
	}
	var err error
	if f.handle, err = openPath(it.Path); err != nil {
		return false, damaged(it.Path, nowhere, err)
	}
	return f.openRegular(w)
}

func (f *file) close() error { return nil }

// openDirectory lists at once, since the schedule serves a waiting directory last.
func (f *file) openDirectory(w *Worker) error {
	d := &directory{f.item.Path, f.item.Dir}
	w.task.replace(d)
	_, err := d.step(w)
	return err
}

// unreadFile returns the item's reader if it is a regular file at its start, as
// redirected standard input is, since that can be mapped and read in parallel.
func (f *file) unreadFile() *os.File {
	handle, ok := f.item.reader.(*os.File)
	if !ok || f.reader.book != nil {
		return nil
	}
	if info, err := handle.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if at, err := handle.Seek(0, io.SeekCurrent); err != nil || at != 0 {
		return nil
	}
	_, _ = handle.Seek(0, io.SeekEnd) // as reading would leave it; files in /proc refuse
	return handle
}

func (f *file) startPump() *pump.Pump {
	if f.item.reader != nil {
		return pump.New(f.reader.ctx, f.item.reader)
	}
	return pump.Open(f.reader.ctx, f.item.Path)
}

func (f *file) openStream(w *Worker) error {
	if f.reader.book != nil {
		if f.item.kind == listed {
			return located(f.item.Path, nowhere, errors.New("a store takes a pipe only as an argument, not from --files-from"))
		}
		f.digest = xxhash.New()
	}
	f.pump = f.startPump()
	w.task.replace(&content{origin: f.origin(), source: metered{f, f.pump}, undecided: true})
	return nil
}

func (f *file) openRegular(w *Worker) (bool, error) {
	r, name := f.reader, f.item.Path
	info, err := f.handle.Stat()
	if err != nil {
		return false, damaged(name, nowhere, err)
	}
	// A small file is read whole, and a byte more to see that it ends where it says.
	if f.size = info.Size(); f.size >= largeFile {
		adviseSequential(f.handle)
	}
	want := int64(headSize)
	if f.size <= readSplit {
		want = max(f.size+1, headSize)
	}
	head := w.buffer.empty()[:want]
	n, err := f.handle.ReadAt(head, 0)
	if err != nil && err != io.EOF {
		return false, damaged(name, int64(n), err)
	}
	head = head[:n]
	f.sized = int64(n) == min(want, f.size)

	kind := classify(head)
	encoding, bom := r.charset.Detect(head)
	isSpan := f.sized && kind == textKind && encoding.IsUTF8()
	divided := kind.hasIndex() || isSpan && r.divides(f.size)
	wanted := divided || r.owns(head)
	if r.book != nil {
		if wanted, err = f.begin(w, head, wanted); err != nil || f.pump != nil {
			return false, err
		}
	}
	switch {
	case !wanted:
		note(&r.choices.passed)
		return false, io.EOF
	case isSpan:
		return openSpan(w, f, head, bom)
	}
	w.task.replace(&content{origin: f.origin(), source: metered{f, io.NewSectionReader(f.handle, 0, math.MaxInt64)}})
	return false, nil
}

// begin looks the file up in the ledger, and reports whether it is to be read.
func (f *file) begin(w *Worker, head []byte, wanted bool) (_ bool, err error) {
	book, name := f.reader.book, f.item.Path
	var path string
	if f.item.kind == walked {
		path = f.item.Resolved()
	} else if path, err = walk.Resolve(name); err != nil {
		return false, f.openStream(w) // such as /dev/stdin for a file that has no name any more
	}
	if !wanted {
		// Content decides the shard, so a file that was this shard's has changed.
		known, err := book.Knows(path)
		if known {
			err = located(name, nowhere, ledger.ErrChanged)
		}
		return false, err
	}
	var content ledger.Fingerprint
	if f.sized && int64(len(head)) < f.size {
		content, err = ledger.Sample(f.handle, 0, f.size)
	} else {
		content, err = ledger.Sample(bytes.NewReader(head), 0, int64(len(head)))
	}
	if err != nil {
		return false, damaged(name, nowhere, shrank(err))
	}
	if f.entry, err = book.Begin(path, content, head); err == ledger.ErrChanged {
		err = located(name, nowhere, err)
	}
	return f.entry != nil, err
}

// free closes the file once nothing reads it and none of its batches is out.
func (f *file) free() (err error) {
	r := f.reader
	if f.mapping != nil {
		err = f.mapping.close(f.handle)
	}
	if f.handle != nil && f.item.reader == nil {
		_ = f.handle.Close() // it was only read
	}
	if f.pump != nil {
		_ = f.pump.Close()
	}
	if err == nil && !r.failed.Load() {
		err = f.record()
	}
	f.count(f.size - f.read.Load())
	if err != nil {
		err = r.fail(located(f.item.Path, nowhere, err))
	}
	r.schedule.closed()
	return err
}

// record tells the ledger that the file has been read.
func (f *file) record() error {
	r, whole := f.reader, !f.damaged.Load()
	switch {
	case f.entry != nil:
		return f.entry.End(whole)
	case f.digest != nil && whole:
		known, err := r.book.AddStream(ledger.Fingerprint{Size: uint64(f.read.Load()), Digest: f.digest.Sum64()})
		r.duplicate.Store(known)
		return err
	case f.digest != nil:
		r.duplicate.Store(true)
	}
	return nil
}

// count adds raw bytes to the progress.
func (f *file) count(n int64) {
	if n > 0 {
		f.read.Add(n)
		f.reader.meter.read.Add(n)
	}
}

// metered is the raw content of a file.
type metered struct {
	file *file
	io.Reader
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.file.count(int64(n))
	if m.file.digest != nil {
		_, _ = m.file.digest.Write(p[:n]) // it cannot fail
	}
	if err == io.EOF && m.file.read.Load() < m.file.size && m.file.sized {
		err = errShrank
	}
	return n, err
}

// shrank is for a read within the size that a file had when it was opened.
func shrank(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errShrank
	}
	return err
}
