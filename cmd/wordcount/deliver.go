package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"example.com/wordcount/cmd/wordcount/internal/flags"
	"example.com/wordcount/cmd/wordcount/internal/interrupt"
	"example.com/wordcount/mr/output"
	"example.com/wordcount/mr/output/report"
)

// deliver runs a command that prints. It opens the output and the report
// before the work, so that a bad path costs no time, and commits them only
// if the work succeeds.
func (inv *invocation) deliver(ctx context.Context, work func(io.Writer) (output.Written, error)) error {
	start := time.Now()
	out, err := inv.create(ctx, inv.OutputPath)
	if err != nil {
		return err
	}
	defer out.discard()
	inv.Output.Width, inv.Output.Terminal = out.width, out.width > 0
	if err := inv.Output.Validate(); err != nil {
		return usageError{fmt.Errorf("%w: name a file with -o", err)} // the flags have ruled out all else
	}

	var page *destination
	switch {
	case inv.Report != "":
		if page, err = inv.create(ctx, inv.Report); err != nil {
			return err
		}
		defer page.discard()
		inv.summary = output.NewSummary(report.TopKeys)
	case inv.Stats != "":
		inv.summary = output.NewSummary(0)
	}
	if inv.summary != nil {
		inv.Output.Query.Observe = inv.summary.Observe
	}

	written, err := work(out)
	if err != nil {
		return err
	}
	stats := inv.Job.Monitor.Stats()
	if page != nil {
		if err := report.Write(page, inv.summary, stats); err != nil {
			return err
		}
		if err := page.commit(ctx); err != nil {
			return err
		}
	}
	if err := out.commit(ctx); err != nil {
		return err
	}

	inv.stopProgress()
	inv.noteInvalidKeys(written)
	if inv.Stats == "" {
		return nil
	}
	text, err := inv.statistics(stats, time.Since(start)).format(inv.Stats)
	if err == nil {
		inv.stderr.Print(text)
	}
	return err
}

func (inv *invocation) noteInvalidKeys(written output.Written) {
	const note = "some keys are not valid UTF-8"
	switch {
	case !written.InvalidUTF8:
	case inv.Command == flags.Count:
		inv.stderr.Say(note + "; if the input has another encoding, name it with --encoding")
	default:
		inv.stderr.Say(note)
	}
}

// A destination is standard output or a file that appears when it is committed.
type destination struct {
	w           io.Writer
	file        *output.File // nil for standard output
	width       int          // of a terminal, or else 0
	beforeWrite func()       // may be nil
}

// create opens path and keeps it out of the input. An empty path is standard output.
func (inv *invocation) create(ctx context.Context, path string) (*destination, error) {
	d := &destination{w: os.Stdout, width: terminalWidth(os.Stdout)}
	info, statErr := os.Stdout.Stat()
	if path != "" {
		info, statErr = os.Stat(path)
		// Opening a named pipe waits for its reader.
		file, err := interrupt.Await(ctx, func() (*output.File, error) { return output.Create(path) })
		if err != nil {
			return nil, err
		}
		d.w, d.file, d.width = file, file, terminalWidth(file)
		exclude := &inv.Job.Input.Exclude
		*exclude = append(*exclude, path)
		if temp := file.TempPath(); temp != "" {
			*exclude = append(*exclude, temp)
		}
	}

	// A pipe or device can block, and can lead to the terminal that shows progress.
	if statErr == nil && !info.Mode().IsRegular() {
		d.w = interrupt.Writer(ctx, d.w)
		if terminalWidth(os.Stderr) > 0 {
			d.beforeWrite = inv.stopProgress
		}
	}
	return d, nil
}

func (d *destination) Write(p []byte) (int, error) {
	if d.beforeWrite != nil {
		d.beforeWrite()
	}
	return d.w.Write(p)
}

// commit refuses after a signal.
func (d *destination) commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil || d.file == nil {
		return err
	}
	return d.file.Commit()
}

// discard does nothing after a commit.
func (d *destination) discard() {
	if d.file != nil {
		d.file.Close()
	}
}
