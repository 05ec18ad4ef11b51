package mr

import (
	"context"
	"errors"
	"fmt"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/format/counts"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/unit"
	"example.com/wordcount/mr/internal/unpack"
	"example.com/wordcount/mr/tokens"
	"example.com/wordcount/spill"
)

// A mapPhase is one reading of a job's input, from its files to the dictionary:
//
//	source → unpack → unit (format → records) → tokens → combine
type mapPhase struct {
	*run
	// ctx ends with the first failure. The job's own context does not end it, so that a checkpoint can come first.
	ctx  context.Context
	fail context.CancelCauseFunc

	set              *source.Set
	unpacker         *unpack.Unpacker
	formats          formatTable
	counts           counts.Reader
	hasDefaultTokens bool
	reader           *unit.Reader
	workers          []worker
}

// units visits every unit of a file.
func (p *mapPhase) units(t *schedule.Task, f *source.File, visit unit.Visitor) error {
	return f.Read(t, func(s *source.Source) error {
		return p.unpacker.Unpack(t, s, func(t *schedule.Task, s *source.Source) error {
			return p.reader.Open(t, s, visit)
		})
	})
}

// readFile is the source.Visitor that counts all of a file.
func (p *mapPhase) readFile(t *schedule.Task, f *source.File) error {
	if p.pruner != nil {
		if err := p.pruner.admit(f); err != nil {
			return err
		}
	}
	return p.units(t, f, unit.ReadAll)
}

// newMapPhase checks the named sources, and reads nothing yet. The phase must be closed.
func (r *run) newMapPhase(ctx context.Context) (_ *mapPhase, err error) {
	j, keys, budget := &r.job, &r.job.Tokens, r.result.budget
	p := &mapPhase{run: r, workers: make([]worker, r.plan.workers)}
	p.counts.Escaped, p.counts.Grouped = keys.HoldsLineEnds(), j.Input.By != "" && j.Input.By != input.ByFile
	p.formats = formatsFor(j.Input, &p.counts)
	p.hasDefaultTokens = j.NewMapper == nil && (keys.Kind == "" || keys.Kind == tokens.Space) && keys.Delimiters+keys.Regexp == ""
	options := j.Input
	if j.Store != "" {
		options.Exclude = append([]string{j.Store}, options.Exclude...)
	}
	p.set, err = source.Open(source.Config{
		Sources: j.Sources, Options: options, Budget: budget, Streaming: j.Store != "", Skip: r.skip,
		TempDir: func() string { return spill.TempParent(j.TempDir) }, IsSpill: spill.IsTempDir, IsStore: spill.IsStore,
	})
	if err != nil {
		return nil, err
	}
	if p.unpacker, err = unpack.New(p.set, budget, func(head []byte) bool { return p.formats.bySignature(head) != nil }); err != nil {
		p.set.Close()
		return nil, err
	}
	p.ctx, p.fail = context.WithCancelCause(context.WithoutCancel(ctx))
	accounts := make([]*memory.Account, len(p.workers))
	for i := range accounts {
		accounts[i] = budget.NewAccount(p.ctx)
		p.workers[i].account = accounts[i]
	}
	p.reader = unit.NewReader(unit.Config{
		Set: p.set, Choose: p.chooseFormat, Cutting: r.keys.Cutting(budget), SplitSize: r.plan.splitSize, Map: r.plan.mapped,
		Digests: j.Store != "", ClosesTexts: keys.Markers && keys.Record == tokens.File,
		Kernel: r.kernel, Budget: budget, Accounts: accounts, Consume: p.mapBatch,
	})
	r.result.monitor.follow(&p.set.Meter, r.result.dictionary)
	return p, nil
}

func (p *mapPhase) close() (err error) {
	p.fail(nil)
	p.set.Close()
	p.reader.Close()
	for i := range p.workers {
		err = errors.Join(err, p.workers[i].close())
	}
	return err
}

// check reports, once all is read, globs, members or fields that matched nothing, and input that was all skipped.
func (p *mapPhase) check() error {
	for _, err := range []error{p.set.CheckGlobs(), p.unpacker.CheckMembers(), p.reader.CheckFields()} {
		if err != nil {
			return err
		}
	}
	stats := p.result.monitor.Stats()
	if stats.Skipped > 0 && stats.Keys+stats.Spills == 0 && !p.madeKeys.IsSet() && !p.reader.HasRecords.IsSet() && !p.set.Notes.Unread.IsSet() {
		return ErrAllSkipped
	}
	return nil
}

// note tells the caller what was left out, or may have been misread.
func (p *mapPhase) note() {
	notes := &p.set.Notes
	if notes.Hidden.IsSet() && p.set.Meter.Files.Load() == 0 && !notes.Unread.IsSet() {
		p.say("read no file, and left out hidden ones; Input.Hidden reads them")
	}
	if p.counts.MayHaveEscapes() {
		p.say(`took \\, \t, \n and \r in keys as they stand; if they are escapes, give the Tokens.Kind or Input.By that wrote them`)
	}
	for _, n := range []struct {
		tally     *source.Tally
		one, many string
	}{
		{&notes.NoText, "left out %q, which holds no text", "left out %[2]d files that hold no text, the first being %[1]q"},
		{&notes.SideFiles, "left out %q, which describes the data", "left out %[2]d files that describe the data, the first being %[1]q"},
		{
			&notes.RecordsAsText, "counted %q as plain text, braces and all; Input.Field names the text in its records",
			"counted %[2]d files of JSON Lines as plain text, the first being %[1]q; Input.Field names the text in their records",
		},
	} {
		switch count, first := n.tally.Result(); {
		case count == 1:
			p.say(fmt.Sprintf(n.one, first))
		case count > 1:
			p.say(fmt.Sprintf(n.many, first, count))
		}
	}
}
