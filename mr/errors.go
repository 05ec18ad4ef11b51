package mr

import (
	"errors"
	"fmt"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/spill"
)

// Errors to look for with [errors.Is].
var (
	// ErrDamaged says that a store or a spill holds other bytes than were written.
	ErrDamaged = spill.ErrDamaged
	// ErrUnfinished says that a store's count was cut short, or is still going on.
	ErrUnfinished = spill.ErrUnfinished
	// ErrAllSkipped says that Input.SkipBad has left nothing to count.
	ErrAllSkipped = errors.New("Input.SkipBad has skipped all of the input")
	// ErrOverlap says that stores cannot be summed, because some input would count twice.
	ErrOverlap = errors.New("the sum could count some input twice")
)

// OverflowError says that the sum for a key does not fit in 64 bits.
type OverflowError = spill.OverflowError

// MemoryError says that something cannot fit in Job.Memory, and how much it needs.
type MemoryError = memory.TooLargeError

// SettingsError says that a store was counted with other settings than the job's, or than another store's.
type SettingsError struct {
	Store string
	Other string // the other store, or empty for the job
	// Has and OtherHas describe the settings that differ, as in "with Tokens.Lower".
	Has, OtherHas string
}

func (e *SettingsError) Error() string {
	if e.Other == "" {
		return fmt.Sprintf("%q: the store was counted %s, and this run counts %s; use the same settings or another Job.Store", e.Store, e.Has, e.OtherHas)
	}
	return fmt.Sprintf("%q: the store was counted %s, and %q %s", e.Store, e.Has, e.Other, e.OtherHas)
}

// MissingShardError says that a sum has only some of the shards of its input.
type MissingShardError struct {
	Store         string // one of the shards that are there
	Shard, Shards int    // the first that is missing
	Missing       int    // how many are
}

func (e *MissingShardError) Error() string {
	others := ""
	if e.Missing > 1 {
		others = fmt.Sprintf(", like %d more", e.Missing-1)
	}
	return fmt.Sprintf("%q: the store holds part of the input, and shard %d/%d is missing%s; name every shard, or accept the rest with Job.Partial",
		e.Store, e.Shard, e.Shards, others)
}
