package record

import (
	"bytes"
	"encoding/binary"
)

// Cutting is what a tokenizer says about dividing plain text into batches.
type Cutting struct {
	Cutter
	// Carries says that batches need the Cutter's Carry.
	Carries bool
	// MaxUncut, if positive, is the length at which a stretch without a cut goes to
	// Overlong. At zero such a stretch is a record, held whole as far as memory allows.
	MaxUncut int
	// WholeFiles gives all batches of a text, in order, to one worker.
	WholeFiles bool
	// PinLines cuts at line ends. Only a line too long for a worker's buffer is
	// cut by the Cutter, and its batches go in order to one worker.
	PinLines bool
	// SpansLines says that a token may go on past a line end. Otherwise the place
	// after LF is always a cut.
	SpansLines bool
}

// ResumeOverlap is how many bytes successive calls of a Cutter's Resume share:
// several characters, even if normalization composes them.
const ResumeOverlap = 128

// A Cutter knows where plain text may be divided. It is stateless, and safe for concurrent use.
type Cutter interface {
	// Cut returns the largest n > 0 such that text[:n] and the rest, which goes
	// on past text, can be mapped apart, or 0 if there is none. text may start
	// anywhere, even inside a character. It never cuts between CR and LF.
	Cut(text []byte) int
	// Carry returns what the next batch must know, given this batch's Carry and Text.
	Carry(prev, text []byte) ([]byte, error)
	// Overlong judges a head that has no cut and is longer than MaxUncut: nil
	// drops everything up to the next Resume, and an error is reported.
	Overlong(head []byte) error
	// Resume returns the first index in text where dropping stops, or -1.
	// Successive calls, and the first with the head, overlap by ResumeOverlap bytes.
	Resume(text []byte) (int, error)
}

// AppendCarry adds a token to a carry, after its length in four bytes. Stores keep carries, so their form stays.
func AppendCarry(carry, token []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(carry, uint32(len(token))), token...)
}

// CutLines is the Cut of a Cutter that cuts at line ends only.
func CutLines(text []byte) int {
	return AfterLastLine(bytes.TrimSuffix(text, []byte{'\r'})) // an LF may follow
}

// EndsLine reports whether text ends with LF or CR.
func EndsLine(text []byte) bool { return AfterLastLine(text[max(len(text)-1, 0):]) > 0 }

// AfterLastLine returns the index after the last line end, or zero.
func AfterLastLine(text []byte) int {
	n := 0
	// IndexByte is vectorized, and settles the long stretches that have no line end.
	if bytes.IndexByte(text, '\n') >= 0 {
		n = bytes.LastIndexByte(text, '\n') + 1
	}
	if bytes.IndexByte(text[n:], '\r') >= 0 {
		n = bytes.LastIndexByte(text, '\r') + 1
	}
	return n
}

// AfterFirstLine returns the index after the first line end, or the length of text.
func AfterFirstLine(text []byte) int {
	switch i := bytes.IndexAny(text, "\r\n"); {
	case i < 0:
		return len(text)
	case bytes.HasPrefix(text[i:], []byte("\r\n")):
		return i + 2
	default:
		return i + 1
	}
}
