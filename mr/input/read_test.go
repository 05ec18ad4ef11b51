package input_test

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

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/tokens"
)

func TestEverySplitSize(t *testing.T) {
	for i, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			rng := seeded(i)
			texts := f.texts(prose(rng, 600), "", prose(rng, 300), "one")
			data := f.pack(texts...)
			path := write(t, t.TempDir(), "f", data)
			for size := range 24 {
				j := pick(rng, reads(path), pipes(data))
				j.SplitSize, j.Threads, j.Tokens.DocFreq = size, 1+rng.IntN(4), rng.IntN(4) == 0
				j.Tokens.NgramMax, j.Tokens.MaxLength = pick(rng, 1, 2, 2), pick(rng, 0, 12)
				f.configure(j).check(t, texts...)
			}
		})
	}
}

// large is a text that is mapped. It has few words, so that counting them is quick.
var large = sync.OnceValue(func() string {
	rng := seeded(1)
	var b strings.Builder
	for b.Len() < source.LargeFile+100_000 {
		b.WriteString(prose(rng, 50))
		b.WriteString(strings.Repeat(pick(rng, " ", "x"), rng.IntN(8000)) + " ")
	}
	return b.String() + strings.Repeat("y", 3<<19) + " end"
})

func TestLargeFile(t *testing.T) {
	j := reads(write(t, t.TempDir(), "f", "\ufeff"+large()))
	j.Memory = 1 << 30
	for _, j.SplitSize = range []int{0, 300_000} {
		for _, j.Input.NoMmap = range []bool{false, true} {
			if j.Tokens.NgramMax = 1 + j.SplitSize%7%2; j.check(t, large()).stats.Bytes != int64(len(large())) {
				t.Error("the batches do not cover the file once")
			}
		}
	}
}

func TestStretchesWithoutACut(t *testing.T) {
	text := "a b " + strings.Repeat("x", 20<<20) + " c"
	path := write(t, t.TempDir(), "f", text)
	for name, newJob := range map[string]func() job{"file": func() job { return reads(path) }, "pipe": func() job { return pipes([]byte(text)) }} {
		t.Run(name, func(t *testing.T) {
			newJob().refuses(t, "byte 4", "key limit")
			dropped, held, refused := newJob(), newJob(), newJob()
			dropped.Tokens.MaxLength, dropped.MaxKey = 10, 100
			dropped.check(t, text)
			held.Tokens = tokens.Options{Column: 2}
			held.check(t, "b")
			refused.Tokens, refused.Memory, refused.Input.SkipBad = held.Tokens, mr.MinMemory, true
			refused.refuses(t, "byte 0", "needs 21 MiB", "Job.Memory")
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{'x'}, min(len(p), 64<<10))), nil
}

func TestRecordWithoutAnEndNeedsMoreThanWasSeen(t *testing.T) {
	j := reads().calling(func() {})
	j.Sources, j.Memory = []input.Source{input.Reader("pipe", endless{})}, mr.MinMemory
	j.refuses(t, "byte 0", "needs more than 512 MiB", "Job.Memory")
}

// A line that is too long for one buffer is still one record.
func TestLongLinesGoToOneWorker(t *testing.T) {
	lines := []string{"a b", strings.Repeat("a b c ", 400_000), "c", strings.Repeat("d a ", 300_000)}
	text := strings.Join(lines, "\n")
	for _, j := range []job{reads(write(t, t.TempDir(), "f", text)), pipes([]byte(text))} {
		j.Tokens = tokens.Options{NgramMin: 1, NgramMax: 2, DocFreq: true}
		j.check(t, lines...)
	}
}

func TestDecodersTakeTurns(t *testing.T) {
	// A raw block in a frame that claims a window of 32 MiB; the budget has room for one.
	frame := []byte("\x28\xb5\x2f\xfd\x00\x78\x31\x00\x00a b a\n")
	dir := t.TempDir()
	for i := range 12 {
		write(t, dir, fmt.Sprint(i), pick(seeded(i), frame, zipped(member{"m", frame}), gzipped(tarred(member{"z", zipped(member{"m", frame})}))))
	}
	j := reads(dir)
	j.Threads, j.SplitSize, j.Memory = 8, 1, 100<<20
	j.check(t, slices.Repeat([]string{"a b a"}, 12)...)
	j.Memory, j.Input.SkipBad = 30<<20, true
	j.refuses(t, "zstd", "Job.Memory")
}

func TestNestedDecodersTakeTurns(t *testing.T) {
	// A window of 32 MiB, and raw blocks that outlast the look at their start.
	text := strings.Repeat("a b ", 16<<10)
	frame := []byte("\x28\xb5\x2f\xfd\x00\x78\x00\x00\x08" + text + "\x01\x00\x08" + text)
	dir := t.TempDir()
	for i := range 4 {
		write(t, dir, fmt.Sprint(i), gzipped(tarred(member{"1", frame}, member{"2", frame})))
	}
	j := reads(dir)
	j.Threads, j.SplitSize, j.Memory = 8, 1000, 100<<20
	j.check(t, slices.Repeat([]string{text + text}, 8)...)
	j.Memory = 40 << 20
	j.refuses(t, "zstd", "Job.Memory")
}

func TestZipIndexesTakeTurns(t *testing.T) {
	list := make([]member, 100)
	for i := range list {
		list[i].name = fmt.Sprintf("%050000d", i)
	}
	list[7].data = []byte("a")
	dir, data := t.TempDir(), zipped(list...)
	for i := range 3 {
		write(t, dir, fmt.Sprint(i), data)
	}
	j := reads(dir)
	j.Threads, j.Memory = 6, 80<<20 // room for one index
	j.check(t, "a", "a", "a")
	j.Memory = 30 << 20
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
		broken().refuses(t, `"odd"`, "byte 7", "Input.SkipBad")
		j := broken()
		j.Input.SkipBad = true
		j.check(t, "a b")
	}
}

func TestCancelDoesNotWaitForARead(t *testing.T) {
	in, out := io.Pipe()
	defer out.Close()
	j := reads()
	j.Sources, j.Input.SkipBad = []input.Source{input.Reader("stuck", in)}, true
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		put(out, gzipped(bytes.Repeat([]byte("a "), 1000))[:20])
		cancel()
	}()
	if got, err := j.runIn(ctx); !errors.Is(err, context.Canceled) || len(got.skipped) > 0 {
		t.Errorf("got %v and skipped %q, want a cancellation", err, got.skipped)
	}
}

// One writer stops at the first of its pipes that is full.
func TestStreamsThatShareAWriter(t *testing.T) {
	text := strings.Repeat(prose(seeded(1), 1000)+"\n", 1000)
	for _, store := range []string{"", t.TempDir()} {
		j := reads()
		j.Threads, j.Store = 1, store
		var pipes []*io.PipeWriter
		for range 3 {
			r, w := io.Pipe()
			j.Sources, pipes = append(j.Sources, input.Reader("pipe", r)), append(pipes, w)
		}
		go func() {
			for chunk := range slices.Chunk([]byte(text), 10_000) {
				put(io.MultiWriter(pipes[0], pipes[1], pipes[2]), chunk)
			}
			for _, w := range pipes {
				sure(w.Close())
			}
		}()
		j.check(t, text, text, text)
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
	dir, text := t.TempDir(), prose(seeded(1), 200_000)
	packed := gzipped(tarred(members([]string{text, text})...))
	got := reads(write(t, dir, "plain", text), write(t, dir, "packed", packed)).check(t, text, text, text).stats
	if raw := int64(len(text) + len(packed)); got.Files != 3 || got.Bytes != 3*int64(len(text)) || got.Read != raw || got.Total != raw {
		t.Errorf("got %+v, want %d bytes read", got, raw)
	}
}
