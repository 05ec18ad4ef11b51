// Launch runs a command and writes what it cost to a file: nanoseconds of wall
// and CPU time, and peak resident bytes. Package measure says why it exists.
//
//	launch REPORT COMMAND [ARG...]
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"time"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: launch REPORT COMMAND [ARG...]")
		os.Exit(2)
	}
	if err := launch(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func launch(report string, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	wall, state := time.Since(start), cmd.ProcessState
	return os.WriteFile(report, fmt.Appendf(nil, "%d %d %d\n", wall, state.UserTime()+state.SystemTime(), peak(state)), 0o666)
}
