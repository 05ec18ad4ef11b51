//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func (s *sandbox) pipe() (r, w *os.File) {
	r, w, err := os.Pipe()
	s.check(err)
	s.Cleanup(func() {
		r.Close()
		w.Close()
	})
	return r, w
}

// feed starts p and returns once it has read most of text. Its input stays open.
func (p *process) feed(text string) (stdin *os.File) {
	r, w := p.box.pipe()
	p.from(r).start()
	r.Close()
	_, err := w.WriteString(text)
	p.box.check(err)
	return w
}

// stall starts p and returns once it has written a line. Nothing reads the rest.
func (p *process) stall() (first string, stdout *os.File) {
	r, w := p.box.pipe()
	p.Stdout = w
	p.start()
	w.Close()
	first, err := bufio.NewReader(r).ReadString('\n')
	p.box.check(err)
	return first, r
}

func (p *process) signal(sig syscall.Signal) *process {
	p.box.check(p.Process.Signal(sig))
	return p
}

func (s *sandbox) waitForSpill() {
	s.waitFor("a spill", func() bool { return s.list(s.tmp) != "" })
}

// pipeful is more text than a pipe holds, so writing it waits for the reader.
var pipeful = strings.Repeat("word\n", 1<<20)

func TestSignalWhileInputIsSilent(t *testing.T) {
	for sig, message := range map[syscall.Signal]string{
		syscall.SIGINT: "interrupted", syscall.SIGTERM: "terminated", syscall.SIGHUP: "hung up",
	} {
		if sig == syscall.SIGHUP && signal.Ignored(sig) {
			continue // the tests run under nohup
		}
		s := newSandbox(t)
		s.write("out", "old")
		p := s.wordcount("-o", "out", "--report", "page")
		p.feed(pipeful)
		p.signal(sig).fails(128+int(sig), message)
		s.wantOnly("out")
		if got := s.read("out"); got != "old" {
			t.Errorf("the old output became %q", got)
		}
	}
}

func TestNohupIsRespected(t *testing.T) {
	p := newSandbox(t).command("sh", "-c", "trap '' HUP; exec wordcount")
	stdin := p.feed(pipeful)
	p.signal(syscall.SIGHUP)
	stdin.Close()
	p.prints("word\t1048576\n")
}

func TestSignalWhileSpilling(t *testing.T) {
	s := newSandbox(t)
	p := s.wordcount("-S", "64M", "-o", "out")
	p.feed(large().text)
	s.waitForSpill()
	p.signal(syscall.SIGTERM).fails(143, "terminated")
	s.wantOnly("")
}

func TestSignalWhileOutputIsBlocked(t *testing.T) {
	for _, args := range [][]string{{"-S", "1G"}, {"-S", "64M"}, {"-S", "64M", "--sort", "count"}, {"-o", "/dev/stdout"}} {
		t.Run(strings.Join(args, " "), func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			p := s.wordcount(append(args, large().path)...)
			p.stall()
			p.signal(syscall.SIGINT).fails(130, "interrupted")
			s.wantOnly("")
		})
	}
}

func TestSignalWhileErrorsAreBlockedToo(t *testing.T) {
	s := newSandbox(t)
	s.write("text", large().text[:2_000_000])
	p := s.command("sh", "-c", "exec wordcount text 2>&1")
	p.stall()
	if status := p.signal(syscall.SIGINT).status(); status != 130 {
		t.Errorf("status %d", status)
	}
}

func TestSignalWhileOpeningANamedPipe(t *testing.T) {
	for _, args := range [][]string{{"fifo"}, {"-o", "fifo", "text"}, {"--files-from", "fifo"}} {
		s := newSandbox(t)
		s.write("text", "a")
		s.check(syscall.Mkfifo(s.path("fifo"), 0o600))
		// The first line of progress shows that signals are being watched.
		p := s.wordcount(append(args, "--progress", "always")...)
		r, w := s.pipe()
		p.Stderr = w
		p.start()
		_, err := bufio.NewReader(r).ReadString('\n')
		s.check(err)
		time.Sleep(20 * time.Millisecond)
		if status := p.signal(syscall.SIGTERM).status(); status != 143 {
			t.Errorf("%v: status %d", args, status)
		}
	}
}

func TestClosedPipeIsSilent(t *testing.T) {
	s := newSandbox(t)
	p := s.wordcount("-S", "64M", large().path)
	first, stdout := p.stall()
	stdout.Close()
	if status := p.status(); first != "10000000\t3\n" || status != 141 || p.stderr.Len() > 0 {
		t.Errorf("printed %q and %q, with status %d", first, &p.stderr, status)
	}
	s.wantOnly("")
}

func TestLaterRunRemovesOnlyDeadSpills(t *testing.T) {
	s := newSandbox(t)
	dead := s.wordcount("-S", "64M", "-o", "out")
	dead.feed(large().text)
	s.waitForSpill()
	dead.signal(syscall.SIGKILL).status()
	leftover := s.list(s.tmp)
	if info, err := os.Stat(filepath.Join(s.tmp, leftover)); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("want one private directory: %v, %v", info, err)
	}
	if _, err := os.Stat(s.path("out")); err == nil {
		t.Error("a killed run left its output")
	}

	live := s.wordcount("-S", "64M")
	stdin := live.feed(large().text)
	s.wordcount("-S", "64M", "--format", "none", large().path).succeeds()
	stdin.Close()
	live.prints(large().byKey)
	if left := s.list(s.tmp); left != "" {
		t.Errorf("left in $TMPDIR: %s", left)
	}
}

func TestOutputToANamedPipe(t *testing.T) {
	s := newSandbox(t)
	s.check(syscall.Mkfifo(s.path("fifo"), 0o600))
	p := s.wordcount("-o", "fifo").from(strings.NewReader("a")).start()
	fifo, err := os.Open(s.path("fifo"))
	s.check(err)
	defer fifo.Close()
	got, err := io.ReadAll(fifo)
	s.check(err)
	p.prints("")
	if info, err := os.Stat(s.path("fifo")); err != nil || info.Mode().Type() != os.ModeNamedPipe || string(got) != "a\t1\n" {
		t.Errorf("read %q, and then found %v, %v", got, info, err)
	}
}
