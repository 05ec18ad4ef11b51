package split

import (
	"bytes"
	"errors"
)

// lineCutter cuts at line ends only, and holds lines whole.
type lineCutter struct{}

func (lineCutter) Cut(text []byte) int {
	return afterLastLine(bytes.TrimSuffix(text, []byte{'\r'})) // an LF may follow
}

func (lineCutter) Carry(_, _ []byte) ([]byte, error) { return nil, nil }
func (lineCutter) Overlong([]byte) error             { return errors.ErrUnsupported }
func (lineCutter) Resume([]byte) int                 { return -1 }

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
