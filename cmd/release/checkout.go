package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A checkout is the source tree to release.
type checkout struct {
	root, version string
	date          time.Time // of its commit, and so of every file in an archive
	scratch       string
}

// openCheckout finds the module that holds the current folder. If version is
// given, it need not be a git repository.
func openCheckout(version string) (*checkout, error) {
	c := &checkout{version: version, date: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}
	var err error
	if c.root, err = c.line("go", "list", "-m", "-f", "{{.Dir}}"); err != nil {
		return nil, err
	}
	if version == "" {
		if c.version, err = c.line("git", "describe", "--tags", "--always", "--dirty"); err != nil {
			return nil, fmt.Errorf("%w; give -version", err)
		}
	}
	if committed, err := c.line("git", "log", "-1", "--format=%ct"); err == nil {
		seconds, err := strconv.ParseInt(committed, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("date of the commit: %w", err)
		}
		c.date = time.Unix(seconds, 0).UTC()
	}
	c.scratch, err = os.MkdirTemp("", "wordcount-release-")
	return c, err
}

func (c *checkout) close() { _ = os.RemoveAll(c.scratch) }

// build returns the path of a static binary, which lasts until close.
func (c *checkout) build(system, arch string) (string, error) {
	path := filepath.Join(c.scratch, system+"-"+arch, "wordcount")
	if system == "windows" {
		path += ".exe"
	}
	// The baseline of each architecture: vector kernels are chosen at run time.
	env := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch, "GOAMD64=v1", "GOARM64=v8.0"}
	_, err := c.run(env, "go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+c.version, "-o", path, "./cmd/wordcount")
	return path, err
}

// run runs a program at the root, and returns what it prints.
func (c *checkout) run(env []string, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.root, append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", filepath.Base(program), args[0], err)
	}
	return out, nil
}

func (c *checkout) line(program string, args ...string) (string, error) {
	out, err := c.run(nil, program, args...)
	return strings.TrimSpace(string(out)), err
}
