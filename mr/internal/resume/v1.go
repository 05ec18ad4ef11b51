package resume

import (
	"cmp"
	"io"
	"math"
	"path"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/unit"
)

// Format version 1 knew a file by its path, its size and a sample of its bytes as
// they are stored. The first time that such a file is met again, it is checked by
// that sample, read once, and given records like any other. Its old entry is then taken.

// A new file is compared with so many of the files that have left its folder,
// and with those of its name in so many of the folders that are gone.
const mostLost, mostLostFolders = 256, 64

// legacy finds the entries of version 1. Its fields are guarded by the ledger's matching.
type legacy struct {
	*Ledger
	lost map[string][]*v1File // by folder
	// lostFolders are some of those that held files and are gone; nil until they have been looked for.
	lostFolders []string
}

// A legacyFile is what version 1 knew of a file: its own entry, or else those that it may stem from.
type legacyFile struct {
	entry  *v1File
	isSame bool // the bytes are those of entry
	others []*v1File
}

func openLegacy(l *Ledger) (old *legacy, err error) {
	err = l.book.scan("", string(v1FileEntry), func(_, _ []byte) bool {
		old = &legacy{Ledger: l, lost: map[string][]*v1File{}}
		return false
	})
	var open v1Partial
	if ok, failure := l.book.get(v1PartialKey, &open); ok {
		for _, path := range open.paths {
			l.pending.partial[path] = partial{}
		}
		l.book.put(v1PartialKey, nil)
	} else {
		err = cmp.Or(err, failure)
	}
	return old, err
}

// entryAt returns the entry for a path, unless a file other than taker has taken it.
func (l *legacy) entryAt(path, taker string) (*v1File, error) {
	e, by := &v1File{path: path}, pathEntry{taker}
	ok, err := l.book.get(string(v1FileEntry)+path, e)
	if ok {
		_, err = l.book.get(string(takenEntry)+path, &by)
	}
	if !ok || err != nil || by.path != taker {
		return nil, err
	}
	return e, nil
}

func (l *legacy) take(e *v1File, by *file) {
	if l.book.put(string(takenEntry)+e.path, &pathEntry{by.path}); e.path != by.path {
		by.noteMove(e.path)
	}
}

// find looks up a file that has been opened.
func (l *legacy) find(f *file) (*legacyFile, error) {
	if l == nil || f.source.IsRemote() {
		return nil, nil
	}
	sampled, err := sampleFile(f.source, f.stamp.Size)
	if err != nil {
		return nil, source.Damaged(f.source.Name, input.NoOffset, err)
	}
	l.matching.Lock()
	defer l.matching.Unlock()
	taker := f.path
	if f.before.Done != 0 { // whatever it took has been replaced by records
		taker = ""
	}
	isSame := func(e *v1File) bool { return e != nil && e.size == f.stamp.Size && e.sampled == sampled }
	e, err := l.entryAt(f.path, taker)
	if err == nil && !isSame(e) && (e == nil || e.done) {
		if e, err = l.findMoved(f, taker, sampled, isSame); e == nil && err == nil {
			e, err = l.findUnfinished(f, taker)
		}
	}
	if err != nil {
		return nil, err
	} else if e == nil {
		others, err := l.findLost(f)
		if len(others) == 0 {
			return nil, err
		}
		return &legacyFile{others: others}, err
	}
	if e.path == f.path || !e.isInPlace() {
		l.take(e, f)
	}
	return &legacyFile{entry: e, isSame: isSame(e)}, nil
}

// findMoved returns the entry of a file with the same bytes, of which this one is the new place or a copy.
func (l *legacy) findMoved(f *file, taker string, sampled int64, isSame func(*v1File) bool) (found *v1File, err error) {
	list := key(v1HolderEntry, f.stamp.Size, sampled)
	scanErr := l.scanOnce(list, list, func(key, value []byte) bool {
		var holder pathEntry
		if len(key) > len(list) && decode(value, &holder) {
			found, err = l.entryAt(holder.path, taker)
		}
		isCopy := filepath.Base(holder.path) == filepath.Base(f.path) && !l.isAmongInputs(holder.path)
		if !isSame(found) || !isCopy && found.isInPlace() {
			found = nil
		}
		return found == nil && err == nil
	})
	return found, cmp.Or(scanErr, err)
}

// findUnfinished returns the entry of an unfinished file that is gone, and started like this one.
func (l *legacy) findUnfinished(f *file, taker string) (*v1File, error) {
	head, _ := source.Fill(io.NewSectionReader(f.source, 0, f.stamp.Size), make([]byte, 0, v1OpeningSize), v1OpeningSize) // counting meets an error too
	var holder pathEntry
	if ok, err := l.book.get(key(v1OpeningEntry, int64(xxhash.Sum64(head))), &holder); !ok || !isGone(holder.path) {
		return nil, err
	}
	e, err := l.entryAt(holder.path, taker)
	if e == nil || e.done {
		return nil, err
	}
	return e, nil
}

// findLost returns the finished files that f may have grown from or been compressed from.
func (l *legacy) findLost(f *file) (others []*v1File, err error) {
	add := func(list *[]*v1File, path string, evenInPlace bool) {
		e, failure := l.entryAt(path, "")
		if err = cmp.Or(err, failure); e != nil && e.done && (evenInPlace || !e.isInPlace()) {
			*list = append(*list, e)
		}
	}
	folder, name := filepath.Split(f.path)
	lost, isKnown := l.lost[folder]
	if !isKnown {
		prefix := string(v1FileEntry) + folder
		scanErr := l.book.scan("", prefix, func(key, _ []byte) bool {
			if !slices.Contains(key[len(prefix):], filepath.Separator) {
				add(&lost, string(key[1:]), false)
			}
			return len(lost) < mostLost
		})
		l.lost[folder], err = lost, cmp.Or(err, scanErr)
	}
	err = cmp.Or(err, l.findLostFolders())
	for _, folder := range append([]string{folder}, l.lostFolders...) {
		if add(&others, folder+name, true); codec.TrimSuffix(name) != name {
			add(&others, folder+codec.TrimSuffix(name), true)
		}
	}
	return append(others, lost...), err
}

func (l *legacy) findLostFolders() error {
	if l.lostFolders != nil {
		return nil
	}
	l.lostFolders = []string{}
	var last string
	return l.book.scan("", string(v1FileEntry), func(key, _ []byte) bool {
		if folder, _ := filepath.Split(string(key[1:])); folder != last && !slices.Contains(l.lostFolders, folder) {
			if last = folder; isGone(filepath.Clean(folder)) {
				l.lostFolders = append(l.lostFolders, folder)
			}
		}
		return len(l.lostFolders) < mostLostFolders
	})
}

// A legacyCheck compares the start of a unit with what version 1 counted.
type legacyCheck struct {
	length   int64 // math.MaxInt64 for all of the unit
	sampler  *sampler
	sum      int64
	position unit.Position
	entry    *v1File // if it is one of the others
}

func (c *legacyCheck) see(chunk []byte) {
	if c.sampler != nil {
		c.sampler.see(chunk)
	}
}

// checks returns what a survey of a unit must find out.
func (o *legacyFile) checks(p *progress) (checks []*legacyCheck, err error) {
	a := &p.about
	switch {
	case o == nil:
		return nil, nil
	case o.entry == nil && a.Part == "" && !a.IsRange:
		mark, _ := source.Fill(io.NewSectionReader(p.source, 0, a.Start), make([]byte, 0, a.Start), int(a.Start)) // the survey meets an error too
		for _, e := range o.others {
			c := &legacyCheck{length: e.size - a.Start, sampler: newSampler(e.size, false), sum: e.sampled, entry: e}
			if c.see(mark); c.length > 0 {
				c.position.Ended, checks = true, append(checks, c)
			}
		}
		return checks, nil
	case o.entry == nil:
		return nil, nil
	case o.entry.done:
		return []*legacyCheck{{length: math.MaxInt64, position: unit.Position{Ended: true}}}, nil
	}
	var m v1Mark
	if ok, err := p.book.get(key(v1MarkEntry, o.entry.id)+a.Part, &m); !ok {
		return nil, err
	}
	c := &legacyCheck{length: m.offset - a.Start, sum: m.sum, position: unit.Position{Carry: m.tokens(), Closed: m.ended}}
	switch {
	case a.IsTable && o.isSame:
		c.length, c.position = math.MaxInt64, unit.Position{Values: m.offset}
	case a.IsTable || c.length < 0:
		return nil, source.Fatal(a.Name, input.NoOffset, input.ErrChanged)
	case a.InFile:
		c.sampler, c.sum = newSampler(c.length, false), m.sum-a.Start-1-p.here.Divided
	default:
		c.sampler = newSampler(c.length, true)
	}
	return []*legacyCheck{c}, nil
}

// match returns a new record for what version 1 counted of a unit, or nil.
func (o *legacyFile) match(p *progress, found *findings) (*record, error) {
	slices.SortStableFunc(found.checks, func(a, b *legacyCheck) int { return cmp.Compare(b.length, a.length) })
	for _, c := range found.checks {
		i := slices.IndexFunc(found.prefixes, func(start prefix) bool { return start.Length == c.length })
		start := prefix{found.whole, found.endsLF}
		if i >= 0 {
			start = found.prefixes[i]
		}
		isSame := c.length == math.MaxInt64 && found.isWhole || i >= 0 && c.sampler.sum() == c.sum
		if !isSame && c.entry == nil {
			return nil, source.Fatal(p.about.Name, input.NoOffset, input.ErrChanged)
		} else if !isSame {
			continue
		}
		if c.entry != nil {
			if e, err := p.legacy.entryAt(c.entry.path, ""); err != nil {
				return nil, err
			} else if e == nil || e.size < enoughToTell && isGone(e.path) && !isNamedAfter(p.path, e.path) && filepath.Base(e.path) != path.Base(p.here.Name) {
				continue
			} else if !e.isInPlace() {
				p.legacy.take(e, p.file)
			}
		}
		r := &record{Position: c.position}
		r.Digest, r.Closed = start.Digest, r.Closed || r.Ended && start.Length > 0 && (!start.endsLF || p.SpansFiles)
		p.hasMatched.Store(true)
		return r, nil
	}
	return nil, nil
}

// checkDebts refuses a unit that matches nothing, if version 1 counted other bytes under its name and no file has them now.
func (o *legacyFile) checkDebts(p *progress) error {
	for i := 0; o != nil && i < len(o.others); i++ {
		if old := o.others[i].path; codec.TrimSuffix(old) == codec.TrimSuffix(p.path) && o.others[i].size > 0 {
			if e, err := p.legacy.entryAt(old, ""); err != nil {
				return err
			} else if e != nil && old == p.path {
				return source.Fatal(p.about.Name, input.NoOffset, input.ErrChanged)
			} else if e != nil && !e.isInPlace() {
				return cannotTell(p.about.Name, old, "the store has only a sample of that file as it was stored")
			}
		}
	}
	return nil
}
