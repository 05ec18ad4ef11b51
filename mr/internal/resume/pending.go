package resume

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/walk"
	"example.com/wordcount/spill"
)

// pending is what keeps a store unfinished.
type pending struct {
	epoch int64
	// roots are the inputs of the runs that did not end.
	roots roots
	// partial lists, by path, the files that are counted in part.
	partial map[string]partial
}

type partial struct {
	Stamp source.Stamp
	// Unverified says that the counts come from a decoder or a command, whose verdict comes only at the end.
	Unverified bool
}

// roots are the named inputs of a run, by their resolved paths.
type roots map[string]root

type root struct {
	isDir bool
	stamp source.Stamp // which knows a directory that has been renamed
}

// These roots are no paths.
const (
	streamRoot = "a stream"
	listRoot   = "the list " // and its path
	// Two runs may name the same folder or list, and select other files from it. So the
	// first file that a run counts is its witness, and only a run that meets it can end the same work.
	witnessRoot = "the input that holds " // and its path
)

func (p *pending) isEmpty() bool { return len(p.roots)+len(p.partial) == 0 }

func (p *pending) code(c *coder) {
	c.numbers(&p.epoch)
	codeMap(c, p.roots, func(r *root) {
		c.stamp(&r.stamp)
		c.flags(&r.isDir)
	})
	codeMap(c, p.partial, func(file *partial) {
		c.stamp(&file.Stamp)
		c.flags(&file.Unverified)
	})
}

func codeMap[V root | partial](c *coder, m map[string]V, codeValue func(*V)) {
	names := slices.Sorted(maps.Keys(m))
	n := int64(len(names))
	c.numbers(&n)
	for i := int64(0); i < n && !c.failed; i++ {
		var name string
		if !c.reading {
			name = names[i]
		}
		c.texts(&name)
		value := m[name]
		codeValue(&value)
		m[name] = value
	}
}

func rootsOf(s *source.Set) roots {
	r := roots{}
	for _, name := range s.Paths {
		if path, err := walk.Resolve(name); err == nil {
			r[path] = root{}
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				stamp, _ := source.StampOf(path) // without one, only the path tells
				r[path] = root{true, stamp}
			}
		} else if s.Options.Pre != "" {
			r[name] = root{}
		}
	}
	if len(s.Streams) > 0 {
		r[streamRoot] = root{}
	}
	if s.Options.FilesFrom != "" {
		r[listRoot+s.ListPath()] = root{}
	}
	return r
}

// over returns the root that path is, or lies below.
func (r roots) over(path string) (string, bool) {
	for ; ; path = filepath.Dir(path) {
		if _, ok := r[path]; ok || !filepath.IsAbs(path) || path == filepath.Dir(path) {
			return path, ok
		}
	}
}

// isAmongInputs reports whether this run may read the file at path.
func (l *Ledger) isAmongInputs(path string) bool {
	_, ok := l.roots.over(path)
	return ok || l.Set.Options.FilesFrom != ""
}

func isGone(path string) bool {
	// A path that now leads through a link is how a moved corpus often keeps its old name.
	resolved, err := filepath.EvalSymlinks(path)
	return filepath.IsAbs(path) && (err != nil || resolved != path)
}

func (l *Ledger) loadPending() error {
	l.pending = pending{epoch: l.run, roots: roots{}, partial: map[string]partial{}}
	if note := l.Store.Pending(); len(note) > 0 && !decode(note, &l.pending) {
		return damagedAt("pending")
	}
	for path, file := range l.pending.partial {
		// Under SkipBad a file is verified before it is counted, which is too late for these.
		stamp, _ := source.StampOf(path)
		isSame := stamp == file.Stamp || !filepath.IsAbs(path)
		if file.Unverified && (!isSame || !l.isAmongInputs(path) || l.Set.Options.SkipBad) {
			return l.revert()
		}
	}
	return nil
}

// revert returns to a commit that has no unverified counts. The roots stay, so the store is unfinished until they are counted again.
func (l *Ledger) revert() error {
	if !l.Store.HasFallback() {
		return nil
	}
	clear(l.pending.partial)
	// The store may forget the witnesses, and then could not follow them.
	maps.DeleteFunc(l.pending.roots, func(path string, _ root) bool { return strings.HasPrefix(path, witnessRoot) })
	return l.Store.Revert(encode(&l.pending))
}

// nextFallback moves the fallback on without waiting for a moment when no
// compressed file is open: a commit can become the fallback once all the files
// that were unverified in it have been read to their ends.
func (l *Ledger) nextFallback() spill.Fallback {
	unverified, isCandidateSound := map[string]bool{}, l.atCandidate != nil
	for path, file := range l.pending.partial {
		if file.Unverified {
			unverified[path], isCandidateSound = true, isCandidateSound && !l.atCandidate[path]
		}
	}
	switch {
	case len(unverified) == 0:
		l.atCandidate = nil
		return spill.DropFallback
	case isCandidateSound:
		l.atCandidate = unverified
		return spill.AdvanceFallback
	case l.atCandidate == nil:
		l.atCandidate = unverified
	}
	return spill.KeepFallback
}

// noteRoots adds the roots of this run, or if it has ended drops all that it has covered.
func (l *Ledger) noteRoots(hasEnded bool) {
	if !hasEnded {
		maps.Copy(l.pending.roots, l.roots)
		maps.Copy(l.pending.roots, l.witnesses)
		return
	}
	dirs := map[[2]int64]bool{}
	for _, r := range l.roots {
		dirs[[2]int64{r.stamp.Inode, r.stamp.Born}] = r.stamp.Born != 0
	}
	maps.DeleteFunc(l.pending.roots, func(path string, r root) bool {
		if file, ok := strings.CutPrefix(path, witnessRoot); ok {
			_, isMet := l.witnesses[path]
			now, _ := source.StampOf(file)
			return isMet || now != r.stamp && !isGone(filepath.Dir(file)) // one that was deleted or changed may be left out
		}
		_, isCovered := l.roots.over(path)
		// A file that is gone holds nothing up, unless it is among the partial ones.
		return isCovered || dirs[[2]int64{r.stamp.Inode, r.stamp.Born}] || !r.isDir && isGone(path)
	})
}

// noteWitness hears of each file that has been read to its end, or passed over.
func (l *Ledger) noteWitness(f *file) {
	if _, ok := l.pending.roots[witnessRoot+f.path]; ok || len(l.witnesses) == 0 && f.hasCounted.Load() && !f.source.IsRemote() {
		l.witnesses[witnessRoot+f.path] = root{stamp: f.stamp}
	}
}

// noteMove follows a record from its old path to f. If the old input is gone, or f
// goes on with a long file that was half counted, the work that was pending there is now this run's.
func (f *file) noteMove(old string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	pending := &f.pending
	_, wasOpen := pending.partial[old]
	delete(pending.partial, old)
	if _, ok := pending.roots[witnessRoot+old]; ok {
		delete(pending.roots, witnessRoot+old)
		pending.roots[witnessRoot+f.path] = root{stamp: f.stamp}
	}
	if path, ok := pending.roots.over(old); ok && (isGone(path) || wasOpen && f.stamp.Size >= enoughToTell && !f.isAmongInputs(old)) {
		delete(pending.roots, path)
		maps.Copy(pending.roots, f.roots)
	}
}

// Unfinished names something that keeps the store unfinished, or returns "".
func (l *Ledger) Unfinished() string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(l.pending.roots)), maps.Keys(l.pending.partial))
	if len(names) == 0 {
		return ""
	}
	return slices.Min(names)
}
