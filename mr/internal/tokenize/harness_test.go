package tokenize

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/kernel/guard"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/tokenize/reference"
	"example.com/wordcount/mr/tokens"
)

// tally is a Sink that holds the Mapper to the Sink's contract.
type tally map[string]int64

func (t tally) Count(text []byte, spans []kernel.Span) error {
	return t.Add(text, spans, slices.Repeat([]int64{1}, len(spans)))
}

func (t tally) Add(text []byte, spans []kernel.Span, values []int64) error {
	if len(spans) == 0 || len(values) != len(spans) ||
		!slices.IsSortedFunc(spans, func(a, b kernel.Span) int { return cmp.Compare(a.Start, b.Start) }) {
		return fmt.Errorf("the sink got the spans %v and %d values", spans, len(values))
	}
	for i, s := range spans {
		t[string(slices.Clip(text)[s.Start:s.End])] += values[i]
	}
	return nil
}

// A rig divides files as the splitter does, and maps them with two workers.
type rig struct {
	tb      testing.TB
	plan    *Plan
	split   record.Cutting
	budget  *memory.Budget
	mappers [2]*Mapper
	counts  tally
	skipped []error
}

func newRig(tb testing.TB, c Config) *rig { return newRigWithin(tb, c, 1<<30) }

func newRigWithin(tb testing.TB, c Config, limit int64) *rig {
	tb.Helper()
	r := &rig{tb: tb, counts: tally{}}
	c.MaxKey = cmp.Or(c.MaxKey, 16<<20)
	c.Skip = func(err error) { r.skipped = append(r.skipped, err) }
	var err error
	if r.plan, err = NewPlan(c); err != nil {
		tb.Fatal(err)
	}
	r.budget = memory.NewBudget(limit, len(r.mappers))
	r.split = r.plan.Cutting(r.budget)
	for i := range r.mappers {
		r.mappers[i] = r.plan.NewMapper(r.counts, r.budget.NewAccount(context.Background()))
	}
	return r
}

// checkReleased fails if a mapper holds oversize memory between files.
func (r *rig) checkReleased() {
	for _, m := range r.mappers {
		held := slices.ContainsFunc(m.buffers, func(b *buffer) bool { return b.lease != nil && b.lease.Size() > 0 })
		if held || m.seen != nil && m.seen.lease.Size() > 0 {
			r.tb.Error("a mapper kept memory that it was charged for")
		}
	}
}

// mapFile maps file in batches of about size bytes.
func (r *rig) mapFile(file []byte, size int) error {
	defer r.checkReleased()
	var carry []byte
	for at, turn := 0, 0; ; turn++ {
		n, dropped, err := r.nextCut(file[at:], size)
		if err != nil {
			return err
		}
		b := record.Batch{
			Text: file[at : at+n], Source: "file", Offset: int64(at), Carry: carry,
			First: turn == 0, Last: at+n+dropped == len(file),
		}
		if err := r.mappers[turn%2*one(!r.split.WholeFiles && !r.split.PinLines)].Map(context.Background(), &b); err != nil || b.Last {
			return err
		}
		if r.split.Carries {
			if carry, err = r.plan.Carry(carry, b.Text); err != nil {
				return err
			}
		}
		at += n + dropped
	}
}

// nextCut returns the length of the next batch, or how much to drop instead.
func (r *rig) nextCut(rest []byte, size int) (n, dropped int, err error) {
	for ; size < len(rest); size += 1 + size/16 {
		if n := r.plan.Cut(rest[:size]); n > 0 {
			return n, 0, nil
		}
		if r.split.MaxUncut > 0 && size > r.split.MaxUncut {
			if err := r.plan.Overlong(rest[:size]); err != nil {
				return 0, 0, err
			}
			const step = 101
			for from := size - record.ResumeOverlap; from < len(rest); from += step {
				if n, err := r.plan.Resume(rest[from:min(from+step+record.ResumeOverlap, len(rest))]); n >= 0 || err != nil {
					return 0, from + n, err
				}
			}
			return 0, len(rest), nil
		}
	}
	return len(rest), 0, nil
}

// fieldBatch lays records out as the values of a field.
func fieldBatch(records ...string) *record.Batch {
	b := &record.Batch{Source: "file", First: true}
	for i, record := range records {
		b.Text = append(append(b.Text, record...), '\n')
		b.Rows = append(b.Rows, uint32(i))
		b.Ends, b.Offsets = append(b.Ends, uint32(len(b.Text)-1)), append(b.Offsets, int64(100*i))
	}
	return b
}

// checkFile holds the counts of file, at each batch size, against the reference.
func checkFile(tb testing.TB, c Config, file []byte, sizes ...int) {
	tb.Helper()
	want, wantSkipped := tally{}, 0
	var wantErr error
	if c.SkipBad {
		wantSkipped, wantErr = reference.CountSkipping(want, file, c.Tokens)
	} else {
		wantErr = reference.Count(want, file, c.Tokens)
	}
	r := newRig(tb, c)
	file = guard.Copy(tb, file)
	for _, size := range sizes {
		clear(r.counts)
		r.skipped = nil
		err := r.mapFile(file, size)
		problem := ""
		switch {
		case errors.Is(wantErr, reference.ErrNotUTF8) && err != nil && bytes.Contains([]byte(err.Error()), []byte("Input.Encoding")):
		case err != nil || wantErr != nil:
			problem = fmt.Sprintf("error %v, want %v", err, wantErr)
		case len(r.skipped) != wantSkipped:
			problem = fmt.Sprintf("skipped %v, want %d", r.skipped, wantSkipped)
		default:
			problem = difference(r.counts, want)
		}
		if problem != "" {
			tb.Fatalf("%v kernel, batches of %d, skip %v, %q, %d bytes %+.300q: %s",
				c.Kernel, size, c.SkipBad, c.Tokens.Settings(), len(file), file, problem)
		}
	}
}

// difference names some keys whose counts differ, or returns "".
func difference(got, want tally) (report string) {
	if maps.Equal(got, want) {
		return ""
	}
	both := maps.Clone(got)
	maps.Copy(both, want)
	for key := range both {
		if got[key] != want[key] && len(report) < 600 {
			report += fmt.Sprintf("\n%+.100q: got %d, want %d", key, got[key], want[key])
		}
	}
	return cmp.Or(report, "a key with a count of zero differs")
}

func fastest() kernel.Kernel {
	available := kernel.Available()
	return available[len(available)-1]
}

func configFor(o tokens.Options) Config { return Config{Tokens: o, Kernel: fastest()} }

func valid(o tokens.Options) bool { return o.Validate(input.Options{}) == nil }
