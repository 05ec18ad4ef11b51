package main

// These tests build the command and run it as a user would. Cases that are a
// few commands and their output are in testdata/script. Those that need pipes,
// signals or limits are in Go.

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"
)

// patience ends a test that would otherwise hang.
const patience = 5 * time.Minute

// sharedDir holds the binary and the fixtures that several tests read.
var sharedDir string

func binary() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(sharedDir, "wordcount.exe")
	}
	return filepath.Join(sharedDir, "wordcount")
}

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if sharedDir, err = os.MkdirTemp("", "command-test"); err != nil {
		return err
	}
	defer os.RemoveAll(sharedDir)
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary(), ".").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

// A sandbox is a working directory with a $TMPDIR of its own.
type sandbox struct {
	*testing.T
	dir, tmp string
	env      []string // beside the test's own
}

func newSandbox(t *testing.T) *sandbox { return &sandbox{T: t, dir: t.TempDir(), tmp: t.TempDir()} }

func (s *sandbox) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sandbox) write(name, content string) {
	s.Helper()
	s.check(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.check(os.WriteFile(s.path(name), []byte(content), 0o644))
}

func (s *sandbox) read(name string) string {
	s.Helper()
	content, err := os.ReadFile(s.path(name))
	s.check(err)
	return string(content)
}

func (s *sandbox) list(dir string) string {
	s.Helper()
	entries, err := os.ReadDir(dir)
	s.check(err)
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return strings.Join(names, " ")
}

// wantOnly checks that no spill file is left, and that the directory holds only names.
func (s *sandbox) wantOnly(names string) {
	s.Helper()
	if left := s.list(s.tmp); left != "" {
		s.Errorf("left in $TMPDIR: %s", left)
	}
	if got := s.list(s.dir); got != names {
		s.Errorf("the directory holds %q, want %q", got, names)
	}
}

// waitFor polls until the condition holds.
func (s *sandbox) waitFor(what string, condition func() bool) {
	s.Helper()
	for start := time.Now(); !condition(); time.Sleep(time.Millisecond) {
		if time.Since(start) > patience {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A process is a command with its output captured.
type process struct {
	*exec.Cmd
	box            *sandbox
	stdout, stderr bytes.Buffer
}

func (s *sandbox) wordcount(args ...string) *process { return s.command(binary(), args...) }

func (s *sandbox) command(name string, args ...string) *process {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	s.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, name, args...), box: s}
	p.Dir, p.Stdout, p.Stderr, p.WaitDelay = s.dir, &p.stdout, &p.stderr, patience
	p.Env = append(os.Environ(), "TMPDIR="+s.tmp, "PATH="+sharedDir+string(os.PathListSeparator)+os.Getenv("PATH"))
	p.Env = append(p.Env, s.env...)
	return p
}

func (p *process) from(stdin io.Reader) *process {
	p.Stdin = stdin
	return p
}

func (p *process) start() *process {
	p.box.Helper()
	p.box.check(p.Start())
	return p
}

// status runs the process to its end, starting it if need be.
func (p *process) status() int {
	p.box.Helper()
	if p.Process == nil {
		p.start()
	}
	if p.ProcessState == nil {
		if err := p.Wait(); p.ProcessState == nil {
			p.box.Fatal(err)
		}
	}
	return p.ProcessState.ExitCode()
}

// succeeds returns the standard output of a run that must end well.
func (p *process) succeeds() string {
	p.box.Helper()
	if status := p.status(); status != 0 {
		p.box.Fatalf("%v: status %d\n%s", p.Args[1:], status, &p.stderr)
	}
	return p.stdout.String()
}

func (p *process) prints(want string) {
	p.box.Helper()
	got := p.succeeds()
	if got == want {
		return
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	i = max(i-20, 0)
	p.box.Errorf("%v: from byte %d printed %.60q, want %.60q", p.Args[1:], i, got[i:], want[i:])
}

// fails checks the status, that there is one line of error and that it matches pattern.
func (p *process) fails(want int, pattern string) {
	p.box.Helper()
	if err := checkFailure(p.status(), want, p.stderr.String(), pattern); err != nil {
		p.box.Errorf("%v: %v", p.Args[1:], err)
	}
}

// stats reads what --stats=json printed.
func (p *process) stats() statistics {
	p.box.Helper()
	lines := bytes.Split(bytes.TrimSpace(p.stderr.Bytes()), []byte("\n"))
	var s statistics
	p.box.check(json.Unmarshal(lines[len(lines)-1], &s))
	return s
}

func checkFailure(status, want int, stderr, pattern string) error {
	line, rest, _ := strings.Cut(stderr, "\n")
	if status != want || rest != "" || !strings.HasPrefix(line, "wordcount: ") || !regexp.MustCompile(pattern).MatchString(line) {
		return fmt.Errorf("status %d and %.500q, want status %d and one line that matches %#q", status, stderr, want, pattern)
	}
	return nil
}
