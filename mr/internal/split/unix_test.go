//go:build unix

package split

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"example.com/wordcount/mr/input"
)

func TestFewDescriptors(t *testing.T) {
	dir := t.TempDir()
	for i := range 1500 { // more than one step of a listing
		write(t, dir, fmt.Sprint(i), "a b")
	}
	for i, deep := 0, "deep"; i < 60; i, deep = i+1, deep+"/d" {
		write(t, dir, deep+"/f", "a b")
	}
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	few := limit
	few.Cur = 24
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &few))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	j := reads(dir)
	j.Workers, j.SplitSize = 64, 1
	j.check(t, slices.Repeat([]string{"a b"}, 1560)...)
}

func fifo(t *testing.T, dir string) string {
	path := filepath.Join(dir, "fifo")
	must(t, syscall.Mkfifo(path, 0o600))
	return path
}

func TestNamedPipe(t *testing.T) {
	dir, text := t.TempDir(), prose(seeded(1), 400_000)
	path := fifo(t, dir)
	reads(dir).check(t) // a walk passes it
	var writer sync.WaitGroup
	writer.Go(func() { sure(os.WriteFile(path, []byte(text), 0)) })
	reads(path, path).check(t, text)
	writer.Wait()

	files, streams := Partition(input.Paths(dir, path, "missing"))
	if len(files) != 2 || len(streams) != 1 || streams[0].Path != path {
		t.Errorf("got files %v and streams %v", files, streams)
	}
}

func TestCancelDoesNotWaitForAWriter(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	j := reads(fifo(t, dir), write(t, dir, "f", "a"))
	j.onBatch = func(*Batch) { cancel() }
	s, err := j.start(ctx, t)
	must(t, err)
	if s.close(t); !errors.Is(s.err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", s.err)
	}
}

func TestMappedFileThatLosesItsLastBytes(t *testing.T) {
	text := large()[:largeFile+100]
	path := write(t, t.TempDir(), "f", text)
	j := reads(path)
	j.Map = true
	shrink := sync.OnceFunc(func() { sure(os.Truncate(path, int64(len(text)-5))) })
	j.onBatch = func(*Batch) { shrink() }
	j.refuses(t, "shrank")
}

func TestFileWithAWrongSize(t *testing.T) {
	const path = "/proc/version"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Skip(err)
	}
	reads(path).check(t, string(text))
}
