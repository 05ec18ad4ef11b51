// Package record holds the values that pass from the formats to the tokenizers.
// It imports nothing of the project, so that neither side knows the other.
package record

// A Batch is a stretch of one source that can be mapped by itself. It is either
// plain text or, if it has Ends, the values of some records.
type Batch struct {
	// Text is read-only, under 2 GiB, and valid until the batch has been mapped.
	Text []byte
	// Source is the file's name, with the member for archives.
	Source string

	// Offset is the place of plain text in the decoded source.
	Offset int64
	// Carry is the Cutter's Carry of the preceding batch of plain text; empty at its start.
	Carry []byte
	// First marks the first batch of a plain text, and Last its end. With
	// Cutting.WholeFiles each text that has a batch has a Last batch, which may be
	// empty; so has, with PinLines, one that ends inside a line that was cut.
	// Otherwise it may have none.
	First, Last bool

	// Value i is Text[Ends[i-1]+1:Ends[i]], and Text[Ends[i]] is '\n'. It belongs
	// to the record Rows[i] and the field Columns[i]. Rows never descend, and a
	// record may have any number of values in a column, or none.
	Ends    []uint32
	Rows    []uint32
	Columns []uint16
	// Offsets says where each record starts in its source; for a table, its row number.
	Offsets []int64

	// Amounts, if not empty, makes each value a finished key, and is what it adds.
	Amounts []int64
	// Groups, if not empty, holds what goes before every key of each record, as
	// [AppendGroup] makes it. Plain text has one for the whole batch.
	Groups [][]byte
}

// IsPlain reports whether the batch is plain text, and not records.
func (b *Batch) IsPlain() bool { return b.Ends == nil }

// Value returns the ith value.
func (b *Batch) Value(i int) []byte {
	start := uint32(0)
	if i > 0 {
		start = b.Ends[i-1] + 1
	}
	return b.Text[start:b.Ends[i]:b.Ends[i]]
}
