//go:build unix

package main

import (
	"syscall"
	"testing"
)

// The end of the input races the signal that caused it.
func TestSignalToAPipelineCommitsNothing(t *testing.T) {
	t.Parallel()
	for round := range 30 {
		s := newSandbox(t)
		s.write("out", "old")
		args := []string{"-o", "out"}
		if round%2 == 0 {
			args = []string{"--store", "store"}
		}
		p := s.wordcount(args...)
		p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		stdin := p.feed(pipeful[:200_000])
		s.check(syscall.Kill(-p.Process.Pid, syscall.SIGINT))
		stdin.Close()
		p.fails(130, "interrupted")
		if got := s.read("out"); got != "old" {
			t.Fatalf("the old output became %q", got)
		}
		if round%2 == 0 {
			s.wordcount("show", "--partial", "store").fails(1, "no counts yet")
		}
	}
}
