package resume

import (
	"cmp"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/unit"
)

// progress follows one unit, and keeps its record.
type progress struct {
	*file
	unit     unit.Unit
	about    unit.About
	here     place
	openings openings
	record   *record
}

// readUnit counts what the store lacks of a unit.
func (f *file) readUnit(t *schedule.Task, u unit.Unit) (err error) {
	p := &progress{file: f, unit: u, about: u.About()}
	p.locate()
	var s slot
	if _, err := f.book.get(slotKey(f.path, p.here.Part), &s); err != nil {
		return err
	}
	own, err := f.recordAt(p.here.Part, s)
	if err != nil {
		return err
	}
	if own != nil && own.Stamp == f.stamp && own.Ended {
		p.adopt(own)
		return t.Yield()
	}
	if p.openings, err = openingsOf(u, p.about); err != nil {
		return source.Damaged(p.about.Name, input.NoOffset, err)
	}
	if own != nil && own.Stamp == f.stamp {
		p.adopt(own)
		return p.count(t)
	}

	found, err := p.survey(t, own)
	if err == nil {
		err = p.identify(found, own)
	}
	switch {
	case err != nil:
		return cmp.Or(f.putOff(err), t.Yield())
	case p.record.Ended:
		return t.Yield() // or an archive of known members would hold off every checkpoint
	case found.isConsumed:
		f.needsPass.Store(true)
		return nil
	}
	return p.count(t)
}

func (p *progress) locate() {
	a := &p.about
	p.here = place{
		Path: p.path, Part: a.Part, Stamp: p.stamp, Modified: a.Modified.UnixNano(), Start: notInFile,
		Name: path.Join(filepath.ToSlash(filepath.Dir(p.path)), a.Path),
	}
	if a.InFile {
		p.here.Start = a.Start
	}
	if a.IsRange {
		p.here.Divided = p.stamp.Size
	}
}

// identify gives the unit its record: one that the store has, a copy of one, or a new one.
func (p *progress) identify(found *findings, own *record) error {
	r := &record{Epoch: p.pending.epoch}
	if len(found.prefixes) > 0 || own != nil || p.old != nil || slices.ContainsFunc(p.here.lineage(p.book.isShard), p.book.mayHave) {
		p.matching.Lock()
		defer p.matching.Unlock()
		known, err := p.match(found, own)
		if err != nil {
			return err
		} else if known != nil {
			r = known
		}
	}
	// The last step of a table's Part is the row group.
	if a := &p.about; a.Part != "" && (!a.IsTable || path.Dir(a.Part) != "/") && len(p.openings) > 0 {
		if err := p.sight(a.Origin, true, r.Length > 0); err != nil {
			return err
		}
	}
	if r.ID == 0 {
		r.ID = 1 + rand.Int64N(1<<63-1)
	}
	if p.about.IsTable {
		r.Digest = found.whole
	}
	r.place, r.Ended = p.here, r.Ended && found.endsAt(r.Length)
	p.adopt(r)
	p.put()
	p.book.put(slotKey(p.path, p.here.Part), &slot{Stamp: p.stamp, Record: r.ID})
	return nil
}

func (p *progress) adopt(r *record) {
	if p.record = r; p.here.Part == "" {
		p.rootRecord.Store(r.ID)
	}
	if counted := r.Length; p.isFirstPass && counted > 0 && (!p.about.IsTable || r.Ended || r.Values > 0) {
		p.notePassed(!p.hasPassed.Swap(true), counted)
	}
}

func (p *progress) count(t *schedule.Task) error {
	p.mu.Lock()
	p.units[p] = true
	p.mu.Unlock()
	err := p.unit.Read(t, p.record.Position)
	p.mu.Lock()
	delete(p.units, p)
	p.mu.Unlock()
	if t.Err() == nil {
		if p.save(); !p.record.Ended {
			p.isIncomplete.Store(true)
		}
	}
	return err
}

// save records how far the unit has been handed out.
func (p *progress) save() {
	before := p.record.Position
	if p.record.Position = p.unit.Position(); p.record.Length > before.Length || p.record.Values > before.Values {
		p.hasCounted.Store(true)
		if p.about.Depth > 0 && !p.isVerified {
			p.isUnverified.Store(true)
		}
	}
	p.put()
}

func (p *progress) put() {
	if r := p.record; !p.source.IsRemote() && r.Length > 0 {
		r.Opening = p.openings.of(r.Length)
	}
	p.book.put(key(recordEntry, p.record.ID), p.record)
}
