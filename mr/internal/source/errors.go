package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/memory"
)

var (
	// ErrShrank says that a file is shorter than when it was opened.
	ErrShrank    = errors.New("the file shrank while it was being read")
	errTruncated = errors.New("it ends too early")
)

// A readFailure is the end of a broken stream. No decoder above mistakes it for
// a clean end, and it is reported once however many layers run into it.
type readFailure struct {
	error
	source string
}

func (f *readFailure) Unwrap() error { return f.error }

// Unexpected is for a read that had to succeed: no end of it is clean.
func Unexpected(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errTruncated
	}
	return err
}

// Fatal names the source and the offset of a cause that ends the job. It keeps nil, and a cause that names them already.
func Fatal(name string, offset int64, cause error) error {
	if cause == nil || placed(cause) != nil {
		return cause
	}
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok && pathErr.Path == name {
		cause = pathErr.Err
	}
	return &input.Error{Source: name, Offset: offset, Err: cause}
}

// placed returns err if it names its source, and else nil.
func placed(err error) *input.Error {
	e, _ := err.(*input.Error) //nolint:errorlint // one that a mapper has wrapped is about some other job's input
	return e
}

// Damaged is Fatal for a cause that is the input's fault, which SkipBad goes past.
func Damaged(name string, offset int64, cause error) error {
	return Advise(name, offset, cause, "Input.SkipBad goes on past it")
}

// Advise is Damaged with a better way on. A lack of resources, or a wrong question, stays fatal.
func Advise(name string, offset int64, cause error, advice string) error {
	err := Fatal(name, offset, cause)
	_, tooLarge := errors.AsType[*memory.TooLargeError](cause)
	_, mismatch := errors.AsType[format.Mismatch](cause)
	_, noScratch := errors.AsType[scratchError](cause)
	if err != cause && !tooLarge && !mismatch && !noScratch &&
		!errors.Is(cause, syscall.EMFILE) && !errors.Is(cause, syscall.ENFILE) && !errors.Is(cause, context.Canceled) {
		e := placed(err)
		e.Bad, e.Advice = true, advice
	}
	return err
}

// IsBad reports whether err is the input's fault.
func IsBad(err error) bool {
	e := placed(err)
	return e != nil && e.Bad
}

// SkipRecord reports a bad record and returns nil if SkipBad allows it. Otherwise it returns err.
func (s *Set) SkipRecord(err error) error {
	if !IsBad(err) || !s.Options.SkipBad {
		return err
	}
	skipped := *placed(err)
	if strings.Contains(skipped.Advice, "Input.SkipBad") {
		skipped.Advice = ""
	}
	s.Skip(&skipped)
	return nil
}

// Tolerate is SkipRecord for damage that has ended a part of the file. It
// reports each once, though every layer above runs into it, and on every reading.
func (f *File) Tolerate(ctx context.Context, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx) // the input may only seem damaged
	} else if !IsBad(err) || !f.Set.Options.SkipBad {
		return err
	}
	cause := err.Error()
	if failure, ok := errors.AsType[*readFailure](err); ok {
		cause = failure.source + failure.Error()
	}
	if f.noteDamage(cause) {
		return f.Set.SkipRecord(err)
	}
	return nil
}

// mostNoted bounds what a file remembers of its damage.
const mostNoted = 4096

func (f *File) noteDamage(cause string) (isNew bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.damage == nil {
		f.damage = map[string]bool{}
	}
	if isNew = !f.damage[cause]; len(f.damage) < mostNoted {
		f.damage[cause] = true
	}
	return isNew
}

// IsDamaged reports whether some part of the file was skipped.
func (f *File) IsDamaged() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.damage) > 0
}

// Condemn notes that what a layer of the file gave has turned out to be wrong, as
// when its checksum fails. If the file is read again, that layer is not.
func (f *File) Condemn(o Origin, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.condemned == nil {
		f.condemned = map[layer]error{}
	}
	f.condemned[layer{o.Part, o.Depth}] = &readFailure{cause, o.Name}
}

// Condemned returns the error of a layer that has been condemned, or nil.
func (f *File) Condemned(o Origin) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return Damaged(o.Name, input.NoOffset, f.condemned[layer{o.Part, o.Depth}])
}

// IsCondemned reports whether any layer has been.
func (f *File) IsCondemned() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.condemned) > 0
}

type layer struct {
	part  string
	depth int
}
