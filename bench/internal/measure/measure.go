// Package measure runs whole processes and reports their time and peak memory.
//
// On Linux a child's peak resident size starts at its parent's, so a tool that
// holds a corpus in memory would see that size in every command it ran. Each
// command therefore starts from a tiny launcher, which times it and reports back.
package measure

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// Usage is what one run of a command cost.
type Usage struct {
	Wall, CPU time.Duration
	Peak      int64 // resident bytes of its largest process; 0 where the system does not say
}

// A Command is a process to measure.
type Command struct {
	Args   []string
	Env    []string // added to the environment
	Stdin  io.Reader
	Stdout io.Writer
	Stderr io.Writer // if nil, it is kept for the error
}

// A Lab is a scratch folder with the programs that measuring needs.
type Lab struct {
	Dir       string
	Wordcount string // the binary under test
	launcher  string
}

// NewLab makes a Lab under parent. If wordcount is "", it builds the checkout's
// binary as a release would be built.
func NewLab(ctx context.Context, parent, wordcount string) (*Lab, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "wordcount-bench-")
	if err != nil {
		return nil, err
	}
	lab := &Lab{Dir: dir, Wordcount: wordcount}
	lab.launcher, err = lab.build(ctx, "bench/internal/launch")
	if err == nil && wordcount == "" {
		lab.Wordcount, err = lab.build(ctx, "cmd/wordcount")
	}
	if err != nil {
		lab.Close()
		return nil, err
	}
	return lab, nil
}

func (l *Lab) build(ctx context.Context, pkg string) (string, error) {
	binary := filepath.Join(l.Dir, filepath.Base(pkg))
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-o", binary, "example.com/wordcount/"+pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return binary, run(cmd, "go build")
}

// Close removes the folder and all in it.
func (l *Lab) Close() error { return os.RemoveAll(l.Dir) }

// Run runs a command to its end. A Lab runs one command at a time.
func (l *Lab) Run(ctx context.Context, c Command) (Usage, error) {
	report := filepath.Join(l.Dir, "usage")
	cmd := exec.CommandContext(ctx, l.launcher, append([]string{report}, c.Args...)...)
	cmd.Env = append(os.Environ(), c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Minute
	if err := run(cmd, filepath.Base(c.Args[0])); err != nil {
		return Usage{}, err
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return Usage{}, err
	}
	var u Usage
	_, err = fmt.Sscan(string(text), &u.Wall, &u.CPU, &u.Peak)
	return u, err
}

// Output runs a helper program in dir, unmeasured, and returns what it prints.
func Output(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	var out bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout = dir, &out
	err := run(cmd, program)
	return out.Bytes(), err
}

func run(cmd *exec.Cmd, name string) error {
	var stderr strings.Builder
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %.500s", name, err, strings.Join(strings.Fields(stderr.String()), " "))
	}
	return nil
}
