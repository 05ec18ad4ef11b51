package unit

import (
	"errors"
	"io"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/pump"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
)

// Config describes how a job reads.
type Config struct {
	Set *source.Set
	// Choose returns the format of a source, or nil for plain text.
	Choose func(*source.Source) *format.Format
	// Cutting says where plain text may be divided.
	Cutting record.Cutting
	// SplitSize is the size of a batch; zero picks one for each way of reading.
	SplitSize int
	// Map allows large files to be mapped.
	Map bool
	// Digests makes a Position complete enough to go on from.
	Digests bool
	// ClosesTexts says that the end of a text gives keys, so that none can be continued.
	ClosesTexts bool
	Kernel      kernel.Kernel
	Budget      *memory.Budget

	// Accounts has one account for each worker.
	Accounts []*memory.Account
	// Consume maps a batch, on that worker.
	Consume func(worker int, b *record.Batch) error
}

const (
	// readSplit keeps a batch that was just copied in the core's own cache.
	readSplit    = 256 << 10
	maxReadSplit = memory.BufferSize / 2 // leaves room for what the split before left over
	// mapSplit spreads the cost of two system calls and a TLB shootdown.
	mapSplit    = 4 << 20
	maxMapSplit = 64 << 20
)

// splitSizes returns the size of a batch that is read, and of one that is mapped.
func splitSizes(asked int) (read, mapped int) {
	if asked <= 0 {
		return readSplit, mapSplit
	}
	return min(asked, maxReadSplit), min(asked, maxMapSplit)
}

// Footprint returns the planned memory of one worker, mapped pages included. It
// counts the buffers of one open file, since no more are read than there are workers.
func Footprint(o input.Options, splitSize int, mapped bool) int64 {
	read, mapSize := splitSizes(splitSize)
	n := memory.BufferSize + read + pump.Footprint + 4*format.HeadSize + plannedBuilders(o)*format.BuilderFootprint
	if mapped && plannedBuilders(o) == 0 {
		n += mapSize + 2*memory.HugePage // the system maps whole huge pages at both ends
	}
	return int64(n)
}

// plannedBuilders is how many builders each worker is known to need.
func plannedBuilders(o input.Options) int {
	switch {
	case selectsRecords(o):
		return 2
	case len(o.AllFields()) > 0 || o.Counts:
		return 1
	}
	return 0
}

// A Reader opens the sources of one job.
type Reader struct {
	Config
	// HasRecords says that some record was sound.
	HasRecords source.Flag

	readSplit, mapSplit int
	workers             []worker
	fields              fieldCheck
}

// NewReader returns a reader, which must be closed.
func NewReader(c Config) *Reader {
	r := &Reader{Config: c, workers: make([]worker, len(c.Accounts))}
	r.readSplit, r.mapSplit = splitSizes(c.SplitSize)
	for i, account := range c.Accounts {
		r.workers[i] = worker{reader: r, index: i, buffer: memory.NewBuffer(account, c.Budget.Pool().Limit())}
	}
	return r
}

// Close gives back the workers' memory.
func (r *Reader) Close() {
	for i := range r.workers {
		r.workers[i].close()
	}
}

// Open visits those units of s that are this shard's.
func (r *Reader) Open(t *schedule.Task, s *source.Source, visit Visitor) error {
	o := &r.Set.Options
	from := &opened{Source: s}
	if o.By == input.ByFile {
		from.group = record.AppendGroup(nil, []byte(s.Name))
	}
	var f *format.Format
	if len(s.Head()) > 0 {
		if f = r.Choose(s); f == nil && selectsRecords(*o) {
			return refuse(s, format.Mismatch("it is read as plain text, which has no fields for Input.Where or Input.By; name an Input.Field"))
		}
	}
	if f == nil {
		return r.openText(t, from, visit)
	}

	done := func() {}
	defer func() { done() }()
	from.selection = newSelection(*o, f.Field)
	from.search = format.NewSearch(len(from.selection.fields))
	layout, err := f.Open(format.Input{
		Head: s.Head(), Start: s.Start, Fields: from.selection.fields, Kernel: r.Kernel, Budget: r.Budget,
		Random: func() (data *io.SectionReader, err error) {
			var remove func()
			if data, remove, err = s.Random(t); err == nil {
				done = remove
			}
			return data, err
		},
	})
	if _, mismatch := errors.AsType[format.Mismatch](err); err != nil {
		if s.Failure() != nil {
			return source.Damaged(s.Name, input.NoOffset, s.Failure())
		} else if f.Signature != nil && !mismatch {
			return source.Damaged(s.Name, input.NoOffset, source.Unexpected(err))
		}
		return refuse(s, err)
	}
	if from.layout = &layout; layout.Close != nil {
		defer layout.Close()
	}
	if layout.Parts == nil {
		return r.openText(t, from, visit)
	}
	return r.openParts(t, from, visit)
}

// refuse is the error for a source that does not hold the records that the job asks for.
func refuse(s *source.Source, cause error) error {
	var advice string
	switch {
	case s.Part != "":
		advice = "Input.Members can leave it out"
	case !s.IsNamed():
		advice = "Input.Globs can leave it out"
	}
	err := source.Advise(s.Name, input.NoOffset, cause, advice)
	if e, ok := errors.AsType[*input.Error](err); ok && err != cause {
		e.Advice = advice
	}
	return err
}

// opened is a source with all that its batches need.
type opened struct {
	*source.Source
	group []byte // under ByFile

	// These are nil for plain text.
	layout    *format.Layout
	selection *selection
	search    *format.Search
}
