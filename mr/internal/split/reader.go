// Package split turns sources into batches: stretches of text that can be mapped apart.
//
// Workers pull. There is no goroutine for a file: each open piece of input is a
// task, and a worker claims one, advances it by a batch, lets go, and counts the
// batch while the next worker advances the same task. It opens another file only
// when every open one is claimed. So a pipe or a compressed file is decoded
// while other workers count it, many files are decoded side by side, and no more
// are open than there are workers. Listing a directory is a task like any other.
//
// A task is a stack of cursors, one for each layer: a gzip stream in a tar file
// is read by a text cursor above a decoder above the archive. Members of a zip
// file and row groups of a Parquet file can be reached directly, so they become
// tasks of their own. A plain file needs the claim only to find the next cut;
// its bytes are mapped or read afterwards, in parallel.
//
// Every text is handed out in order from its start. So when no batch is out, one
// offset for each open text says exactly what has been counted, and that is
// what a store's ledger keeps.
package split

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"

	"example.com/wordcount/mr/internal/charset"
	"example.com/wordcount/mr/internal/glob"
	"example.com/wordcount/mr/internal/ledger"
	"example.com/wordcount/mr/internal/walk"
)

// The ledger's changed entries may take this much of the budget.
const (
	backlogShare = 32
	maxBacklog   = 64 << 20
)

// A Reader hands out the batches of its sources to its Workers.
type Reader struct {
	config              Config
	readSplit, mapSplit int
	charset             charset.Charset
	members             glob.Set
	rules               *walk.Rules

	// ctx ends with the first failure, which is its cause.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	unwatch func() bool
	failed  atomic.Bool // the ledger may no longer match what was counted

	schedule schedule
	meter    meter
	choices  choices

	book      *ledger.Book // nil without a store
	parts     partSet      // open parts, with a store
	duplicate atomic.Bool
}

// Open checks the named sources, and reads nothing yet.
func Open(ctx context.Context, c Config) (*Reader, error) {
	o := c.Options
	globs, globErr := glob.Compile(o.Globs)
	members, membersErr := glob.Compile(o.Members)
	encoding, encodingErr := charset.Lookup(o.Encoding)
	if err := errors.Join(globErr, membersErr, encodingErr); err != nil {
		return nil, err
	}
	if o.Field != "" {
		c.Cutter, c.Carries, c.MaxUncut, c.PinLines = lineCutter{}, false, 0, false
	}
	c.Workers = max(c.Workers, 1)
	r := &Reader{config: c, charset: encoding, members: members, rules: walk.NewRules(globs, o.Hidden, o.Exclude, c.IsOwnDir)}
	r.readSplit, r.mapSplit = splitSizes(c.SplitSize)
	if c.Ledger != nil {
		var err error
		if r.book, err = ledger.New(c.Ledger, backlog(c.Budget.Pool().Limit())); err != nil {
			return nil, err
		}
	}
	items, err := r.namedItems()
	if err != nil {
		return nil, err
	}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.schedule.init(r, items)
	r.unwatch = context.AfterFunc(r.ctx, r.schedule.wakeAll)
	return r, nil
}

// Close gives back every file, mapping and goroutine. The workers must be closed first.
func (r *Reader) Close() error {
	r.unwatch()
	r.failed.Store(true)
	r.cancel(errors.New("the input is closed"))
	r.meter.wait()
	for _, t := range r.schedule.drain() {
		_ = t.close() // what is left was not going to be counted
	}
	return nil
}

// fail stops every worker, and returns the first failure.
func (r *Reader) fail(err error) error {
	r.failed.Store(true)
	r.cancel(err)
	return context.Cause(r.ctx)
}

// Pause returns once no batch is out. None is handed out until Resume.
func (r *Reader) Pause() { r.schedule.pause() }

// Resume ends a pause. What Covered returned must be committed by then.
func (r *Reader) Resume() { r.schedule.resume() }

// Covered returns the ledger entries changed since the last call, which name
// exactly the input handed out so far. No batch may be out.
func (r *Reader) Covered() (iter.Seq2[[]byte, []byte], error) {
	if r.book == nil {
		return nil, errors.New("there is no ledger")
	}
	if r.failed.Load() {
		return nil, context.Cause(r.ctx)
	}
	for _, p := range r.parts.list() {
		if err := p.save(); err != nil {
			return nil, r.fail(err)
		}
	}
	return r.book.Changes(), nil
}

// Backlog signals that changed ledger entries hold enough memory to want a checkpoint.
func (r *Reader) Backlog() <-chan struct{} {
	if r.book == nil {
		return nil
	}
	return r.book.Backlog()
}

// Duplicate reports, after the end of a stream, that its counts must be dropped:
// the ledger holds it already, or it was skipped as damaged.
func (r *Reader) Duplicate() bool { return r.duplicate.Load() }

// Partial names a file that an interrupted run counted in part, and that this
// run has not finished. Files skipped under SkipBad do not count.
func (r *Reader) Partial() (string, bool) {
	if r.book == nil {
		return "", false
	}
	return r.book.Partial()
}

// choices notes what globs were applied to, since selecting nothing is an error.
type choices struct {
	dirs, files       atomic.Bool
	archives, members atomic.Bool
	passed            atomic.Bool // something was left to another shard or an earlier run
}

// note sets a flag without taking its cache line from other cores each time.
func note(flag *atomic.Bool) {
	if !flag.Load() {
		flag.Store(true)
	}
}

func (r *Reader) checkChoices() error {
	c, o := &r.choices, r.config.Options
	switch {
	case len(o.Globs) > 0 && c.dirs.Load() && !c.files.Load():
		return fmt.Errorf("no file matches --glob %q", o.Globs)
	case len(o.Members) > 0 && c.archives.Load() && !c.members.Load() && !c.passed.Load():
		return fmt.Errorf("no member of an archive matches --members %q", o.Members)
	}
	return nil
}
