package mr

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/tokenize/reference"
	"example.com/wordcount/mr/tokens"
)

func gzipped(t *testing.T, text []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(text); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func checkStore(t *testing.T, store string, want []entry) {
	t.Helper()
	r, err := Job{}.Open(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	defer mustClose(t, r)
	if checkEntries(t, collect(t, r, Query{}), want); !r.Finished() {
		t.Error("the store is not finished")
	}
}

func addToStore(t *testing.T, j Job, want []entry) {
	t.Helper()
	r := mustRun(t, j, tinyDictionary)
	checkEntries(t, collect(t, r, Query{}), want)
	mustClose(t, r)
	checkStore(t, j.Store, want)
}

// An interrupt must lose nothing, and a failure only what came after the last checkpoint.
func TestStoppedJobResumesExactly(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, random *rand.Rand) (spills int64) {
		dir := t.TempDir()
		plain, packed := numbers(50000), bytes.Repeat(numbers(20000), 3)
		writeFile(t, filepath.Join(dir, "plain"), plain)
		writeFile(t, filepath.Join(dir, "packed"), gzipped(t, packed))
		const records = 110000
		var mapped atomic.Int64
		interrupts := random.IntN(2) == 0
		j := Job{Sources: input.Paths(dir), Store: filepath.Join(dir, "store"), Name: "words"}
		for attempt := 0; ; attempt++ {
			ctx, cancel := context.WithCancel(t.Context())
			stop := mapped.Load() + int64(attempt)*5000 + random.Int64N(30000)
			j.Threads, j.SplitSize = 1+random.IntN(4), pick(random, 1000, 4096, 30000)
			j.Checkpoint, j.Monitor = pick(random, 0, 5*time.Millisecond), new(Monitor)
			j.NewMapper = countWith(func(Record) error {
				if mapped.Add(1) > stop && !interrupts {
					return errors.New("stop")
				} else if mapped.Load() > stop {
					cancel()
				}
				return nil
			})
			r, err := j.runWithin(ctx, j.resources(), tinyDictionary)
			cancel()
			if spills += j.Monitor.Stats().Spills; err == nil {
				mustClose(t, r)
				break
			} else if !errors.Is(err, context.Canceled) && !strings.HasSuffix(err.Error(), "stop") {
				t.Fatal(err)
			}
		}
		if checkStore(t, j.Store, inKeyOrder(countFields(plain, packed))); interrupts && mapped.Load() != records {
			t.Errorf("mapped %d records, want %d", mapped.Load(), records)
		}
		return spills
	})
}

func TestCheckpointsKeepNgramsAndDocumentsWhole(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, random *rand.Rand) (spills int64) {
		text, dir, want := randomText(random, 400000, true), t.TempDir(), map[string]int64{}
		keys := tokens.Options{NgramMin: 2, NgramMax: 3, Record: tokens.File, DocFreq: random.IntN(3) == 0}
		for i, file := range [][]byte{text, gzipped(t, text)} {
			writeFile(t, filepath.Join(dir, fmt.Sprint(i)), file)
			if err := reference.Count(want, text, keys); err != nil {
				t.Fatal(err)
			}
		}
		j := Job{Sources: input.Paths(dir), Tokens: keys, Store: t.TempDir(), Threads: 2}
		for patience := time.Millisecond; ; patience += patience / 2 {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			j.SplitSize, j.Monitor = pick(random, 999, 5000), new(Monitor)
			r, err := j.runWithin(ctx, j.resources(), 2*tinyDictionary)
			cancel()
			if spills += j.Monitor.Stats().Spills; err == nil {
				mustClose(t, r)
				checkStore(t, j.Store, inKeyOrder(want))
				return spills
			} else if !errors.Is(err, context.DeadlineExceeded) {
				t.Fatal(err)
			}
		}
	})
}

func TestStreamIsAddedWholeAndOnce(t *testing.T) {
	watchLeaks(t)
	store, text := t.TempDir(), numbers(60000)
	job := func(streams ...io.Reader) Job {
		j := Job{Store: store, Threads: 2}
		for _, stream := range streams {
			j.Sources = append(j.Sources, input.Reader("stream", stream))
		}
		return j
	}
	addToStore(t, job(strings.NewReader("a")), []entry{{"a", 1}})
	broken := job(io.MultiReader(bytes.NewReader(text), iotest.ErrReader(io.ErrClosedPipe)))
	if _, err := broken.runWithin(t.Context(), broken.resources(), tinyDictionary); !errors.Is(err, io.ErrClosedPipe) {
		t.Fatalf("got %v", err)
	}
	checkStore(t, store, []entry{{"a", 1}})
	want := inKeyOrder(countFields(text, text, []byte("a b")))
	addToStore(t, job(bytes.NewReader(text), bytes.NewReader(text), strings.NewReader("b")), want)
	addToStore(t, job(bytes.NewReader(text)), want)
}

func TestHalfCountedFileLeavesTheStoreUnfinished(t *testing.T) {
	dir := t.TempDir()
	large := writeFile(t, filepath.Join(dir, "large"), numbers(200000))
	ctx, cancel := context.WithCancel(t.Context())
	j := Job{Sources: input.Paths(large), Store: t.TempDir(), Name: "words", SplitSize: 100, Threads: 1}
	j.NewMapper = countWith(func(Record) error { cancel(); time.Sleep(time.Microsecond); return nil })
	if _, err := j.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	j.Sources = input.Paths(writeFile(t, filepath.Join(dir, "small"), []byte("a")))
	r := mustRun(t, j, 0)
	if mustClose(t, r); r.Finished() {
		t.Error("a store with part of a file passed for a total")
	}
	if _, err := (Job{Store: t.TempDir()}).Open(t.Context(), j.Store); err == nil || !strings.Contains(err.Error(), "not finished") {
		t.Errorf("saving its sum gave %v", err)
	}
}

func TestStoresRefuseOtherJobs(t *testing.T) {
	largest := func(a, b int64) int64 { return max(a, b) }
	save := func(j Job) string {
		j.Store, j.Sources = t.TempDir(), []input.Source{input.Reader("text", strings.NewReader("a a B"))}
		mustClose(t, mustRun(t, j, 0))
		return j.Store
	}
	plain, lower, custom := save(Job{}), save(Job{Tokens: tokens.Options{Lower: true}}), save(Job{Reduce: largest, Name: "max"})
	sum := t.TempDir()
	r, err := Job{Store: sum}.Open(t.Context(), plain, save(Job{}))
	if err != nil {
		t.Fatal(err)
	}
	mustClose(t, r)
	checkStore(t, sum, []entry{{"B", 2}, {"a", 4}})

	failure := func(_ *Result, err error) error { return err }
	unused := t.TempDir()
	for want, err := range map[string]error{
		"nowhere":              failure(Job{Store: unused, Sources: input.Paths("nowhere")}.Run(t.Context())),
		"no counts yet":        failure(Job{Store: t.TempDir()}.Open(t.Context(), unused)),
		"without Tokens.Lower": failure(Job{Store: lower}.Run(t.Context())),
		`job name "min"`:       failure(Job{Store: custom, Reduce: largest, Name: "min"}.Run(t.Context())),
		"cannot grow":          failure(Job{Store: sum}.Run(t.Context())),
		"with Tokens.Lower":    failure(Job{}.Open(t.Context(), plain, lower)),
		"its own reducer":      failure(Job{}.Open(t.Context(), custom)),
		"another reducer":      failure(Job{Reduce: largest}.Open(t.Context(), plain)),
		"belongs to the job":   failure(Job{Reduce: largest, Name: "min"}.Open(t.Context(), custom)),
		"already holds":        failure(Job{Store: lower}.Open(t.Context(), plain)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
