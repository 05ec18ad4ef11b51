// Package format is the seam between the bytes of a source and its records.
//
// Each format is a package below this one that exports a [Format]. It says how
// its content divides, and turns one division at a time into records. Reading,
// scheduling, sharding and resuming are done for it.
package format

import (
	"io"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
)

// HeadSize is how much of a source is looked at before it is read.
const HeadSize = 64 << 10

// A Format reads one kind of content.
type Format struct {
	// Name is how a job chooses it, and how messages call it.
	Name string
	// Signature, if set, knows the format by its first bytes. Such content is
	// binary: no character encoding applies to it.
	Signature func(head []byte) bool
	// Suffixes, in lower case and with the dot, know it by a file's name.
	Suffixes []string
	// Field, if set, is what a job that names no field means.
	Field string
	// Open looks at a source, and says how it is read.
	Open func(Input) (Layout, error)
}

// Input is a source as a format sees it.
type Input struct {
	// Head is the first HeadSize bytes, or all if there are fewer. It is valid during Open.
	Head []byte
	// Start is the offset of Head, and of the first frame: a byte order mark may come before.
	Start int64
	// Random gives access to all the bytes. A stream is first copied to disk, so
	// only a format that needs it calls it, during Open, and then returns Parts.
	Random func() (*io.SectionReader, error)
	// Fields are the columns to fill, in order. No two are equal.
	Fields []record.Path
	Kernel kernel.Kernel
	// Budget pays for what is held beyond a few KiB.
	Budget *memory.Budget
}

// A Layout says how a source divides. Exactly one of Lines, Framer and Parts is set.
type Layout struct {
	// Lines parses content that may be cut at any line end, in any order.
	Lines Parser
	// Framer finds the cuts of content that must be followed from its start.
	Framer Framer
	// Parts can each be read by itself. It may be empty, but is then not nil.
	Parts []Part

	// Rewrite, if set, may change each batch before it is passed on. It must be safe for concurrent use.
	Rewrite func(out *Builder) error
	// Close, if set, is called when nothing reads the source any more.
	Close func()
}

// A Parser adds the records of a frame, which starts at offset in its source, to
// out. Parsers run on several workers at once, and must not keep or change the
// frame. A record that can be stepped over goes to out.Bad; an error is damage
// that ends the source.
type Parser func(out *Builder, frame []byte, offset int64) error

// A Framer finds where records end. Its calls come one at a time, in order.
type Framer interface {
	// Frame returns the length of all the whole records at the start of data, and
	// their parser, which may be nil if there is nothing to parse. data starts at
	// offset, where the last frame ended. Zero asks for more data.
	//
	// The same record ends must be found however the source is cut up, and one at
	// the very end of data must be found too. With atEOF, data is the rest of the
	// source, perhaps empty: Frame takes it all, or reports why it cannot. Records
	// before an error may be returned with it.
	Frame(data []byte, offset int64, atEOF bool) (n int, parse Parser, err error)
}

// A Part is a division of a source that has an index, such as a row group.
type Part interface {
	// Content is the bytes that reading it depends on. A store knows the part by them.
	Content() io.Reader
	// Memory is what its Rows will hold. The caller reserves it.
	Memory() int64
	// Open starts to read it.
	Open() Rows
}

// Rows reads the records of a Part in order.
type Rows interface {
	// Next adds one record to out, or returns io.EOF. After an error, out has none of that record.
	Next(out *Builder) error
	Close()
}

// A Mismatch says that sound content does not answer what the job asks, as when
// it lacks a field. Unlike damage, it is never skipped.
type Mismatch string

func (m Mismatch) Error() string { return string(m) }
