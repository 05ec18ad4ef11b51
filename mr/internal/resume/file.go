package resume

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/unit"
)

// A file is one that is being read. Its units may be read side by side.
type file struct {
	*Ledger
	source *source.File
	path   string
	stamp  source.Stamp
	before slot // what the ledger had at its path
	old    *legacyFile

	isFirstPass, isVerified bool

	rootRecord   atomic.Int64 // of the unit that is the whole file
	needsPass    atomic.Bool  // some unit was read to be judged, and is still to be counted
	isDeferred   atomic.Bool
	isIncomplete atomic.Bool
	hasMatched   atomic.Bool // some unit is one that the store knew from elsewhere
	hasPassed    atomic.Bool
	hasCounted   atomic.Bool
	isUnverified atomic.Bool
}

// Read is the source.Visitor that counts what the store lacks of a file.
func (l *Ledger) Read(t *schedule.Task, from *source.File) (err error) {
	f := &file{Ledger: l, source: from}
	if f.path, err = from.Resolve(); err != nil || !l.claim(f) {
		return err
	}
	defer func() { l.release(f, err) }()
	isKnown, err := l.book.get(slotKey(f.path, ""), &f.before)
	if err != nil {
		return err
	}
	if f.before.Done == f.selection() || f.before.Done != 0 && f.before.Record != 0 {
		if now, _ := f.currentStamp(); now == f.before.Stamp {
			l.notePassed(true, now.Size)
			f.stamp = now
			return nil
		}
	}
	if err := cmp.Or(l.book.fillFilter(), f.open(), f.checkShards(isKnown)); err != nil {
		return err
	}
	if f.old, err = l.legacy.find(f); err != nil {
		return err
	}
	if err := f.verify(t); err != nil {
		return err
	}
	for f.isFirstPass = true; f.isFirstPass || f.needsPass.Swap(false); f.isFirstPass = false {
		if err := l.Units(t, from, f.readUnit); err != nil {
			return err
		}
	}
	return f.end()
}

// selection stands for the options that decide which members, or whether any, of the file are read.
func (f *file) selection() int64 {
	n := int64(1)
	for i, isSet := range []bool{f.Set.Options.Hidden, f.Set.Options.Text, f.source.Root == ""} {
		if isSet {
			n |= 2 << i
		}
	}
	return n
}

// claim is false for a file that this run is reading already.
func (l *Ledger) claim(f *file) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.files[f.path] != nil {
		return false
	}
	l.files[f.path] = f
	return true
}

func (l *Ledger) release(f *file, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.files, f.path)
	if err == nil && !f.isDeferred.Load() {
		delete(l.pending.partial, f.path)
		l.noteWitness(f)
	} else if l.pending.partial[f.path].Unverified && f.source.IsCondemned() {
		l.isSpoilt = true
	}
}

func (f *file) currentStamp() (source.Stamp, error) {
	if f.source.IsRemote() { // nothing tells whether it has changed, so it is trusted only within one count
		return source.Stamp{Changed: f.pending.epoch}, nil
	}
	return source.StampOf(f.path)
}

// open makes sure that any write after the file has been read changes its stamp.
func (f *file) open() (err error) {
	// The times of files move in ticks of up to 10 ms, and on some file systems of 2 s.
	const tick, coarseTick = 12 * time.Millisecond, 2 * time.Second
	if f.source.IsRemote() {
		f.stamp, err = f.currentStamp()
		return err
	}
	if err := f.source.Open(); err != nil {
		return err
	}
	f.stamp = f.source.Stamp
	switch changed := time.Unix(0, f.stamp.Changed); {
	case changed.Nanosecond() == 0 && time.Since(changed).Abs() < coarseTick:
		f.stamp.Changed = f.run // so that the next run reads it
	case time.Since(changed).Abs() < tick:
		time.Sleep(time.Until(changed.Add(tick)))
	}
	return nil
}

// checkShards refuses a file that has been compressed or unpacked, which may have moved it to another shard.
func (f *file) checkShards(isKnown bool) (err error) {
	if isKnown || !f.book.isShard {
		return nil
	}
	stem, looked := codec.TrimSuffix(f.path), 0
	scanErr := f.book.scan("", slotKey(stem, ""), func(key, _ []byte) bool {
		if other := string(key[1:]); other != f.path && codec.TrimSuffix(other) == stem && !f.pendingHas(other) {
			err = cannotTell(f.source.Name, other, "a store of one shard cannot follow a file that is compressed or unpacked")
		}
		looked++
		return err == nil && looked < 16
	})
	return cmp.Or(scanErr, err)
}

// pendingHas reports whether the file at path belongs to the unfinished count, and is still there.
func (f *file) pendingHas(path string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, ok := f.pending.roots.over(path)
	return ok && !isGone(path)
}

func cannotTell(name, other, why string) error {
	return source.Fatal(name, input.NoOffset, fmt.Errorf("it may be %q again, but %s, so it %w", other, why, input.ErrChanged))
}

// verify finds, before any of it is counted, the layers of the file that fail
// their checks. SkipBad would go on past them, and their counts would stay.
func (f *file) verify(t *schedule.Task) error {
	if f.isVerified = f.Set.Options.SkipBad; !f.isVerified {
		return nil
	}
	return f.Units(t, f.source, func(t *schedule.Task, u unit.Unit) error {
		if u.About().Rereadable {
			return nil
		}
		_ = source.Drain(t, u.Content(), nil) // counting meets it again, and reports it
		return t.Err()
	})
}

// end records the file once all its units have been read.
func (f *file) end() error {
	if err := f.checkLostUnits(); err != nil {
		return err
	}
	if f.book.isShard && f.rootRecord.Load() == 0 { // it may have been this shard's, and be another's now
		whole := place{Path: f.path, Stamp: f.stamp, Modified: f.stamp.Modified}
		if err := f.putOff(f.checkLineage(&whole, "a store of one shard cannot follow a file that has changed")); err != nil {
			return err
		}
	}
	if f.stamp.Size > 0 {
		whole := source.Origin{Name: f.source.Name, Path: codec.TrimSuffix(filepath.Base(f.path)), Modified: f.stamp.ModTime()}
		if err := f.sight(whole, false, f.hasMatched.Load() && f.rootRecord.Load() != 0); err != nil {
			return err
		}
	}
	if !f.isDeferred.Load() {
		s := slot{Stamp: f.stamp, Record: f.rootRecord.Load(), Done: f.selection()}
		if f.isIncomplete.Load() || f.source.IsDamaged() {
			s.Record, s.Done = cmp.Or(s.Record, f.before.Record), 0
		}
		f.book.put(slotKey(f.path, ""), &s)
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	const perFile = 512
	var err error
	if f.deferred = append(f.deferred, f.source.Again()); f.lease == nil {
		f.lease, err = f.Budget.Reserve(perFile, "the list of files that have changed")
		return err
	}
	return f.lease.Resize(perFile * int64(len(f.deferred)))
}

// checkLostUnits looks for units that the file had, and has no longer.
func (f *file) checkLostUnits() (err error) {
	if f.before == (slot{}) || f.isDeferred.Load() || f.source.IsDamaged() {
		return nil
	}
	check := func(part string, s slot) {
		r, failure := f.recordAt(part, s)
		if err = failure; r != nil && r.Length > 0 && !f.hasMatched.Load() {
			err = f.putOff(source.Fatal(f.source.Name, input.NoOffset, input.ErrChanged))
		} else if part != "" {
			f.book.put(slotKey(f.path, part), nil)
		}
	}
	if f.rootRecord.Load() == 0 {
		check("", f.before)
	}
	parts := slotKey(f.path, "/")
	return cmp.Or(f.book.scan("", parts, func(key, _ []byte) bool {
		var s slot
		if ok, failure := f.book.get(string(key), &s); failure != nil || err != nil {
			err = cmp.Or(err, failure)
		} else if ok && s.Stamp != f.stamp {
			check("/"+strings.TrimPrefix(string(key), parts), s)
		}
		return err == nil
	}), err)
}

// recordAt returns the record of a slot of this file, or nil if there is none or it has moved away.
func (f *file) recordAt(part string, s slot) (*record, error) {
	if s.Record == 0 {
		return nil, nil
	}
	r, err := f.book.record(s.Record)
	if r == nil || r.Path != f.path || r.Part != part {
		return nil, err
	}
	return r, nil
}

// putOff leaves a verdict until all other files have been read, which may explain
// what has happened to this one. If they have been, the verdict is err.
func (f *file) putOff(err error) error {
	if f.isFinal || !errors.Is(err, input.ErrChanged) {
		return err
	}
	f.isDeferred.Store(true)
	return nil
}
