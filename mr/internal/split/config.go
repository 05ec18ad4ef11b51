package split

import (
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/ledger"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/pump"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/spare"
)

// Batch is what a Reader hands out.
type Batch = record.Batch

// Cutter says where text is cut.
type Cutter = record.Cutter

// ResumeOverlap is record.ResumeOverlap.
const ResumeOverlap = record.ResumeOverlap

// A Ledger holds the committed entries of a store, which name the input it has counted.
type Ledger = ledger.Committed

// Config describes the input of one Reader.
type Config struct {
	Sources []input.Source
	Options input.Options

	Cutter Cutter
	// Carries says that batches need the Cutter's Carry.
	Carries bool
	// MaxUncut, if positive, is the length at which a stretch without a cut goes to
	// Overlong. At zero such a stretch is a record, held whole as far as memory allows.
	MaxUncut int
	// WholeFiles gives all batches of a file, in order, to one worker.
	WholeFiles bool
	// PinLines cuts at line ends. Only a line too long for a worker's buffer is
	// cut by the Cutter, and its batches go in order to one worker. It cannot go with SkipBad.
	PinLines bool

	Workers int
	// SplitSize is the size of a batch; zero picks one for each way of reading.
	SplitSize int
	// Map allows large files to be mapped.
	Map    bool
	Kernel kernel.Kernel
	Budget *memory.Budget

	// TempDir takes a zip or Parquet file that arrives as a stream. "" is the system's.
	TempDir string

	// Skip reports something skipped under SkipBad. It must be safe for concurrent use.
	Skip func(error)
	// Ledger is nil without a store, and then no digest is computed.
	Ledger Ledger
	// IsOwnDir, if not nil, recognizes spill folders, which walks leave out.
	IsOwnDir func(path string) bool
}

// Progress says how far a Reader has come.
type Progress struct {
	Files int64 // files and members begun
	Bytes int64 // decoded bytes handed out
	Read  int64 // raw bytes consumed
	Total int64 // raw bytes in all; zero while unknown
}

const (
	// readSplit keeps a batch that was just copied in the core's own cache.
	readSplit    = 256 << 10
	maxReadSplit = 512 << 10
	// mapSplit spreads the cost of two system calls and a TLB shootdown.
	mapSplit    = 4 << 20
	maxMapSplit = 64 << 20
	// bufferSize has room for a split and for what the one before it left over.
	bufferSize = 2 * maxReadSplit
	// slack follows a batch in its buffer, for kernels that store whole vectors.
	slack = 128
)

// splitSizes returns the size of a batch that is read, and of one that is mapped.
func splitSizes(asked int) (read, mapped int) {
	if asked <= 0 {
		return readSplit, mapSplit
	}
	return min(asked, maxReadSplit), min(asked, maxMapSplit)
}

// Footprint returns the standing memory of one worker, mapped pages included.
// It counts the buffers of one open file, since no more are read than there are workers.
func Footprint(o input.Options, splitSize int, mapped bool) int64 {
	read, mapSize := splitSizes(splitSize)
	n := bufferSize + read + pump.Footprint + 4*feedSize
	switch {
	case o.Field != "":
		n += bufferSize + 2*read // the text of the records, and where each is
	case mapped && !o.NoMmap:
		n += mapSize + 2*memory.HugePage // the system maps whole huge pages at both ends
	}
	return int64(n)
}

// Overhead is what a Reader holds besides its workers' footprints and what it
// charges: idle decoders and, with a store, ledger entries that await a checkpoint.
func Overhead(budget int64, store bool) int64 {
	if store {
		return budget/spare.IdleShare + backlog(budget)
	}
	return budget / spare.IdleShare
}

func backlog(budget int64) int64 { return min(budget/backlogShare, maxBacklog) }
