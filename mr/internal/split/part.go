package split

import (
	"maps"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"example.com/wordcount/mr/internal/ledger"
)

// A part is one text that is handed out in order: a file, a member or a row group.
type part struct {
	hold
	origin
	begun  bool // this run has handed out a batch of it
	search fieldSearch

	// With a store: how far it has been handed out.
	mark     ledger.Mark
	marked   bool // the ledger has a mark for it
	advanced bool // since the mark was last saved
	// sample computes the mark's Sum for a plain file; other parts keep digest running.
	sample func(offset int64) (uint64, error)
	digest xxhash.Digest
	offset int64 // of what digest has seen
}

// init finds out how far earlier runs came. The caller releases p if there is no error.
func (p *part) init(o origin) (err error) {
	p.origin = o
	p.digest.Reset()
	if entry := o.file.entry; entry != nil {
		if p.mark, p.marked, err = entry.Mark(o.id); err != nil {
			return err
		}
		p.search.found.Store(p.marked)
		o.file.reader.parts.add(p)
	}
	p.hold.init(p, o.within)
	return nil
}

// hand makes text, which starts at offset, the worker's batch.
func (p *part) hand(w *Worker, text []byte, offset int64, carry []byte, last bool) {
	w.batch = Batch{Text: text, Source: p.name, Offset: offset, Carry: carry, First: !p.begun, Last: last}
	w.extract = w.fields != nil
	w.part = p
	p.acquire()
	p.begun = true
}

// checkMore is called before text past an earlier run's mark is handed out.
func (p *part) checkMore() error {
	// The keys of a file that is one record cannot be counted in two goes.
	if p.marked && !p.begun && (p.mark.Ended || p.file.reader.config.WholeFiles) {
		return p.changed()
	}
	return nil
}

func (p *part) changed() error { return located(p.name, nowhere, ledger.ErrChanged) }

// consume notes text that is handed out or dropped.
func (p *part) consume(text []byte) {
	p.offset += int64(len(text))
	if p.file.entry != nil {
		_, _ = p.digest.Write(text) // it cannot fail
	}
}

// settle moves the mark to what has been consumed.
func (p *part) settle(carry []byte, ended bool) {
	if p.file.entry != nil {
		p.mark, p.advanced = ledger.Mark{Offset: uint64(p.offset), Sum: p.digest.Sum64(), Ended: ended, Carry: carry}, true
	}
}

// behind is how much text that an earlier run counted is still to be read again.
func (p *part) behind() int64 { return max(0, int64(p.mark.Offset)-p.offset) }

// replay consumes such text, and checks at the mark that it is the same.
func (p *part) replay(text []byte) error {
	if p.consume(text); p.behind() == 0 && p.digest.Sum64() != p.mark.Sum {
		return p.changed()
	}
	return nil
}

// save gives the ledger the mark. No batch of p may be out.
func (p *part) save() (err error) {
	// Until a record has the field nothing is counted, and a later run should search again.
	if !p.advanced || p.file.reader.config.Options.Field != "" && !p.search.found.Load() {
		return nil
	}
	if p.sample != nil {
		if p.mark.Sum, err = p.sample(int64(p.mark.Offset)); err != nil {
			return err
		}
	}
	p.file.entry.SetMark(p.id, p.mark, !p.marked)
	p.marked, p.advanced = true, false
	return nil
}

func (p *part) free() error {
	r := p.file.reader
	if p.file.entry != nil {
		r.parts.remove(p)
	}
	if r.failed.Load() {
		return nil
	}
	err := p.search.verdict(p)
	// A plain file that is whole needs no mark, and its sample would be read for nothing.
	if err == nil && (p.sample == nil || p.file.damaged.Load()) {
		err = p.save()
	}
	if err != nil {
		return r.fail(err)
	}
	return nil
}

// A partSet is the open parts, whose marks a checkpoint saves.
type partSet struct {
	mu    sync.Mutex
	parts map[*part]struct{}
}

func (s *partSet) add(p *part) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parts == nil {
		s.parts = map[*part]struct{}{}
	}
	s.parts[p] = struct{}{}
}

func (s *partSet) remove(p *part) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.parts, p)
}

func (s *partSet) list() []*part {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.parts))
}
