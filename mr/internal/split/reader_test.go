package split

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/memory"
)

func TestEverySplitSize(t *testing.T) {
	for i, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			rng := seeded(i)
			texts := f.texts(prose(rng, 600), "", prose(rng, 300), "one")
			data := f.pack(texts...)
			path := write(t, t.TempDir(), "f", data)
			for size := range 40 {
				j := f.configure(pick(rng, reads(path), pipes(data)))
				j.SplitSize, j.Workers, j.WholeFiles = size, 1+rng.IntN(4), f.field == "" && rng.IntN(4) == 0
				j.Carries = j.Carries && rng.IntN(3) > 0
				if rng.IntN(2) == 0 {
					j.maxLength, j.MaxUncut = 12, 16
				}
				j.check(t, texts...)
			}
		})
	}
}

// large is a text that is mapped. It has few words, so that counting them is quick.
var large = sync.OnceValue(func() string {
	rng := seeded(1)
	var b strings.Builder
	for b.Len() < largeFile+100_000 {
		b.WriteString(prose(rng, 50))
		b.WriteString(strings.Repeat(pick(rng, " ", "x"), rng.IntN(8000)) + " ")
	}
	return b.String() + strings.Repeat("y", 3<<19) + " end"
})

func TestBatchesTileALargeFile(t *testing.T) {
	text := "\ufeff" + large()
	path := write(t, t.TempDir(), "f", text)
	for _, j := range []job{{Config: Config{Map: true}}, {Config: Config{Map: true, SplitSize: 300_000}}, {}} {
		var mu sync.Mutex
		covered, firsts := 0, 0
		j.Sources, j.Carries = input.Paths(path), j.SplitSize > 0
		j.onBatch = func(b *Batch) {
			mu.Lock()
			defer mu.Unlock()
			if covered += len(b.Text); b.First {
				firsts++
			}
			if !strings.HasPrefix(text[b.Offset:], string(b.Text)) || b.Source != path {
				t.Errorf("the batch of %q at %d is not what the file has there", b.Source, b.Offset)
			}
		}
		if j.check(t, large()); covered != len(large()) || firsts != 1 {
			t.Errorf("batches cover %d of %d bytes, and %d are first", covered, len(large()), firsts)
		}
	}
}

func TestStretchesWithoutACut(t *testing.T) {
	text := "a b " + strings.Repeat("x", 5<<20) + " c"
	path := write(t, t.TempDir(), "f", text)
	for name, newJob := range map[string]func() job{"file": func() job { return reads(path) }, "pipe": func() job { return pipes([]byte(text)) }} {
		t.Run(name, func(t *testing.T) {
			newJob().refuses(t, "byte 4", errLongWord.Error())
			dropped, held, refused := newJob(), newJob(), newJob()
			dropped.maxLength = 10
			dropped.check(t, text)
			held.MaxUncut, held.limit = 0, 8<<20
			held.check(t, text)
			refused.MaxUncut, refused.limit, refused.Options.SkipBad = 0, 4<<20, true
			refused.refuses(t, "byte 4", "needs 6 MiB", "Job.Memory")
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestRecordWithoutAnEndNeedsMoreThanWasSeen(t *testing.T) {
	j := reads()
	j.Sources, j.Options.Field, j.limit = []input.Source{input.Reader("pipe", endless{})}, "text", 4<<20
	j.refuses(t, "byte 0", "needs more than 1024 MiB", "Job.Memory")
}

func TestLongLinesGoToOneWorker(t *testing.T) {
	long := strings.Repeat("some words ", 300_000) // more than the budget holds
	short := strings.Repeat("a short line\n", 50_000)
	text := long + "\r\n" + short + long + "\n" + long
	path := write(t, t.TempDir(), "f", text)
	for _, piped := range []bool{false, true} {
		for _, size := range []int{1000, 0} {
			source := input.Path(path)
			if piped {
				source = input.Reader("pipe", strings.NewReader(text))
			}
			budget := memory.NewBudget(1<<20, 3)
			r, err := Open(t.Context(), Config{
				Sources: []input.Source{source}, Cutter: wordCutter{}, MaxUncut: 100, PinLines: true, SplitSize: size, Budget: budget,
			})
			must(t, err)
			var group sync.WaitGroup
			for range 3 {
				group.Go(func() { followLines(t, r.NewWorker(budget.NewAccount(context.Background())), text) })
			}
			group.Wait()
			if got := r.Progress().Bytes; got != int64(len(text)) {
				t.Errorf("read %d bytes of %d", got, len(text))
			}
			must(t, r.Close())
		}
	}
}

// followLines checks that w gets the whole of each line of text that it gets a part of.
func followLines(t *testing.T, w *Worker, text string) {
	defer w.Close()
	inside, next := false, int64(0)
	b, err := w.Next(t.Context())
	for ; err == nil; b, err = w.Next(t.Context()) {
		if inside && b.Offset != next || !inside && b.Offset > 0 && text[b.Offset-1] != '\n' {
			t.Errorf("got a batch at %d after one that ended at %d", b.Offset, next)
		}
		inside, next = !b.Last && !endsLine(b.Text), b.Offset+int64(len(b.Text))
	}
	if err != io.EOF || inside {
		t.Errorf("ended with %v at %d", err, next)
	}
}

func TestWholeFilesGoToOneWorker(t *testing.T) {
	rng, dir := seeded(1), t.TempDir()
	text := prose(rng, 9000)
	write(t, dir, "plain", text)
	write(t, dir, "tar", tarred(members([]string{text, text})...))
	write(t, dir, "cut.gz", gzipped([]byte(text))[:900])
	budget := memory.NewBudget(1<<30, 3)
	r, err := Open(t.Context(), Config{
		Sources: input.Paths(dir), Options: input.Options{SkipBad: true}, Cutter: wordCutter{}, WholeFiles: true, SplitSize: 50, Budget: budget,
	})
	must(t, err)
	defer r.Close()
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			w := r.NewWorker(budget.NewAccount(context.Background()))
			defer w.Close()
			open, next := "", int64(0)
			b, err := w.Next(t.Context())
			for ; err == nil; b, err = w.Next(t.Context()) {
				if b.First != (open == "") || !b.First && (b.Source != open || len(b.Text) > 0 && b.Offset != next) {
					t.Errorf("got %q at %d, in %q at %d", b.Source, b.Offset, open, next)
				}
				if open, next = b.Source, b.Offset+int64(len(b.Text)); b.Last {
					open = ""
				}
			}
			if err != io.EOF || open != "" {
				t.Errorf("ended with %v inside %q", err, open)
			}
		})
	}
	group.Wait()
	if p := r.Progress(); p.Files != 4 {
		t.Errorf("read %d files, want 4", p.Files)
	}
}

func TestDecodersTakeTurns(t *testing.T) {
	// A raw block in a frame that claims a window of 8 MiB; the budget has room for one.
	frame := []byte("\x28\xb5\x2f\xfd\x00\x68\x31\x00\x00a b a\n")
	dir := t.TempDir()
	texts := make([]string, 12)
	for i := range texts {
		texts[i] = "a b a"
		write(t, dir, fmt.Sprint(i), pick(seeded(i), frame, zipped(member{"m", frame}), gzipped(tarred(member{"z", zipped(member{"m", frame})}))))
	}
	j := reads(dir)
	j.Workers, j.SplitSize, j.limit = 8, 1, 20<<20
	j.check(t, texts...)
	j.limit, j.Options.SkipBad = 6<<20, true
	j.refuses(t, "zstd", "Job.Memory")
}

func TestNestedDecodersTakeTurns(t *testing.T) {
	// A window of 8 MiB, and raw blocks that outlast the look at their start.
	text := strings.Repeat("a b ", 16<<10)
	frame := []byte("\x28\xb5\x2f\xfd\x00\x68\x00\x00\x08" + text + "\x01\x00\x08" + text)
	dir := t.TempDir()
	for i := range 4 {
		write(t, dir, fmt.Sprint(i), gzipped(tarred(member{"1", frame}, member{"2", frame})))
	}
	j := reads(dir)
	j.Workers, j.SplitSize, j.limit = 8, 100, 14<<20
	j.check(t, slices.Repeat([]string{text + text}, 8)...)
	j.limit = 9 << 20
	j.refuses(t, "zstd", "Job.Memory")
}

func TestZipIndexesTakeTurns(t *testing.T) {
	list := make([]member, 500)
	for i := range list {
		list[i].name = fmt.Sprintf("%0400d", i)
	}
	list[7].data = []byte("a")
	dir, data := t.TempDir(), zipped(list...)
	for i := range 6 {
		write(t, dir, fmt.Sprint(i), data)
	}
	j := reads(dir)
	j.Workers, j.limit, j.Options.Members = 6, 2<<20, []string{"*07"} // room for one index
	j.check(t, "a", "a", "a", "a", "a", "a")
	j.limit = 1 << 20
	j.refuses(t, "index", "Job.Memory")
}

func TestReadersThatMisbehave(t *testing.T) {
	from := func(r io.Reader) job {
		j := reads()
		j.Sources = []input.Source{input.Reader("odd", r), input.Reader("again", r)}
		return j
	}
	text := prose(seeded(1), 300_000)
	from(iotest.DataErrReader(iotest.HalfReader(strings.NewReader(text)))).check(t, text)
	for _, cause := range []error{errors.New("unplugged"), io.ErrUnexpectedEOF} {
		broken := func() job { return from(io.MultiReader(strings.NewReader("a b hal"), iotest.ErrReader(cause))) }
		broken().refuses(t, `"odd"`, "byte 7", "--skip-bad")
		j := broken()
		j.Options.SkipBad = true
		j.check(t, "a b")
	}
}

func TestCancelDoesNotWaitForARead(t *testing.T) {
	in, out := io.Pipe()
	defer out.Close()
	j := reads()
	j.Sources = []input.Source{input.Reader("stuck", in)}
	j.Options.SkipBad = true
	ctx, cancel := context.WithCancel(t.Context())
	s, err := j.start(ctx, t)
	must(t, err)
	put(out, gzipped(bytes.Repeat([]byte("a "), 1000))[:20])
	cancel()
	if s.close(t); !errors.Is(s.err, context.Canceled) || len(s.skipped) > 0 {
		t.Errorf("got %v and skipped %q, want a cancellation", s.err, s.skipped)
	}
}

func TestRedirectedFile(t *testing.T) {
	f, err := os.Open(write(t, t.TempDir(), "f", "head a b"))
	must(t, err)
	defer f.Close()
	j := reads()
	j.Sources = []input.Source{input.Reader("standard input", f)}
	j.check(t, "head a b")
	j.check(t, "")
	_, err = f.Seek(5, io.SeekStart)
	must(t, err)
	j.check(t, "a b")
}

func TestProgress(t *testing.T) {
	dir, text := t.TempDir(), prose(seeded(1), 20_000)
	packed := gzipped(tarred(members([]string{text, text})...))
	write(t, dir, "d/plain", text)
	write(t, dir, "d/packed", packed)
	j := reads()
	j.Options.FilesFrom = write(t, dir, "list", dir+"/d\n")
	s, err := j.start(t.Context(), t)
	must(t, err)
	<-s.done
	s.measure()
	raw := int64(len(text) + len(packed))
	if got, want := s.Progress(), (Progress{Files: 3, Bytes: 3 * int64(len(text)), Read: raw, Total: raw}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	s.close(t)
}
