package split

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/memory"
)

// The tests count words and pairs of neighbouring words, across lines, so that
// a wrong cut, a wrong carry, a gap and an overlap each change the answer.

const spaces = " \r\n"

var errLongWord = errors.New("a word is too long")

// wordCutter cuts after white space, and drops words longer than maxLength if that is set.
type wordCutter struct{ maxLength int }

func (c wordCutter) Cut(text []byte) int {
	return bytes.LastIndexAny(bytes.TrimSuffix(text, []byte{'\r'}), spaces) + 1
}

func (c wordCutter) Carry(prev, text []byte) ([]byte, error) {
	if words := c.words(text); len(words) > 0 {
		return []byte(words[len(words)-1] + " "), nil
	}
	return prev, nil
}

func (c wordCutter) Overlong([]byte) error {
	if c.maxLength == 0 {
		return errLongWord
	}
	return nil
}

func (c wordCutter) Resume(text []byte) (int, error) { return bytes.IndexAny(text, spaces), nil }

func (c wordCutter) words(text []byte) []string {
	return slices.DeleteFunc(strings.Fields(string(text)), func(w string) bool { return c.maxLength > 0 && len(w) > c.maxLength })
}

type counts map[string]int

func (c counts) add(cutter wordCutter, pairs bool, carry, text []byte) {
	prev := string(carry)
	for _, word := range cutter.words(text) {
		c[word]++
		if pairs && prev != "" {
			c[prev+word]++
		}
		prev = word + " "
	}
}

func (c counts) merge(other counts) {
	for key, n := range other {
		c[key] += n
	}
}

// A job is a Config, with defaults, and what its workers have found.
type job struct {
	Config
	maxLength int
	limit     int64
	onBatch   func(*Batch)
}

type tally struct {
	mu      sync.Mutex
	counts  counts
	skipped []string
}

// expect is the answer for files that hold these texts.
func (j job) expect(texts ...string) counts {
	c := counts{}
	for _, text := range texts {
		c.add(wordCutter{j.maxLength}, j.Carries, nil, []byte(text))
	}
	return c
}

// A session is a job under way.
type session struct {
	*Reader
	tally
	done chan struct{}
	err  error
}

func (j job) start(ctx context.Context, t testing.TB) (*session, error) {
	s := &session{tally: tally{counts: counts{}}, done: make(chan struct{})}
	cutter := wordCutter{j.maxLength}
	j.Cutter, j.Workers = cutter, cmp.Or(j.Workers, 3)
	j.Budget = memory.NewBudget(cmp.Or(j.limit, 1<<30), j.Workers)
	j.Skip = func(err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.skipped = append(s.skipped, err.Error())
	}
	var err error
	if s.Reader, err = Open(ctx, j.Config); err != nil {
		return nil, err
	}
	var group sync.WaitGroup
	for range j.Workers {
		group.Go(func() {
			w := s.NewWorker(j.Budget.NewAccount(context.Background()))
			defer w.Close()
			for {
				b, err := w.Next(ctx)
				if err == nil && j.onBatch != nil {
					j.onBatch(b)
				}
				s.mu.Lock()
				if err == nil {
					checkRecords(t, b)
					s.counts.add(cutter, j.Carries, b.Carry, b.Text)
				} else if err != io.EOF {
					s.err = err
				}
				s.mu.Unlock()
				if err != nil {
					return
				}
			}
		})
	}
	go func() {
		group.Wait()
		close(s.done)
	}()
	return s, nil
}

func checkRecords(t testing.TB, b *Batch) {
	if len(b.Ends) != len(b.Offsets) || len(b.Ends) > 0 && int(b.Ends[len(b.Ends)-1]) != len(b.Text)-1 {
		t.Errorf("%d bytes have ends %v and offsets %v", len(b.Text), b.Ends, b.Offsets)
	}
}

// close also checks that all memory has been given back.
func (s *session) close(t testing.TB) {
	t.Helper()
	<-s.done
	if err := s.Close(); err != nil {
		t.Error(err)
	}
	budget := s.config.Budget
	if err := budget.Force(budget.Pool().Limit(), "all"); err != nil {
		t.Errorf("memory is still charged: %v", err)
	}
}

func (j job) run(t testing.TB) (*tally, error) {
	t.Helper()
	s, err := j.start(t.Context(), t)
	if err != nil {
		return &tally{}, err
	}
	s.close(t)
	return &s.tally, s.err
}

// check runs j, which must give the counts of texts.
func (j job) check(t testing.TB, texts ...string) *tally {
	t.Helper()
	got, err := j.run(t)
	if err != nil {
		t.Fatalf("split size %d: %v", j.SplitSize, err)
	}
	same(t, got.counts, j.expect(texts...))
	return got
}

// refuses runs j, which must fail with an error that holds each of the words.
func (j job) refuses(t testing.TB, words ...string) {
	t.Helper()
	_, err := j.run(t)
	wantError(t, err, words...)
}

func wantError(t testing.TB, err error, words ...string) {
	t.Helper()
	if err == nil || errors.Is(err, io.EOF) {
		t.Fatalf("got %v, want an error with %q", err, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("%q lacks %q", err, word)
		}
	}
}

func same(t testing.TB, got, want counts) {
	t.Helper()
	if maps.Equal(got, want) {
		return
	}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if got[key] != want[key] {
			t.Fatalf("%.40q is counted %d times, want %d (%d keys, want %d)", key, got[key], want[key], len(got), len(want))
		}
	}
}

func reads(paths ...string) job {
	return job{Config: Config{Sources: input.Paths(paths...), Carries: true, MaxUncut: 1 << 20}}
}

func pipes(data []byte) job {
	j := reads()
	j.Sources = []input.Source{input.Reader("pipe", bytes.NewReader(data))}
	return j
}

func write[T string | []byte](t testing.TB, dir, name string, data T) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(data), 0o666))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// prose returns about size bytes of words, a few of them long, with every kind of line end.
func prose(rng *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		if b.Len() > 0 {
			b.WriteString(pick(rng, " ", " ", " ", "  ", "\n", "\r\n", "\r", "\n\n"))
		}
		for range pick(rng, 1, 1, 1, 2, 2, 3, 3, 4, 5, 40) {
			b.WriteString(pick(rng, "a", "b", "c", "é", "词", "😀"))
		}
	}
	return b.String()
}
