package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/wordcount/cmd/wordcount/internal/flags"
	"example.com/wordcount/cmd/wordcount/internal/interrupt"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/tokens"
)

// stopwordMemory is about what a stop word takes beside its own bytes, in the
// list and in the tokenizer's set.
const stopwordMemory = 96

// prepareJob completes the job that the flags began, and checks it.
func (inv *invocation) prepareJob(ctx context.Context) error {
	job := &inv.Job
	job.Monitor = new(mr.Monitor)
	job.OnSkip = inv.stderr.Skipped
	limitMemory(job, inv.Memory)
	if inv.Command == flags.Count {
		job.Sources = inv.sources()
	}
	if inv.Stopwords != "" {
		if err := inv.loadStopwords(ctx); err != nil {
			return fmt.Errorf("--stopwords: %w", err)
		}
	}
	if err := job.Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

// sources lists standard input at most once, since two readers would tear it.
func (inv *invocation) sources() []input.Source {
	var sources []input.Source
	for _, path := range inv.Args {
		if path != "-" {
			sources = append(sources, input.Path(path))
		}
	}
	if inv.readsStdin() {
		sources = append(sources, input.Reader("standard input", os.Stdin))
	}
	return sources
}

func (inv *invocation) readsStdin() bool {
	unnamed := len(inv.Args) == 0 && inv.Job.Input.FilesFrom == ""
	return inv.Command == flags.Count && (unnamed || slices.Contains(inv.Args, "-"))
}

// loadStopwords reads the list and takes its memory out of the job's.
func (inv *invocation) loadStopwords(ctx context.Context) error {
	job := &inv.Job
	room := job.Memory - mr.MinMemory
	text, err := interrupt.Await(ctx, func() ([]byte, error) {
		file, err := os.Open(inv.Stopwords)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), room/2))
	})
	if err != nil {
		return err
	}
	lines := bytes.Count(text, []byte("\n"))
	need := int64(2*len(text) + stopwordMemory*(lines+1))
	if need > room {
		return fmt.Errorf("%q is too long a list for the memory; raise --memory", inv.Stopwords)
	}
	job.Tokens.Stopwords = tokens.ParseStopwords(text)
	job.Memory -= need
	return nil
}
