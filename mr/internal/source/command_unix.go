//go:build unix

package source

import (
	"context"
	"io"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// commands is the process group of a job's commands. Its leader waits for a pipe
// that only this process can write to, and then kills the group and its
// descendants. So the commands and their children end when this process does, even if it is killed.
type commands struct {
	once     sync.Once
	leader   *exec.Cmd
	lifeline io.Closer
	err      error
}

const shellPath = "/bin/sh"

// killBelow kills all that descends from process $1 or is in a group that one of those
// leads. Killing one group is not enough: a wrapper such as timeout makes its own.
const killBelow = `kill -s KILL $(
	{ ps -A -o pid= -o ppid= -o pgid= || cat /proc/[0-9]*/stat | sed -n 's/ (.*) . / /p'; } | awk -v root="$1" '
		{ parent[$1] = $2; group[$1] = $3 }
		END {
			for (found[root] = more = 1; more--;)
				for (p in parent)
					if (!(p in found) && (parent[p] in found || group[p] in found)) { found[p] = more = 1; print p }
		}')`

func (c *commands) shell(ctx context.Context, script string) (*exec.Cmd, error) {
	c.once.Do(func() {
		c.leader = exec.Command(shellPath, "-c", "read _; set -- $$; "+killBelow+"; kill -s KILL 0")
		c.leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if c.lifeline, c.err = c.leader.StdinPipe(); c.err == nil {
			c.err = c.leader.Start()
		}
	})
	if c.err != nil {
		return nil, c.err
	}
	// A shell may replace itself with its last command, so an outer one stays in the group as the parent.
	command := exec.CommandContext(ctx, shellPath, "-c", `"$0" -c "$1"; exit`, shellPath, script)
	command.Cancel = func() error {
		if err := command.Process.Signal(syscall.SIGSTOP); err != nil { // so that it stays their parent
			return err
		}
		_ = exec.Command(shellPath, "-c", killBelow, shellPath, strconv.Itoa(command.Process.Pid)).Run() // some have ended by themselves
		return command.Process.Kill()
	}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: c.leader.Process.Pid}
	return command, nil
}

func (c *commands) close() {
	if c.leader != nil && c.err == nil {
		_ = c.lifeline.Close()
		_ = c.leader.Wait() // it kills itself too
	}
}
