package resume

import (
	"cmp"
	"errors"
	"io"
	"math"
	"math/bits"
	"slices"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/digest"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/unit"
)

// A record is filed under the opening of its content: the hash of its longest
// prefix whose length is a power of two, up to format.HeadSize. A unit that starts
// with that content has the same prefix, so its head leads to every such record
// in a few look-ups, and to few others.

// openings holds the opening of each power of two that a unit's head reaches.
type openings []int64

func openingsOf(u unit.Unit, about unit.About) (o openings, err error) {
	head := about.Head
	if head == nil && about.Rereadable {
		if head, err = source.Fill(u.Content(), make([]byte, 0, format.HeadSize), format.HeadSize); err != nil && err != io.EOF {
			return nil, err
		}
	}
	var d digest.Digest
	for n := 1; n <= len(head); n *= 2 {
		d = d.Append(head[d.Length:n])
		o = append(o, hash(key(openingEntry, d.Length, int64(d.Sum)))|1)
	}
	return o, nil
}

func (o openings) of(length int64) int64 {
	if len(o) == 0 {
		return 0
	}
	return o[min(bits.Len64(uint64(length)), len(o))-1]
}

// findings is what a survey has read of a unit.
type findings struct {
	// prefixes are those of the lengths that the store knows, shortest first.
	prefixes []prefix
	// whole is all that was read, and isWhole says that the unit ends there.
	whole      digest.Digest
	isWhole    bool
	endsLF     bool
	isConsumed bool // the unit cannot be read any more in this pass
	checks     []*legacyCheck
}

type prefix struct {
	digest.Digest
	endsLF bool
}

func (f *findings) endsAt(length int64) bool { return f.isWhole && f.whole.Length == length }

// lengths returns how long the counted contents are that the unit may start with.
func (p *progress) lengths(own *record) (lengths []int64, err error) {
	if own != nil {
		lengths = append(lengths, own.Length)
	}
	for _, opening := range p.openings {
		// The filter lacks what this run has counted, which only a deferred unit needs to know.
		if err == nil && !p.source.IsRemote() && (p.isFinal || p.book.mayHave(opening)) {
			err = p.book.scan("", key(openingEntry, opening), func(key, _ []byte) bool {
				lengths = append(lengths, numberAt(key, 1))
				return true
			})
		}
	}
	return lengths, err
}

var errEnough = errors.New("the survey has seen enough")

// survey reads as much of the unit as it takes to tell which counted contents it starts with.
func (p *progress) survey(t *schedule.Task, own *record) (*findings, error) {
	lengths, err := p.lengths(own)
	if err != nil {
		return nil, err
	}
	found := &findings{}
	if own == nil {
		if found.checks, err = p.old.checks(p); err != nil {
			return nil, err
		}
	}
	for _, check := range found.checks {
		lengths = append(lengths, check.length)
	}
	if p.about.InFile {
		lengths = slices.DeleteFunc(lengths, func(n int64) bool { return n > p.about.Size && n != math.MaxInt64 })
	}
	if p.about.IsTable { // it cannot grow, and reading it gives no digest
		lengths = append(lengths, math.MaxInt64)
	}
	if len(lengths) == 0 {
		return found, nil
	}
	slices.Sort(lengths)
	lengths = slices.Compact(lengths)

	see := func(chunk []byte) error {
		for _, check := range found.checks {
			check.see(chunk)
		}
		for {
			if len(lengths) > 0 && lengths[0] == found.whole.Length {
				found.prefixes, lengths = append(found.prefixes, prefix{found.whole, found.endsLF}), lengths[1:]
			}
			if len(chunk) == 0 {
				return nil
			} else if len(lengths) == 0 {
				return errEnough
			}
			n := min(int64(len(chunk)), lengths[0]-found.whole.Length)
			found.whole, found.endsLF, chunk = found.whole.Append(chunk[:n]), chunk[n-1] == '\n', chunk[n:]
		}
	}
	if head := p.about.Head; lengths[len(lengths)-1] < int64(len(head)) {
		_ = see(head) // which is enough
		return found, nil
	}
	_ = see(nil) // for the empty prefix
	err = source.Drain(t, p.unit.Content(), see)
	if found.isWhole, found.isConsumed = err == nil, !p.about.Rereadable; p.about.IsTable {
		found.prefixes = []prefix{{Digest: found.whole}}
	}
	if err = source.Damaged(p.about.Name, input.NoOffset, err); errors.Is(err, errEnough) || source.IsBad(err) && p.Set.Options.SkipBad && !p.about.IsTable {
		err = nil // if it matters, counting meets the damage again
	}
	return found, cmp.Or(t.Err(), err)
}
