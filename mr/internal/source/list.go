package source

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/pump"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/walk"
)

// Listing is a job like any other. It queues a job for each of the next few
// names, and below them one that goes on, so that names never pile up in memory.
const namesPerJob = 1024

// A Visitor reads one file. Its bad input ends only that file under SkipBad.
type Visitor func(*schedule.Task, *File) error

// Job returns the job that visits f.
func (f *File) Job(visit Visitor) schedule.Job {
	return func(t *schedule.Task) error {
		if t.Err() != nil {
			return t.Err()
		}
		defer f.close()
		return f.Tolerate(t.Context(), visit(t, f))
	}
}

// List returns the jobs that visit every file but the Streams.
func (s *Set) List(visit Visitor) []schedule.Job {
	paths := s.Paths
	jobs := []schedule.Job{s.listPaths(visit, func(*schedule.Task) (some []string, err error) {
		n := min(len(paths), namesPerJob)
		if some, paths = paths[:n], paths[n:]; len(paths) == 0 {
			err = io.EOF
		}
		return some, err
	})}
	if s.Options.FilesFrom == "" {
		return jobs
	}
	var list *pathList
	return append(jobs, s.listPaths(visit, func(t *schedule.Task) (some []string, err error) {
		if list == nil {
			list = s.openList(t.Context())
		}
		t.Outside(func() { some, err = list.next() })
		return some, err
	}))
}

// ListAll returns the jobs that visit every file. Streams take longest, so they start
// first, unless FilesFrom may name a pipe that has the same writer.
func (s *Set) ListAll(visit Visitor) []schedule.Job {
	var streams []schedule.Job
	for _, f := range s.Streams {
		streams = append(streams, f.Job(visit))
	}
	if s.Options.FilesFrom != "" {
		return append(s.List(visit), streams...)
	}
	return append(streams, s.List(visit)...)
}

// listPaths returns the job that lists what next gives, until that ends with io.EOF.
func (s *Set) listPaths(visit Visitor, next func(*schedule.Task) ([]string, error)) schedule.Job {
	return func(t *schedule.Task) error {
		if t.Err() != nil {
			return t.Err()
		}
		paths, err := next(t)
		if err != nil && err != io.EOF {
			return err
		}
		var jobs []schedule.Job
		for _, path := range paths {
			jobs = append(jobs, func(t *schedule.Task) error { return s.visitNamed(t, path, visit) })
		}
		if err == nil {
			jobs = append(jobs, s.listPaths(visit, next))
		}
		t.Add(jobs...)
		return nil
	}
}

func (s *Set) visitNamed(t *schedule.Task, path string, visit Visitor) error {
	if t.Err() != nil {
		return t.Err()
	}
	f := &File{Set: s, Name: path}
	switch info, err := s.stat(input.Path(path)); {
	case err != nil:
		return s.SkipRecord(err)
	case info == nil || info.Mode().IsRegular():
	case info.IsDir():
		return s.walk(t, path, visit)
	case s.Streaming:
		return Fatal(path, input.NoOffset, errors.New("a store takes a pipe only as an argument, not from Input.FilesFrom"))
	case !s.isNew(nil, info):
		return nil
	default: // it may share a writer with one further down, which must be in the group by then
		f.stream = s.pumps.Add(nil, path)
		t.AddLast(f.Job(visit))
		return nil
	}
	return f.Job(visit)(t)
}

func (s *Set) walk(t *schedule.Task, path string, visit Visitor) error {
	if s.IsStore(path) {
		return Fatal(path, input.NoOffset, errors.New("it is a store, which holds no text; show prints its counts"))
	}
	s.Notes.Walked.Set()
	root, err := walk.Resolve(path)
	var dir *walk.Dir
	if err == nil {
		dir, err = s.rules.Root(path)
	}
	if err != nil {
		return s.SkipRecord(Damaged(path, input.NoOffset, err))
	}
	return s.listDir(walk.Entry{Path: path, Dir: dir}, root, visit)(t)
}

func (s *Set) listDir(dir walk.Entry, root string, visit Visitor) schedule.Job {
	return func(t *schedule.Task) error {
		var jobs []schedule.Job
		err := t.Err()
		if err == nil {
			err = dir.Dir.Next(func(e walk.Entry) {
				if e.Dir != nil {
					jobs = append(jobs, s.listDir(e, root, visit))
					return
				}
				s.Notes.Selected.Set()
				jobs = append(jobs, func(t *schedule.Task) error {
					return (&File{Set: s, Name: e.Path, Root: root, entry: e}).Job(visit)(t)
				})
			})
		}
		if err == nil {
			jobs = append(jobs, s.listDir(dir, root, visit))
		} else {
			dir.Dir.Close()
		}
		if t.Err() != nil {
			dir.Dir.Close()
			return t.Err()
		}
		if t.Add(jobs...); err == io.EOF {
			return nil
		}
		return s.SkipRecord(Damaged(dir.Path, input.NoOffset, err))
	}
}

// A pathList reads FilesFrom.
type pathList struct {
	name  string
	lines *bufio.Scanner
}

// openList starts to read the list. It is closed at its end, or when ctx ends.
func (s *Set) openList(ctx context.Context) *pathList {
	var lines *bufio.Scanner
	if s.listPipe != nil {
		lines = bufio.NewScanner(s.listPipe.Start(ctx))
	} else {
		lines = bufio.NewScanner(pump.Open(ctx, s.list.Path))
	}
	lines.Split(record.ScanLines)
	return &pathList{s.list.Path, lines}
}

// next returns some paths, with io.EOF if they are the last.
func (l *pathList) next() (paths []string, err error) {
	for l.lines.Scan() && l.lines.Err() == nil {
		if path := strings.TrimPrefix(l.lines.Text(), "\ufeff"); path != "" {
			if paths = append(paths, path); len(paths) == namesPerJob {
				return paths, nil
			}
		}
	}
	if err := l.lines.Err(); err != nil {
		return nil, Fatal(l.name, input.NoOffset, err)
	}
	return paths, io.EOF
}
