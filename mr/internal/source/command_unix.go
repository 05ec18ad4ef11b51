//go:build unix

package source

import (
	"context"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// commands is the process group of a job's commands. Its leader waits for a pipe
// that only this process can write to, and then kills the group. So the commands
// and their children end when this process does, even if it is killed.
type commands struct {
	once     sync.Once
	leader   *exec.Cmd
	lifeline io.Closer
	err      error
}

const shellPath = "/bin/sh"

func (c *commands) shell(ctx context.Context, script string) (*exec.Cmd, error) {
	c.once.Do(func() {
		c.leader = exec.Command(shellPath, "-c", "read _; kill -s KILL 0")
		c.leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if c.lifeline, c.err = c.leader.StdinPipe(); c.err == nil {
			c.err = c.leader.Start()
		}
	})
	if c.err != nil {
		return nil, c.err
	}
	command := exec.CommandContext(ctx, shellPath, "-c", script)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: c.leader.Process.Pid}
	return command, nil
}

func (c *commands) close() {
	if c.leader != nil && c.err == nil {
		_ = c.lifeline.Close()
		_ = c.leader.Wait() // it kills itself too
	}
}
