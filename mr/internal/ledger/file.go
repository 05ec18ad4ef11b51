package ledger

import (
	"errors"
	"math/rand/v2"
)

// ErrChanged says that a file is not what the store counted.
var ErrChanged = errors.New("has changed since the store counted it; restore it, leave it out, or count into a new --store")

// A File is a file that is being counted. Its methods are safe for concurrent use.
type File struct {
	book    *Book
	path    string
	opening uint64
	resumed bool

	// Guarded by the book's mu.
	record  record
	unfound uint64            // marks of earlier runs that nobody has asked for yet
	marks   map[string][]byte // changed since the last checkpoint
}

// Begin returns the file at a resolved path, or nil if it needs no counting:
// it is done, here or where it moved from, or this run has it open already.
// head is its start: at least openingSize bytes, or all of it.
func (b *Book) Begin(path string, content Fingerprint, head []byte) (*File, error) {
	opening := openingOf(head)
	lock := &b.byOpening[opening%uint64(len(b.byOpening))]
	lock.Lock()
	defer lock.Unlock()
	if b.isOpen(path) {
		return nil, nil
	}
	var rec record
	known, err := b.get(pathKey(path), &rec)
	switch {
	case err != nil:
		return nil, err
	case known && rec.done && rec.content != content:
		return nil, ErrChanged
	case !known:
		rec, known, err = b.place(path, content, opening)
	case rec.content != content:
		// A replacement: its marks will tell whether it is the same so far.
		rec.content = content
		err = b.addHolder(path, content)
	}
	if err != nil || rec.done {
		return nil, err
	}
	f := &File{book: b, path: path, opening: opening, resumed: known, record: rec, unfound: rec.marks}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open[path] = f
	return f, nil
}

func (b *Book) isOpen(path string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.open[path] != nil
}

// place gives a new path the record of a file that has moved there, or a new record.
func (b *Book) place(path string, content Fingerprint, opening uint64) (rec record, moved bool, err error) {
	list, err := b.holders(content)
	for ; err == nil && list.tried < list.count; list.tried++ {
		var old holder
		if _, err = b.get(holderKey(content, list.tried), &old); err != nil {
			break
		}
		from := string(old.path)
		if moved, err = b.get(pathKey(from), &rec); !moved || rec.content != content || b.isOpen(from) || holds(from, content) {
			continue
		}
		b.put(pathKey(from), nil)
		b.put(pathKey(path), &rec)
		b.put(holderKey(content, list.tried), &holder{[]byte(path)})
		list.tried++
		b.put(holdersKey(content), &list)
		return rec, true, nil
	}
	if err != nil {
		return record{}, false, err
	}
	if rec, moved, err = b.takeUnfinished(opening); err != nil {
		return record{}, false, err
	}
	list.tried++ // the path about to be added is in place
	b.appendHolder(list, path, content)
	if rec.content = content; moved {
		b.put(pathKey(path), &rec)
	} else {
		rec.id = rand.Uint64()
	}
	return rec, moved, nil
}

// takeUnfinished removes and returns the record of an unfinished file that had
// this opening and is gone from its path.
func (b *Book) takeUnfinished(opening uint64) (rec record, ok bool, err error) {
	var old holder
	if ok, err = b.get(openingKey(opening), &old); !ok {
		return record{}, false, err
	}
	from := string(old.path)
	if ok, err = b.get(pathKey(from), &rec); !ok || rec.done || b.isOpen(from) || isInPlace(from) {
		return record{}, false, err
	}
	b.put(pathKey(from), nil)
	return rec, true, nil
}

func (b *Book) holders(content Fingerprint) (holders, error) {
	var list holders
	_, err := b.get(holdersKey(content), &list)
	if list.run != b.run {
		list.run, list.tried = b.run, 0
	}
	return list, err
}

func (b *Book) addHolder(path string, content Fingerprint) error {
	list, err := b.holders(content)
	if err == nil {
		b.appendHolder(list, path, content)
	}
	return err
}

func (b *Book) appendHolder(list holders, path string, content Fingerprint) {
	b.put(holderKey(content, list.count), &holder{[]byte(path)})
	list.count++
	b.put(holdersKey(content), &list)
}

// Mark returns how far an earlier run counted a part. Ask once for each part.
func (f *File) Mark(part string) (m Mark, ok bool, err error) {
	if !f.resumed {
		return Mark{}, false, nil
	}
	if ok, err = f.book.get(markKey(f.record.id, part), &m); ok {
		f.book.mu.Lock()
		f.unfound--
		f.book.mu.Unlock()
	}
	return m, ok, err
}

// SetMark records how far a part has been counted; first says that it had no mark.
func (f *File) SetMark(part string, m Mark, first bool) {
	key, value := markKey(f.record.id, part), encode(&m)
	f.book.mu.Lock()
	defer f.book.mu.Unlock()
	if f.marks == nil {
		f.marks = map[string][]byte{}
	}
	f.book.set(f.marks, key, value)
	if first {
		f.record.marks++
	}
}

// End closes the file. If it is not whole, a later run goes on from its marks.
func (f *File) End(whole bool) error {
	b := f.book
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.open, f.path)
	if whole && f.unfound > 0 {
		return ErrChanged // parts that were counted are gone
	}
	if whole {
		f.record.done = true
		f.dropMarks()
	}
	if _, ok := b.partial[f.record.id]; ok {
		delete(b.partial, f.record.id)
		b.notePartial()
	}
	f.flush()
	return nil
}

// flush moves the file's changes to the book. The caller holds mu.
func (f *File) flush() {
	b := f.book
	for key, value := range f.marks {
		b.set(b.pending, key, value)
	}
	f.dropMarks()
	b.set(b.pending, pathKey(f.path), encode(&f.record))
	if !f.record.done && f.record.marks > 0 {
		b.set(b.pending, openingKey(f.opening), encode(&holder{[]byte(f.path)}))
	}
}

func (f *File) dropMarks() {
	for key, value := range f.marks {
		f.book.size -= cost(key, value)
	}
	f.marks = nil
}
