// Wordcount counts words exactly, at any size, within a memory budget.
//
//	wordcount [count] [flags] [PATH...]
//	wordcount show [flags] STORE...
//	wordcount compare [flags] A B
//	wordcount hadoop [flags] IN... OUT
//
// Packages mr and mr/output do the work. This one adds what belongs to a
// process: flags, signals, standard error, the memory of the Go runtime and the
// exit status. Run "wordcount --help" for the flags.
package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"example.com/wordcount/cmd/wordcount/internal/console"
	"example.com/wordcount/cmd/wordcount/internal/flags"
	"example.com/wordcount/cmd/wordcount/internal/interrupt"
	"example.com/wordcount/mr/output"
)

func main() {
	ctx := interrupt.Watch()
	stderr := console.New(interrupt.Writer(ctx, os.Stderr), func() int { return terminalWidth(os.Stderr) })
	status, err := verdict(ctx, run(ctx, os.Args[1:], stderr))
	if err != nil {
		stderr.Say("%s", flags.Reword(err.Error()))
	}
	os.Exit(status)
}

// An invocation is one run of a command.
type invocation struct {
	*flags.Options
	stderr       *console.Console
	stopProgress func()
	summary      *output.Summary // nil without --stats and --report
}

func run(ctx context.Context, args []string, stderr *console.Console) (err error) {
	options, err := flags.Parse(args)
	if err != nil {
		return usageError{err}
	}
	if text := about(options); text != "" {
		_, err := os.Stdout.WriteString(text)
		return err
	}

	stopProfile, err := startProfile()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, stopProfile()) }()

	inv := &invocation{Options: options, stderr: stderr}
	if err := inv.prepareJob(ctx); err != nil {
		return err
	}
	inv.Job.BeforeCommit = interrupt.Settle
	inv.startProgress()
	defer inv.stopProgress()

	switch inv.Command {
	case flags.Show:
		return inv.show(ctx)
	case flags.Compare:
		return inv.compare(ctx)
	case flags.Hadoop:
		return inv.hadoop(ctx)
	default:
		return inv.count(ctx)
	}
}

// A usageError is a fault in the command line, found before any work.
type usageError struct{ error }

// verdict turns the outcome of a run into the exit status and what to say.
func verdict(ctx context.Context, err error) (status int, say error) {
	if err == nil {
		return 0, nil
	}
	if signal, ok := errors.AsType[interrupt.Signal](context.Cause(ctx)); ok {
		if errors.Is(err, context.Canceled) || interrupt.IsClosedPipe(err) {
			err = signal
		}
		return signal.Status(), err
	}
	if interrupt.IsClosedPipe(err) {
		return interrupt.Pipe.Status(), nil
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return 2, err
	}
	return 1, err
}
