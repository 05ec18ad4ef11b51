package mr

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/tokens"
	"example.com/wordcount/spill"
)

// Job describes a count. Every field has a useful zero value.
type Job struct {
	// Sources are the files, directories and streams to read.
	Sources []input.Source
	// Input says how to find and decode the text in them.
	Input input.Options
	// Tokens says what a key is. Each occurrence has the value 1.
	Tokens tokens.Options
	// Only, if set, is a list of phrases, one a line, that are counted in place of all keys. They
	// are tokenized like the input. Each is in the result, with 0 if it is absent; under Input.By,
	// a group has those that occur in it.
	Only input.Source
	// Want lets the job leave out the keys that no query will need. It may then read
	// the input up to three times, each time with new mappers.
	Want Want

	// NewMapper replaces Tokens with the caller's code. It is called at most once
	// for each worker and pass, one call at a time, so a Mapper needs no locks for its own state.
	NewMapper func() Mapper
	// Reduce replaces the sum. It serves as the combiner too, so it must be
	// associative, commutative and safe for concurrent use.
	Reduce func(a, b int64) int64
	// Name identifies NewMapper and Reduce in a Store, which refuses any other job.
	Name string

	// Threads is the most workers; the default is GOMAXPROCS. A small Memory may pay for fewer.
	Threads int
	// Memory bounds the job's own allocations and mappings, and those of reading
	// its result. It is at least [MinMemory]. Jobs that leave it zero share half
	// of [MachineMemory].
	Memory int64
	// MaxKey is the longest key in bytes. The default is 16 MiB, which is also
	// the most, or a sixteenth of Memory if that is less.
	MaxKey int
	// SplitSize is the most bytes in one map task. The default suits the way of reading.
	SplitSize int
	// TempDir is where runs spill. The default is $TMPDIR, or else a folder on disk.
	TempDir string
	// SpillCodec compresses runs.
	SpillCodec spill.Codec

	// Store is a directory that keeps the counts and what they cover. A job that
	// is run again goes on from its last checkpoint, and adds only new input.
	// The result is the store's total.
	Store string
	// Checkpoint is the longest time between checkpoints; the default is a minute.
	Checkpoint time.Duration
	// BeforeCommit, if set, is called when input has ended and before the Store takes it as complete.
	// Its error fails the job. It lets a program make sure that no signal has cut a stream short.
	BeforeCommit func(context.Context) error
	// Partial lets Open sum only some of the shards of an input.
	Partial bool

	// OnSkip is told, one call at a time, what Input.SkipBad passes over.
	OnSkip func(error)
	// OnNote is told, once the input has been read, what was left out of it or may have been misread.
	OnNote func(string)
	// OnGarbage, if set, is called when the job has left much garbage on the Go heap.
	// A program that must keep its resident size close to Memory sets it to
	// [runtime/debug.FreeOSMemory]. The job itself never forces a collection.
	OnGarbage func()
	// Monitor, if set, follows the job's progress.
	Monitor *Monitor

	onlyDigest string // stands for Only in a store, once the list has been read
}

// Validate reports settings that have no meaning, alone or together.
func (j Job) Validate() error {
	custom := j.NewMapper != nil || j.Reduce != nil || j.Tokens.NewTokenizer != nil
	switch {
	case j.Threads < 0 || j.SplitSize < 0 || j.Checkpoint < 0:
		return errors.New("threads, split size and checkpoint interval cannot be negative")
	case j.Memory != 0 && j.Memory < MinMemory:
		return fmt.Errorf("a job needs at least %d MiB of memory", MinMemory>>20)
	case j.MaxKey < 0 || j.MaxKey > maxKey:
		return fmt.Errorf("the key limit is at most %d MiB", maxKey>>20)
	case j.NewMapper != nil && (j.Input.Counts || !reflect.ValueOf(j.Tokens).IsZero()):
		return errors.New("a job with a mapper makes its own keys, so Tokens and Input.Counts do not apply")
	case custom && j.Store != "" && j.Name == "":
		return errors.New("a job with its own mapper, reducer or tokenizer needs a Name to use a store")
	}
	for _, err := range []error{j.SpillCodec.Validate(), j.Input.Validate(), validateFormat(j.Input), j.validateKeys()} {
		if err != nil {
			return err
		}
	}
	return nil
}
