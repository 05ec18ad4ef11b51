package hadoop

// Inputs are listed here, not by the job's own walk, because Hadoop's rules differ: an empty
// folder is no error, and a file counts once for each name that leads to it.

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/output/internal/fault"
)

// sourceMemory is about what a listed file takes beside its path, with the slack of a growing slice.
const sourceMemory = 128

// listInputs sets the job's sources, and takes their memory out of the job's.
func listInputs(ctx context.Context, patterns []string, job *mr.Job) error {
	l := listing{job: job}
	job.Sources = nil
	for _, pattern := range patterns {
		paths, err := expand(pattern)
		if err != nil {
			return err
		}
		for _, path := range paths {
			if err := l.add(ctx, path); err != nil {
				return err
			}
		}
	}
	if len(job.Sources) == 0 {
		job.Sources = []input.Source{input.Reader("no input", strings.NewReader(""))}
	}
	return nil
}

// expand returns the visible paths that pattern matches. A path that exists is taken as it is.
func expand(pattern string) ([]string, error) {
	paths := []string{pattern}
	if _, err := os.Stat(pattern); err != nil {
		if !strings.ContainsAny(pattern, `*?[{\`) {
			return nil, fault.At(pattern, "read", err)
		}
		glob := pattern
		for strings.Contains(glob, "**") { // Hadoop's stars never cross a slash
			glob = strings.ReplaceAll(glob, "**", "*")
		}
		if paths, err = doublestar.FilepathGlob(glob, doublestar.WithFailOnIOErrors()); err != nil {
			return nil, fmt.Errorf("%q: %w", pattern, err)
		}
	}
	if paths = slices.DeleteFunc(paths, hidden); len(paths) == 0 {
		return nil, fmt.Errorf("%q: the input matches no files; names that start with _ or . are left out", pattern)
	}
	return paths, nil
}

func hidden(path string) bool {
	name := filepath.Base(path)
	return name[0] == '_' || name[0] == '.' && name != "." && name != ".."
}

type listing struct {
	job  *mr.Job
	open []fs.FileInfo // the folders being listed, to know a loop of links
}

func (l *listing) add(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fault.At(path, "read", err)
	case info.IsDir():
		return l.addFolder(ctx, path, info)
	case info.Mode().IsRegular() || len(l.open) == 0:
		return l.addFile(path)
	}
	return nil
}

func (l *listing) addFile(path string) error {
	l.job.Sources = append(l.job.Sources, input.Path(path))
	if l.job.Memory == 0 {
		return nil
	}
	if l.job.Memory -= int64(len(path) + sourceMemory); l.job.Memory < mr.MinMemory {
		return fmt.Errorf("%q: the list of inputs outgrows the memory at file %d; raise Job.Memory", path, len(l.job.Sources))
	}
	return nil
}

func (l *listing) addFolder(ctx context.Context, dir string, info fs.FileInfo) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if slices.ContainsFunc(l.open, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }) {
		return nil
	}
	l.open = append(l.open, info)
	defer func() { l.open = l.open[:len(l.open)-1] }()

	entries, err := os.ReadDir(dir)
	if err != nil {
		return fault.At(dir, "read", err)
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case hidden(path):
		case entry.Type().IsRegular():
			err = l.addFile(path)
		default:
			err = l.add(ctx, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
