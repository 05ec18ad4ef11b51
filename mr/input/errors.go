package input

import (
	"errors"
	"fmt"
)

// ErrChanged is the cause of an [Error] about input that is not what a store counted.
var ErrChanged = errors.New("has changed since the store counted it; restore it, leave it out, or count into a new Job.Store")

// NoOffset is the Offset of an Error that has no place in its source.
const NoOffset = -1

// An Error is a failure to read some input.
type Error struct {
	// Source is the file's name, with the member for archives.
	Source string
	// Offset is the place in the decoded source, from 0, or NoOffset.
	Offset int64
	Err    error
	// Bad says that the fault is in the input, so that Options.SkipBad goes past it.
	Bad bool
	// Advice, if any, is the way on.
	Advice string
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%q: ", e.Source)
	if e.Offset != NoOffset {
		text += fmt.Sprintf("byte %d: ", e.Offset)
	}
	if text += e.Err.Error(); e.Advice != "" {
		text += " (" + e.Advice + ")"
	}
	return text
}

func (e *Error) Unwrap() error { return e.Err }
