//go:build unix

package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestKilledAgainAndAgain(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		p := s.wordcount("-S", "64M", "--store", "counts", "--checkpoint", "20ms", "--format", "none", large().path).start()
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		s.check(p.Process.Kill())
		if p.status() > 0 {
			t.Fatalf("failed after a kill: %s", &p.stderr)
		}
	}
	s.wordcount("-S", "128M", "-j", "3", "--store", "counts", large().path).prints(large().byKey)
	s.wordcount("show", "counts").prints(large().byKey)
}

// Files come before streams, so a run that waits for its input has counted the file.
func TestInterruptKeepsWhatWasCounted(t *testing.T) {
	s := newSandbox(t)
	s.write("text", "kept kept")
	p := s.wordcount("--store", "counts", "text", "-")
	p.feed(pipeful)
	s.wordcount("--store", "counts", "text").fails(1, "counts.*another run")
	p.signal(syscall.SIGINT).fails(130, "interrupted")

	s.wordcount("show", "counts").fails(1, "not finished.*--partial")
	s.wordcount("show", "-o", "out", "counts").fails(1, "not finished")
	s.wordcount("compare", "counts", "counts").fails(1, "not finished")
	s.wantOnly("counts text")
	partial := s.wordcount("show", "--partial", "counts")
	partial.prints("kept\t2\n")
	if !strings.Contains(partial.stderr.String(), "not finished") {
		t.Errorf("--partial said %q", &partial.stderr)
	}

	again := s.wordcount("--store", "counts", "--stats=json", "text", "-").from(strings.NewReader("new"))
	again.prints("kept\t2\nnew\t1\n")
	if read := again.stats().Bytes; read != int64(len("new")) {
		t.Errorf("read %d bytes, want only the stream's", read)
	}
	s.wordcount("show", "counts").prints("kept\t2\nnew\t1\n")
}

func TestPartOfAFileIsNotPassedOffAsATotal(t *testing.T) {
	s := newSandbox(t)
	s.write("other", "other")
	p := s.wordcount("--store", "counts", "--checkpoint", "5ms", "-j", "1", "--split-size", "16", large().path).start()
	s.waitFor("some checkpoints", func() bool {
		seals, _ := filepath.Glob(s.path("counts/commit-*[5-9]"))
		return len(seals) > 0
	})
	p.signal(syscall.SIGINT).fails(130, "interrupted")
	s.wordcount("--store", "counts", "-o", "out", "other").fails(1, `"counts": .*not finished.*--partial`)
	s.wantOnly("counts other")
	s.wordcount("--store", "counts", "--partial", "--format", "none", "other").prints("")
	s.wordcount("--store", "counts", large().path).prints(large().byKey + "other\t1\n")
}

func TestInterruptedAgainAndAgain(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	for round := range 5 {
		p := s.wordcount("-S", "64M", "--store", "counts", "--format", "none", large().path).start()
		time.Sleep(time.Duration(40+20*round) * time.Millisecond)
		// The signal may also come before it is watched for, or after the end.
		if status := p.signal(syscall.SIGTERM).status(); status > 0 {
			p.fails(143, "terminated")
		}
	}
	s.wordcount("--store", "counts", large().path).prints(large().byKey)
	s.wantOnly("counts")
}

func TestTwoReadersAtOnce(t *testing.T) {
	s := newSandbox(t)
	s.write("text", large().text[:4_500_000])
	s.wordcount("--store", "counts", "--format", "none", "text").prints("")
	slow := s.wordcount("show", "counts")
	_, stdout := slow.stall()
	s.wordcount("show", "--key", "10000007", "counts").prints("10000007\t1\n")
	stdout.Close()
	slow.status()
}

func TestTouchChangesNothing(t *testing.T) {
	s := newSandbox(t)
	s.write("text", "a")
	s.wordcount("--store", "counts", "text").prints("a\t1\n")
	s.check(os.Chtimes(s.path("text"), time.Time{}, time.Now().Add(time.Hour)))
	s.wordcount("--store", "counts", "text").prints("a\t1\n")
}

func TestDamagedStoreIsAnError(t *testing.T) {
	s := newSandbox(t)
	s.write("text", large().text[:4_500_000])
	s.wordcount("--store", "counts", "--format", "none", "text").prints("")
	s.flipABit(s.path("counts"))
	s.wordcount("show", "-o", "out", "counts").fails(1, "counts")
	s.wantOnly("counts text")
}
