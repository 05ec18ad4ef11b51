//go:build !unix

package source

import (
	"context"
	"os/exec"
)

// commands starts a job's commands, which end with its context.
type commands struct{}

func (*commands) shell(ctx context.Context, script string) (*exec.Cmd, error) {
	return exec.CommandContext(ctx, "cmd", "/C", script), nil
}

func (*commands) close() {}
