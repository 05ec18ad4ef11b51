package split

import (
	"bytes"
	"errors"
)

// CutLines is the Cut of a Cutter that cuts at line ends only.
func CutLines(text []byte) int {
	return afterLastLine(bytes.TrimSuffix(text, []byte{'\r'})) // an LF may follow
}

// lineCutter holds lines whole.
type lineCutter struct{}

func (lineCutter) Cut(text []byte) int               { return CutLines(text) }
func (lineCutter) Carry(_, _ []byte) ([]byte, error) { return nil, nil }
func (lineCutter) Overlong([]byte) error             { return errors.ErrUnsupported }
func (lineCutter) Resume([]byte) (int, error)        { return -1, nil }

// longLine is the length from which PinLines cuts inside a line. It leaves room in the buffer for another read.
const longLine = bufferSize / 2

// A cutting is how a text is being cut at present.
type cutting struct {
	Cutter
	maxUncut int  // as Config.MaxUncut
	yields   bool // to the job's Cutter, inside a long line
}

// cutting returns how texts are cut, outside long lines.
func (c *Config) cutting() cutting {
	if c.PinLines {
		return cutting{Cutter: lineCutter{}, yields: true}
	}
	return c.cuttingWithinLines()
}

func (c *Config) cuttingWithinLines() cutting { return cutting{Cutter: c.Cutter, maxUncut: c.MaxUncut} }

// after returns how to cut what follows a batch: a line end returns to cutting at line ends.
func (c cutting) after(text []byte, config *Config) cutting {
	if config.PinLines && !c.yields && afterLastLine(text) > 0 {
		return config.cutting()
	}
	return c
}

func endsLine(text []byte) bool { return afterLastLine(text[max(len(text)-1, 0):]) > 0 }

// afterLastLine returns the index after the last line end, or zero.
func afterLastLine(text []byte) int {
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

// afterFirstLine returns the index after the first line end, or the length of text.
func afterFirstLine(text []byte) int {
	switch i := bytes.IndexAny(text, "\r\n"); {
	case i < 0:
		return len(text)
	case bytes.HasPrefix(text[i:], []byte("\r\n")):
		return i + 2
	default:
		return i + 1
	}
}
