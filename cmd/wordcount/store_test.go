//go:build unix

package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// lastCommit is the number of the last checkpoint in a store.
func (s *sandbox) lastCommit(store string) (last int) {
	names, _ := filepath.Glob(s.path(store + "/commit-*"))
	for _, name := range names {
		n, _ := strconv.Atoi(strings.TrimPrefix(filepath.Base(name), "commit-"))
		last = max(last, n)
	}
	return last
}

// stopAgainAndAgain signals counts of the large file soon after a checkpoint, and checks that each left a part of it in the store.
func (s *sandbox) stopAgainAndAgain(rounds int, signal syscall.Signal) {
	random := rand.New(rand.NewPCG(1, 2))
	var kept int64
	for checkpoints := 2; rounds > 0; {
		before := s.lastCommit("counts")
		p := s.wordcount("-S", "64M", "-j", "2", "--split-size", "64", "--store", "counts", "--checkpoint", "2ms", "--format", "none", large().path).start()
		s.waitFor("some checkpoints", func() bool { return s.lastCommit("counts") > before+checkpoints })
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		if p.signal(signal); signal == syscall.SIGTERM {
			p.fails(143, "terminated")
		} else if p.status() != -1 {
			s.Fatalf("it ended before the kill: %s", &p.stderr)
		}
		show := s.wordcount("show", "--partial", "--format", "none", "--stats=json", "counts")
		show.prints("")
		switch now := show.stats().Tokens.Int64(); {
		case now < kept || now == kept && checkpoints > 100 || !strings.Contains(show.stderr.String(), "not finished"):
			s.Fatalf("the store went from %d to %d tokens, and said %q", kept, now, &show.stderr)
		case now == kept: // on a busy machine the first checkpoints may come before the first split
			checkpoints *= 2
		default:
			kept, checkpoints, rounds = now, 2, rounds-1
		}
	}
	s.wordcount("-S", "128M", "-j", "3", "--store", "counts", large().path).prints(large().byKey)
	s.wordcount("show", "counts").prints(large().byKey)
}

func TestKilledAgainAndAgain(t *testing.T) {
	t.Parallel()
	newSandbox(t).stopAgainAndAgain(8, syscall.SIGKILL)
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
	s.waitFor("some checkpoints", func() bool { return s.lastCommit("counts") >= 20 })
	p.signal(syscall.SIGINT).fails(130, "interrupted")
	s.wordcount("--store", "counts", "-o", "out", "other").fails(1, `"counts": .*not finished.*--partial`)
	s.wantOnly("counts other")
	s.wordcount("--store", "counts", "--partial", "--format", "none", "other").prints("")
	s.wordcount("--store", "counts", large().path).prints(large().byKey + "other\t1\n")
}

func TestInterruptedAgainAndAgain(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.stopAgainAndAgain(4, syscall.SIGTERM)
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
