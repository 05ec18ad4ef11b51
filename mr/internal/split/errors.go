package split

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"example.com/wordcount/mr/internal/memory"
)

var (
	errShrank    = errors.New("the file shrank while it was being read")
	errTruncated = errors.New("it ends too early")
	errTooDeep   = fmt.Errorf("archives and compression are nested more than %d deep", maxDepth)
)

// A damage is a fault of the input, which SkipBad goes past. Any other error ends the job.
type damage struct{ error }

func (d damage) Unwrap() error { return d.error }

const nowhere = -1

// located names the source and the byte offset, if there is one, before the cause.
func located(name string, offset int64, cause error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok && pathErr.Path == name {
		cause = pathErr.Err
	}
	if offset == nowhere {
		return fmt.Errorf("%q: %w", name, cause)
	}
	return fmt.Errorf("%q: byte %d: %w", name, offset, cause)
}

// damaged is located for a cause that is the input's fault, unless it is a lack of resources.
func damaged(name string, offset int64, cause error) error {
	err := located(name, offset, cause)
	if _, ok := errors.AsType[*memory.TooLargeError](cause); ok || errors.Is(cause, syscall.EMFILE) || errors.Is(cause, syscall.ENFILE) {
		return err
	}
	return damage{err}
}

// tolerate reports err and returns nil if SkipBad allows it. Otherwise it returns the error for the user.
func (r *Reader) tolerate(err error) error {
	d, ok := errors.AsType[damage](err)
	if !ok {
		return err
	}
	if !r.config.Options.SkipBad {
		return fmt.Errorf("%w (--skip-bad goes on past it)", d.error)
	}
	// Every layer above a broken stream runs into the same failure.
	if failure, ok := errors.AsType[*readFailure](err); ok {
		if failure.reported {
			return nil
		}
		failure.reported = true
	}
	if r.config.Skip != nil {
		r.config.Skip(err)
	}
	return nil
}

// unexpected is for a read that had to succeed: no end of it is clean.
func unexpected(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errTruncated
	}
	return err
}

func firstOf(a, b error) error {
	if a != nil {
		return a
	}
	return b
}
