package mr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/tokens"
)

// numbers is n distinct keys, one a line.
func numbers(n int) (text []byte) {
	for i := range n {
		text = fmt.Appendf(text, "%d\n", i)
	}
	return text
}

// countWith makes a mapper that counts fields after asking before about each record.
func countWith(before func(Record) error) func() Mapper {
	return func() Mapper {
		return func(record Record, out *Emitter) error {
			err := before(record)
			for word := range bytes.FieldsSeq(record.Text) {
				out.Emit(word, 1)
			}
			return err
		}
	}
}

// watchLeaks fails the test if it ends with more goroutines, files or file mappings.
func watchLeaks(t *testing.T) {
	held := func() [3]int {
		files, _ := os.ReadDir("/proc/self/fd")
		mappings, _ := os.ReadFile("/proc/self/maps")
		return [3]int{runtime.NumGoroutine(), len(files), bytes.Count(mappings, []byte(os.TempDir()+"/Test"))}
	}
	before := held()
	t.Cleanup(func() {
		for range 500 {
			if now := held(); now[0] <= before[0] && now[1] <= before[1] && now[2] <= before[2] {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
		t.Errorf("goroutines, files and mappings went from %v to %v", before, held())
	})
}

func TestZeroJobCountsNothing(t *testing.T) {
	checkEntries(t, collect(t, mustRun(t, Job{}, 0), Query{}), nil)
}

func TestMapperSeesEachRecordWithItsPlace(t *testing.T) {
	text := []byte("first\r\n\nthird line\rlast")
	path := writeFile(t, filepath.Join(t.TempDir(), "f"), text)
	for size := range len(text) {
		j := Job{Sources: input.Paths(path), SplitSize: size, NewMapper: func() Mapper {
			return func(record Record, out *Emitter) error {
				if record.Source != path {
					return errors.New(record.Source)
				}
				out.Emit(record.Text, record.Offset)
				return nil
			}
		}}
		checkEntries(t, collect(t, mustRun(t, j, 0), Query{}), []entry{{"", 7}, {"first", 0}, {"last", 19}, {"third line", 8}})
	}
}

func TestReducerCombinesAcrossSpills(t *testing.T) {
	j := textJob(t, numbers(120000))
	want := map[string]int64{}
	emit := func(text []byte, to func([]byte, int64)) {
		to(text[len(text)/4:], -int64(text[0]-'1'))
		if len(text) == 2 {
			to(bytes.Repeat(text[:1], 40000), int64(text[1]))
		}
	}
	for line := range bytes.FieldsSeq(numbers(120000)) {
		emit(line, func(key []byte, value int64) {
			if old, ok := want[string(key)]; !ok || value > old {
				want[string(key)] = value
			}
		})
	}
	j.Reduce = func(a, b int64) int64 { return max(a, b) }
	j.NewMapper = func() Mapper {
		return func(record Record, out *Emitter) error { emit(record.Text, out.Emit); return nil }
	}
	r := mustRun(t, j, tinyDictionary)
	if checkEntries(t, collect(t, r, Query{}), inKeyOrder(want)); r.Stats().Spills < 2 {
		t.Error("the job did not spill")
	}
}

func TestFailuresEndTheJobAndLeaveNothing(t *testing.T) {
	errMine := errors.New("mine")
	late := func(fail func() error) func(*Job, func()) {
		return func(j *Job, _ func()) {
			j.NewMapper = countWith(func(record Record) error {
				if record.Offset > 1000000 {
					return fail()
				}
				return nil
			})
		}
	}
	for want, spoil := range map[string]func(j *Job, cancel func()){
		"record at":       late(func() error { return errMine }),
		"panic: mine":     late(func() error { panic(errMine) }),
		"its goroutine":   late(func() error { runtime.Goexit(); return nil }),
		"canceled":        func(j *Job, cancel func()) { late(func() error { cancel(); return nil })(j, nil) },
		"panic: no sum":   func(j *Job, _ func()) { j.Reduce = func(_, _ int64) int64 { panic("no sum") } },
		"panic: no maker": func(j *Job, _ func()) { j.NewMapper = func() Mapper { panic("no maker") } },
		"past the limit":  func(j *Job, _ func()) { j.MaxKey, j.NewMapper = 5, countWith(func(Record) error { return nil }) },
		"nowhere":         func(j *Job, _ func()) { j.Sources = append(j.Sources, input.Path("nowhere")) },
	} {
		t.Run(want, func(t *testing.T) {
			watchLeaks(t)
			path := writeFile(t, filepath.Join(t.TempDir(), "f"), append(numbers(300000), strings.Repeat("a ", 1000)...))
			j := Job{Sources: input.Paths(path), Threads: 3, Memory: 1 << 30, SplitSize: 1 << 16, TempDir: t.TempDir()}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			spoil(&j, cancel)
			res := j.resources()
			if _, err := j.runWithin(ctx, res, tinyDictionary); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			if checkEmpty(t, j.TempDir); res.pool.Free() != j.Memory {
				t.Errorf("%d bytes are still charged", j.Memory-res.pool.Free())
			}
		})
	}
}

func TestCancellingDoesNotWaitForABlockedReader(t *testing.T) {
	watchLeaks(t)
	from, to := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = to.Write(numbers(1000))
		cancel()
	}()
	_, err := Job{Sources: []input.Source{input.Reader("pipe", from)}}.Run(ctx)
	if err := errors.Join(to.Close(), err); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestShrinkingFileIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot shrink")
	}
	for _, noMmap := range []bool{false, true} {
		path := writeFile(t, filepath.Join(t.TempDir(), "shrinks"), bytes.Repeat([]byte("some words\n"), 2<<20))
		truncate := sync.OnceValue(func() error { return os.Truncate(path, 5000) })
		j := Job{Sources: input.Paths(path), Input: input.Options{NoMmap: noMmap}, Threads: 2, NewMapper: countWith(func(Record) error { return truncate() })}
		if _, err := j.Run(t.Context()); err == nil || !strings.Contains(err.Error(), `shrinks":`) || !strings.Contains(err.Error(), "shrank") {
			t.Errorf("NoMmap %v: got %v", noMmap, err)
		}
	}
}

func TestJobsShareAPool(t *testing.T) {
	watchLeaks(t)
	text := numbers(500000)
	want := inKeyOrder(countFields(text))
	res := resources{pool: memory.NewPool(64 << 20), shared: true, threads: 2, maxKey: 1 << 20}
	var group sync.WaitGroup
	var spills atomic.Int64
	for i := range 4 {
		group.Go(func() {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				r, err := textJob(t, text).runWithin(t.Context(), res, 0)
				if err != nil {
					t.Fatal(err)
				}
				defer mustClose(t, r)
				checkEntries(t, collect(t, r, Query{}), want)
				spills.Add(r.Stats().Spills)
			})
		})
	}
	if group.Wait(); spills.Load() == 0 || res.pool.Free() != res.pool.Limit() {
		t.Errorf("%d spills, and %d bytes free", spills.Load(), res.pool.Free())
	}
}

func TestLongKeyTakesMemoryFromAFullDictionary(t *testing.T) {
	const limit = 4 << 20 // as under --memory 64M
	for _, before := range []int{0, 400000, 900000} {
		text := numbers(before)
		for _, letter := range "kKl" {
			text = append(append(text, bytes.Repeat([]byte{byte(letter)}, limit)...), ' ')
		}
		j := textJob(t, text)
		j.Memory, j.MaxKey, j.Tokens.Lower = 29<<20, limit, true
		checkEntries(t, collect(t, mustRun(t, j, 0), Query{}), inKeyOrder(countFields(bytes.ToLower(text))))
	}
}

func TestValidateRefusesMeaninglessJobs(t *testing.T) {
	mapper := countWith(nil)
	for want, j := range map[string]Job{
		"negative":     {Threads: -1},
		"at least 24":  {Memory: 1 << 20},
		"at most 16":   {MaxKey: 1 << 30},
		"its own keys": {NewMapper: mapper, Tokens: tokens.Options{Lower: true}},
		"needs a Name": {NewMapper: mapper, Store: "s"},
		"lzma":         {SpillCodec: "lzma"},
		"Job.TempDir":  {TempDir: "nowhere"},
	} {
		if _, err := j.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
