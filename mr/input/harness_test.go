package input_test

// These tests drive the whole input side through jobs. They count words and pairs
// of neighbouring words, across lines, so that a wrong cut, a wrong carry, a gap
// and an overlap each change the answer.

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
	"testing"
	"unicode/utf8"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/tokens"
)

type counts map[string]int64

func (c counts) add(other counts) {
	for key, n := range other {
		c[key] += n
	}
}

type job struct{ mr.Job }

func reads(paths ...string) job {
	return job{mr.Job{Sources: input.Paths(paths...), Tokens: tokens.Options{NgramMin: 1, NgramMax: 2, Record: tokens.File}}}
}

func pipes(data []byte) job {
	j := reads()
	j.Sources = []input.Source{input.Reader("pipe", bytes.NewReader(data))}
	return j
}

// calling makes j count words with a mapper, which calls visit for each line.
func (j job) calling(visit func()) job {
	j.Tokens, j.Name = tokens.Options{}, "words"
	j.NewMapper = func() mr.Mapper {
		return func(record mr.Record, out *mr.Emitter) error {
			visit()
			for word := range bytes.FieldsSeq(record.Text) {
				out.Emit(word, 1)
			}
			return nil
		}
	}
	return j
}

// expect is the answer for files that hold these texts.
func (j job) expect(texts ...string) counts {
	all, o := counts{}, j.Tokens
	for _, text := range texts {
		c, prev := counts{}, ""
		for word := range strings.FieldsSeq(text) {
			if o.MaxLength > 0 && utf8.RuneCountInString(word) > o.MaxLength {
				continue
			}
			if c[word]++; o.NgramMax > 1 && prev != "" {
				c[prev+" "+word]++
			}
			prev = word
		}
		for key, n := range c {
			if all[key] += n; o.DocFreq {
				all[key] -= n - 1
			}
		}
	}
	return all
}

// An outcome is what a job has found and said.
type outcome struct {
	counts         counts
	skipped, notes []string
	stats          mr.Stats
	finished       bool
}

func (j job) runIn(ctx context.Context) (got outcome, err error) {
	// An emulator keeps a table of all the address space that each of these thousands of jobs has reserved.
	j.Threads, j.Memory = cmp.Or(j.Threads, 3), cmp.Or(j.Memory, 512<<20)
	j.OnSkip = func(err error) { got.skipped = append(got.skipped, err.Error()) }
	j.OnNote = func(note string) { got.notes = append(got.notes, note) }
	result, err := j.Run(ctx)
	if err != nil {
		return got, err
	}
	got.stats, got.finished = result.Stats(), result.Finished()
	got.counts, err = drain(ctx, result)
	return got, err
}

func drain(ctx context.Context, result *mr.Result) (counts, error) {
	c := counts{}
	for pair, err := range result.All(ctx, mr.Query{}) {
		if err != nil {
			return nil, errors.Join(err, result.Close())
		}
		c[string(pair.Key)] = pair.Value
	}
	return c, result.Close()
}

// check runs j, which must give the counts of texts.
func (j job) check(t testing.TB, texts ...string) outcome {
	t.Helper()
	got, err := j.runIn(t.Context())
	if err != nil {
		t.Fatalf("split size %d: %v", j.SplitSize, err)
	}
	if same(t, got.counts, j.expect(texts...)); !got.finished {
		t.Fatal("the store is not finished")
	}
	return got
}

// refuses runs j, which must fail with an error that holds each of the words.
func (j job) refuses(t testing.TB, words ...string) {
	t.Helper()
	_, err := j.runIn(t.Context())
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

func write[T string | []byte](t testing.TB, dir, name string, data T) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(data), 0o666))
	return path
}

func appendTo(t testing.TB, path, text string) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = f.WriteString(text)
	must(t, errors.Join(err, f.Close()))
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
