package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/wordcount/cmd/wordcount/internal/flags"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
)

// prepareJob completes the job that the flags began, and checks it.
func (inv *invocation) prepareJob(ctx context.Context) error {
	job := &inv.Job
	job.Monitor = new(mr.Monitor)
	job.OnSkip = func(err error) { inv.stderr.Skipped(flags.Reword(err.Error())) }
	job.OnNote = func(note string) { inv.stderr.Say("%s", flags.Reword(note)) }
	limitMemory(job, inv.Memory)
	if inv.Command == flags.Count {
		if err := inv.catchSlip(); err != nil {
			return usageError{err}
		}
		job.Sources, job.Input.Exclude = inv.sources(), redirections()
		if err := inv.prepareQuestion(); err != nil {
			return usageError{err}
		}
	}
	if inv.Stopwords != "" {
		if err := inv.loadStopwords(ctx); err != nil {
			return fmt.Errorf("%q: --stopwords: %w", inv.Stopwords, err)
		}
	}
	if inv.Dictionary != "" {
		if err := inv.loadDictionary(ctx); err != nil {
			return fmt.Errorf("%q: --dictionary: %w", inv.Dictionary, err)
		}
	}
	if err := job.Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

// prepareQuestion tells the job which keys will be printed.
func (inv *invocation) prepareQuestion() error {
	job := &inv.Job
	if inv.Report == "" { // a report describes every key
		job.Want = inv.Output.Query.Want()
	}
	switch list := job.Only.Path; {
	case list == "":
	case list != "-":
		job.Input.Exclude = append(job.Input.Exclude, list) // in a walk, each phrase would find itself
	case inv.readsStdin() || job.Input.FilesFrom == "-":
		return errors.New("standard input cannot be both the input and the list for --only")
	default:
		job.Only = input.Reader("standard input", os.Stdin)
	}
	return nil
}

// catchSlip explains a word that was taken for a path but names no file.
func (inv *invocation) catchSlip() error {
	for i, word := range inv.Args {
		var hint string
		switch {
		case i == 0 && word == "help":
			hint = "help comes with --help"
		case i == 0 && slices.Contains(flags.Every.Names(), word):
			hint = "a command goes before any flag"
		case word == "json" && inv.Stats == "text":
			hint = "statistics as JSON are --stats=json"
		default:
			continue
		}
		if _, err := os.Lstat(word); err != nil {
			return fmt.Errorf("there is no file %q; %s", word, hint)
		}
	}
	return nil
}

// redirections lists the files that standard output and standard error go to,
// where the system tells, so that a walk does not count them.
func redirections() []string {
	var paths []string
	for _, link := range []string{"/proc/self/fd/1", "/proc/self/fd/2"} {
		if path, err := os.Readlink(link); err == nil && filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	return paths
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
