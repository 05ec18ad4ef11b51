// Package resume keeps a store from counting anything twice, or missing anything.
// It wraps the reading of each file, and of each unit in it.
//
// The ledger has a record for every unit that was counted: the digest of its
// content, as far as it was counted, and where it was last seen. A file whose
// stamp is as recorded is passed over unread. A unit of any other file is looked
// up by its first bytes, and nearly always nothing starts like it, so it is
// counted at once, and digested on the way. Otherwise it is read first, to see
// which counted content it starts with (survey.go), and whether it is that
// content's file or just an equal one (match.go). What is left is then counted,
// unless it descends from a file whose counted content is lost (lineage.go).
//
// Records change in memory (book.go) and are committed with the counts, together
// with a note of what is unfinished (pending.go). docs/store-format.md lists the entries.
package resume

import (
	"iter"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/unit"
	"example.com/wordcount/spill"
)

// A Store is what the ledger is committed to.
type Store interface {
	Get(key []byte) (value []byte, ok bool, err error)
	ScanLedger(from, prefix []byte, visit func(key, value []byte) (more bool)) error
	Pending() []byte
	HasFallback() bool
	Revert(pending []byte) error
}

// Config describes one run into a store.
type Config struct {
	Store  Store
	Set    *source.Set
	Budget *memory.Budget
	// Units visits the units of a file. It may be called several times for one file.
	Units func(*schedule.Task, *source.File, unit.Visitor) error
	// SpansFiles says that keys cross lines, so that a text goes on only from a Position that reading gave.
	SpansFiles bool
}

// A Ledger follows one run. It is safe for concurrent use.
type Ledger struct {
	Config
	// Passed counts the files and streams that were passed over, wholly or in part, and PassedBytes their bytes.
	Passed, PassedBytes atomic.Int64

	book    *book
	run     int64
	roots   roots
	legacy  *legacy // nil unless version 1 has counted into the store
	streams map[streamID]*streamCount

	// matching lets one unit at a time take over a record.
	matching sync.Mutex
	cursors  map[string]string
	// awaitsGrowth says that a copy is deferred until its original has been counted.
	awaitsGrowth bool

	mu       sync.Mutex
	pending  pending
	files    map[string]*file // that are open, by path
	units    map[*progress]bool
	deferred []*source.File
	lease    *memory.Lease // for deferred
	// witnesses are the roots that files of this run have set up or met.
	witnesses roots
	isFinal   bool // all files but the deferred have been read
	isSpoilt  bool // committed counts come from a file that has turned out damaged
	// atCandidate lists the unverified files in the commit that is to become the fallback.
	atCandidate map[string]bool
}

// Open starts a run. It first takes back what an earlier one counted of files
// whose checksums this run cannot go on to verify.
func Open(c Config) (_ *Ledger, err error) {
	l := &Ledger{
		Config: c, book: newBook(c.Store, c.Set.Options.Shards > 1, c.Budget.Pool().Limit()), run: rand.Int64(), roots: rootsOf(c.Set),
		streams: map[streamID]*streamCount{}, cursors: map[string]string{}, files: map[string]*file{}, units: map[*progress]bool{},
		witnesses: roots{},
	}
	if err := l.loadPending(); err != nil {
		return nil, err
	}
	if l.legacy, err = openLegacy(l); err != nil {
		return nil, err
	}
	return l, nil
}

// IsEmpty reports whether the ledger of a store has no entry.
func IsEmpty(s Store) (isEmpty bool, err error) {
	isEmpty = true
	err = s.ScanLedger(nil, nil, func(_, _ []byte) bool { isEmpty = false; return false })
	return isEmpty, err
}

// Backlog signals that the changed entries should be committed, to free their memory.
func (l *Ledger) Backlog() <-chan struct{} { return l.book.backlog }

// Deferred returns, once all files have been read, the jobs for those that could not be judged before.
// Some may need to find, in a checkpoint, what the others have added.
func (l *Ledger) Deferred() (jobs []schedule.Job, needsCheckpoint bool) {
	for _, f := range l.deferred {
		jobs = append(jobs, f.Job(l.Read))
	}
	l.deferred, l.isFinal = nil, true
	clear(l.cursors)
	return jobs, l.awaitsGrowth
}

// Checkpoint returns what a commit must hold to name exactly the input that has
// been handed out. No task may be running, and it must be committed before one does.
// last says that the run has read all of its input.
func (l *Ledger) Checkpoint(last bool) spill.Checkpoint {
	for p := range l.units {
		p.save()
	}
	for _, f := range l.files {
		if f.hasCounted.Load() {
			l.pending.partial[f.path] = partial{Stamp: f.stamp, Unverified: f.isUnverified.Load()}
		}
	}
	if l.noteRoots(last); l.pending.isEmpty() {
		return spill.Checkpoint{Finished: true, Ledger: l.book.changes()}
	}
	return spill.Checkpoint{Ledger: l.book.changes(), Pending: encode(&l.pending), Fallback: l.nextFallback()}
}

// Close takes back the counts of a file that has turned out damaged, if any were committed.
func (l *Ledger) Close() error {
	l.lease.Release()
	if !l.isSpoilt {
		return nil
	}
	return l.revert()
}

func (l *Ledger) notePassed(isFirst bool, bytes int64) {
	if l.PassedBytes.Add(bytes); isFirst {
		l.Passed.Add(1)
	}
	l.Set.Notes.Unread.Set()
}

// entries is the type of a commit's changes.
type entries = iter.Seq2[[]byte, []byte]
