package resume

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/digest"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/unit"
)

// Equal content alone does not make a unit a known one: three days may each log
// "OK". So a unit takes a record only with further evidence, and what is enough
// depends on what has become of the place where the record was last seen.

// enoughToTell is how much content cannot start another file by chance.
const enoughToTell = 4 << 10

// A kinship is what a unit is to a record whose content it starts with.
type kinship uint8

const (
	unrelated kinship = iota
	moved             // it takes the record
	copied            // it gets a copy of the record
	unclear
)

// A fate is what has become of the place of a record.
type fate uint8

const (
	intact   fate = iota
	changed       // it still starts with the content, and may have more
	replaced      // it holds other content
	gone
)

// match returns the record for the most that the store has counted of a unit, or
// nil if that is nothing. An ID of zero asks for a new one.
func (p *progress) match(found *findings, own *record) (*record, error) {
	if own != nil { // another unit may have taken it meanwhile
		var err error
		if own, err = p.recordAt(p.here.Part, slot{Record: own.ID}); err != nil {
			return nil, err
		}
	}
	if r, err := p.old.match(p, found); r != nil || err != nil {
		return r, err
	}
	displaces := own != nil && !slices.ContainsFunc(found.prefixes, func(start prefix) bool { return start.Digest == own.Digest })
	for _, start := range slices.Backward(found.prefixes) {
		if own != nil && own.Digest == start.Digest && own.Divided == p.here.Divided {
			return own, nil
		}
		if r, err := p.matchElsewhere(start.Digest, !found.endsAt(start.Length), displaces); r != nil || err != nil {
			p.hasMatched.Store(true)
			return r, err
		}
	}
	// An empty log that is rotated over the oldest is another file, and no edit.
	isRotated := own != nil && len(p.openings) == 0 && p.here.Part == "" && p.here.Divided == 0 && own.Stamp.Inode != p.stamp.Inode
	if own != nil && own.Length > 0 && !isRotated {
		return nil, source.Fatal(p.about.Name, input.NoOffset, input.ErrChanged)
	}
	return nil, cmp.Or(p.old.checkDebts(p), p.checkLineage(&p.here, "it does not start with what was counted of that"))
}

// matchElsewhere tries the records that have had some content, those with the best evidence first.
// displaces says that the unit stands where other content was counted.
func (p *progress) matchElsewhere(content digest.Digest, isLonger, displaces bool) (r *record, err error) {
	isKnown := false
	if err := p.book.scan("", evidenceKey(content), func(_, _ []byte) bool { isKnown = true; return false }); !isKnown || p.source.IsRemote() {
		return nil, err
	}
	e := p.here.evidence()
	lists := [][]int64{e[byInode][:], e[byName][:], e[byName][:2], e[byTime][:], {byTime, e[byTime][1], 0}, {byName}}
	if e[byTime][2] == 0 {
		lists[4] = e[byTime][:2]
	}
	var kin kinship
	var lot fate
	for _, list := range lists {
		var failure error
		err := p.eachRecord(evidenceKey(content, list...), isLonger, func(candidate *record) (more bool) {
			if r = candidate; r.Path != p.path || r.Part != p.here.Part {
				lot, failure = p.fateOf(r)
				kin = p.judge(r, lot, content, isLonger)
			}
			// Only a file that was plainly moved here explains that; a weaker likeness could hide an edit.
			if displaces && (kin != moved || r.Digest != content || isLonger && !r.Stamp.IsSameFile(p.stamp) && !isNamedAfter(p.here.Name, r.Name)) {
				kin = unrelated
			}
			return kin == unrelated && failure == nil
		})
		if err = cmp.Or(err, failure); err != nil {
			return nil, err
		} else if kin != unrelated {
			break
		}
	}
	switch isOlder := r != nil && r.Digest != content; {
	case kin == unrelated:
		return nil, nil
	case r.Divided != p.here.Divided:
		return nil, cannotTell(p.about.Name, r.Path, "the shards divide it in another way")
	case kin == copied && isLonger && (lot == changed || isOlder) && !p.isFinal:
		p.awaitsGrowth = true // the original may have grown as well, and goes first
		return nil, input.ErrChanged
	case kin == unclear || isOlder && isLonger:
		return nil, cannotTell(p.about.Name, r.Path, "nothing shows whether it has grown from that or is a new file")
	case isOlder:
		return &record{Position: unit.Position{Digest: content, Ended: true, Closed: true}, Epoch: r.Epoch}, nil
	case kin == copied:
		r.ID = 0
	default:
		if p.noteMove(r.Path); isGone(r.Path) { // if the file comes back, it must take the record back
			p.book.put(slotKey(r.Path, r.Part), nil)
			p.book.put(slotKey(r.Path, ""), nil)
		}
	}
	return r, nil
}

// eachRecord visits the records of a list of evidence.
func (p *progress) eachRecord(list string, isLonger bool, visit func(*record) (more bool)) (err error) {
	return cmp.Or(p.scanOnce(fmt.Sprint(list, p.source.Root, isLonger), list, func(key, _ []byte) bool {
		var r *record
		r, err = p.book.record(numberAt(key, 5))
		return err == nil && (r == nil || visit(r))
	}), err)
}

// scanOnce visits the entries of a list. A million equal files must take linear
// time, so a later search of the same name goes on where one in a long list stopped.
func (l *Ledger) scanOnce(search, list string, visit func(key, value []byte) (more bool)) error {
	const long = 64
	tried := 0
	return l.book.scan(l.cursors[search], list, func(key, value []byte) bool {
		if tried++; tried > long || l.cursors[search] != "" {
			l.cursors[search] = string(key)
		}
		return visit(key, value)
	})
}

// judge says what the unit is to r, given that it starts with content that r has or had.
func (p *progress) judge(r *record, lot fate, content digest.Digest, isLonger bool) kinship {
	name, oldName := path.Base(p.here.Name), path.Base(r.Name)
	isInode := r.Stamp.Inode == p.stamp.Inode && r.Part == p.here.Part
	switch {
	case lot == intact || lot == changed:
		return p.judgeBeside(r, name == oldName)
	case name == oldName || isInode && r.Stamp.IsSameFile(p.stamp):
		return moved
	case r.Digest != content:
		return unrelated
	case lot == replaced: // as when a log is rotated
		return moved
	case !isLonger:
		if isSameTime(r.Modified, p.here.Modified) || r.Length >= enoughToTell && isNamedAfter(name, oldName) {
			return moved
		}
	case r.Length >= enoughToTell || !r.Ended:
		return moved
	case r.Start != notInFile && p.here.Start == notInFile: // it may have grown, and been renamed and compressed
		if isNamedAfter(name, oldName) {
			return moved
		}
		return unclear
	case isInode && r.Stamp.Born == 0:
		return unclear
	}
	return unrelated
}

// judgeBeside judges a unit whose content is still where it was counted.
func (p *progress) judgeBeside(r *record, isSameName bool) kinship {
	root := p.source.Root
	isSibling := r.Path == p.path || root != "" && strings.HasPrefix(r.Path, strings.TrimSuffix(root, string(filepath.Separator))+string(filepath.Separator))
	_, isGivenToo := p.roots.over(r.Path)
	switch {
	case !isSameName:
		return unrelated
	case r.Epoch == p.pending.epoch && p.isAmongInputs(r.Path):
		return unrelated // one run would have counted both, and so must one that was interrupted
	case r.Epoch == p.pending.epoch:
		return moved
	case isSibling && r.Name != p.here.Name:
		return unrelated // like the licences in two folders of one tree
	case isGivenToo && !isSameTime(r.Modified, p.here.Modified) && (r.Name != p.here.Name || r.Part != "" && p.here.Part != ""):
		return unrelated // like the logs of two days, which one run over these inputs would both count
	}
	return copied
}

// isNamedAfter reports whether name is old with more after it, as in "app.log.1".
func isNamedAfter(name, old string) bool {
	rest, ok := strings.CutPrefix(name, old)
	return ok && strings.IndexAny(rest, ".-_") == 0
}

// isSameTime allows for archives and compressors that keep only whole seconds.
func isSameTime(a, b int64) bool {
	const second = int64(time.Second)
	return a == b || a/second == b/second && (a%second == 0 || b%second == 0)
}

func (f *file) fateOf(r *record) (fate, error) {
	var s slot
	ok, err := f.book.get(slotKey(r.Path, r.Part), &s)
	switch now, noFile := source.StampOf(r.Path); {
	case noFile != nil || ok && s.Record != r.ID || isGone(r.Path):
		return gone, err
	case now == r.Stamp || r.Path == f.path && r.Stamp == f.stamp:
		return intact, err
	case r.Path == f.path: // it has not been met again in the archive that is being read
		return replaced, err
	case r.Start == notInFile && now.Size == r.Stamp.Size && now.Inode == r.Stamp.Inode && now.Born == r.Stamp.Born:
		return changed, err // it has been touched, for all that can be seen without decoding it
	case r.Start != notInFile && startsWith(r):
		return changed, err
	}
	return replaced, err
}

// startsWith reports whether the file of a record still has its content. One that cannot be read may have.
func startsWith(r *record) bool {
	f, err := os.Open(r.Path)
	if err != nil {
		return true
	}
	defer f.Close()
	var d digest.Digest
	err = source.Drain(unpaced{}, io.NewSectionReader(f, r.Start, r.Length), func(chunk []byte) error {
		d = d.Append(chunk)
		return nil
	})
	return err != nil || d == r.Digest
}

// unpaced reads without a pause, since the ledger must not change meanwhile.
type unpaced struct{}

func (unpaced) Yield() error { return nil }
