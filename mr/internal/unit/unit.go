// Package unit reads a source that has no layer left, and hands its batches to workers.
//
// A source opens into units, each of which is read in order from its start: a
// text is one, and so is each row group of a table. So whenever no batch is out,
// one [Position] says exactly what has been counted of a unit, and a later run
// can go on from there.
package unit

import (
	"io"

	"example.com/wordcount/mr/internal/digest"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
)

// A Unit is a stretch of input that is read in order.
type Unit interface {
	About() About
	// Content returns the bytes by which the unit is known. Unless it is
	// Rereadable, it can no longer be read once they have been.
	Content() io.Reader
	// Read hands out all that follows a position; the zero one is the start.
	Read(t *schedule.Task, from Position) error
	// Position says how far Read has come. None of the unit's work may be under way.
	Position() Position
}

// A Visitor does something with a unit, such as read it.
type Visitor func(*schedule.Task, Unit) error

// ReadAll is the Visitor that reads a unit from its start.
func ReadAll(t *schedule.Task, u Unit) error { return u.Read(t, Position{}) }

// About describes a unit.
type About struct {
	source.Origin
	// Head, unless it is nil, is the first format.HeadSize bytes of the content, or all.
	Head       []byte
	Rereadable bool
	// InFile says that the content is Size bytes of the file, from Start.
	InFile      bool
	Start, Size int64
	// IsRange says that it is a shard's range of the file.
	IsRange bool
	// IsTable says that reading does not follow the content, so that a Position
	// has Values, and whatever Digest it was given.
	IsTable bool
}

// A Position is a place in a unit between two batches.
type Position struct {
	// Digest stands for the content before it. Its Sum is set only with Config.Digests.
	digest.Digest
	// Values is the size of a table's values before it, each with one more byte.
	Values int64
	// Carry is what the text after it must know.
	Carry []byte
	// Ended says that the unit ended there, and Closed that nothing can be counted
	// after it, as when it lies within a word.
	Ended, Closed bool
}
