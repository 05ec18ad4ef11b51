package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"sync"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/glob"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/pump"
	"example.com/wordcount/mr/internal/walk"
)

// Config describes the input of a job.
type Config struct {
	Sources []input.Source
	Options input.Options
	// Budget is charged for the symbolic links that walks follow.
	Budget memory.Reserver
	// Streaming makes a stream of every Reader, even of one that is a regular file.
	Streaming bool
	// TempDir returns the folder for copies of streams.
	TempDir func() string
	// IsSpill and IsStore recognize the folders of the program itself, which hold no text.
	IsSpill, IsStore func(path string) bool
	// Skip reports what is skipped under SkipBad. It must be safe for concurrent use.
	Skip func(error)
}

// A Set is the input of a job. It can be listed again if it is Repeatable.
type Set struct {
	Config
	Meter Meter
	Notes Notes
	// Paths are the named files and directories, and Streams what can be read only once.
	Paths   []string
	Streams []*File

	rules    *walk.Rules
	list     input.Source // FilesFrom
	listPipe *pump.Stream // nil unless that is a pipe
	pumps    *pump.Group
	commands commands

	mu      sync.Mutex
	readers map[io.Reader]bool
	pipes   []fs.FileInfo
}

// Open checks the named sources, and reads nothing yet. The set must be closed.
func Open(c Config) (*Set, error) {
	o := c.Options
	globs, err := glob.Compile(o.Globs)
	if err != nil {
		return nil, err
	}
	s := &Set{Config: c, readers: map[io.Reader]bool{}}
	s.rules = walk.NewRules(globs, o.Hidden, o.Exclude, s.isOwnDir)
	s.rules.Budget, s.rules.OnHidden = c.Budget, s.Notes.Hidden.Set
	s.pumps = pump.NewGroup(func() (pump.Scratch, error) { return s.NewScratch() })
	s.Meter.start(s, globs)
	for _, named := range c.Sources {
		if err := s.add(named); err != nil {
			s.Close()
			return nil, err
		}
	}
	if err := s.addList(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Set) isOwnDir(path string) bool {
	if s.IsStore(path) {
		s.Notes.NoText.Add(path)
		return true
	}
	return s.IsSpill(path)
}

func (s *Set) isRemote(path string) bool { return s.Options.Pre != "" && isAddress(path) }

// stat describes a source. A Reader that is no file, and an address, have no description.
func (s *Set) stat(named input.Source) (info fs.FileInfo, err error) {
	switch f, isFile := named.Reader.(*os.File); {
	case isFile:
		info, err = f.Stat()
	case named.Reader == nil && !s.isRemote(named.Path):
		if info, err = os.Stat(named.Path); err != nil && isAddress(named.Path) {
			return nil, Fatal(named.Path, input.NoOffset, errors.New("an address is not opened; Input.Pre can run a command that fetches it"))
		}
	}
	return info, Damaged(named.Path, input.NoOffset, err)
}

func (s *Set) add(named input.Source) error {
	info, err := s.stat(named)
	if err != nil && len(s.Sources) == 1 && s.Options.FilesFrom == "" {
		return Fatal(named.Path, input.NoOffset, errors.Unwrap(err)) // skipping it would leave nothing
	} else if err != nil && !s.Options.SkipBad {
		return err
	}
	isStream := named.Reader != nil || info != nil && !info.IsDir() && !info.Mode().IsRegular()
	if !isStream && s.Streaming && info != nil {
		_, err := walk.Resolve(named.Path) // such as /dev/stdin for a file that has no name any more
		isStream = err != nil
	}
	s.Meter.expect(info, err != nil)
	switch {
	case !isStream:
		s.Paths = append(s.Paths, named.Path)
	case s.isNew(named.Reader, info):
		f := &File{Set: s, Name: named.Path}
		if handle, ok := named.Reader.(*os.File); ok && !s.Streaming && info != nil && info.Mode().IsRegular() && takeWhole(handle) {
			f.Handle, f.borrowed = handle, true
		} else {
			f.stream = s.pumps.Add(named.Reader, named.Path)
		}
		s.Streams = append(s.Streams, f)
	}
	return nil
}

// takeWhole reports whether a regular file is at its start, as redirected
// standard input is, so that it can be mapped and read in parallel.
func takeWhole(f *os.File) bool {
	if at, err := f.Seek(0, io.SeekCurrent); err != nil || at != 0 {
		return false
	}
	_, _ = f.Seek(0, io.SeekEnd) // as reading would leave it; files in /proc refuse
	return true
}

// isNew is false for a stream that is named again. Read one after the other the
// second would be empty; read side by side they would tear each other's tokens.
func (s *Set) isNew(r io.Reader, info fs.FileInfo) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r != nil && reflect.TypeOf(r).Kind() == reflect.Pointer {
		if s.readers[r] {
			return false
		}
		s.readers[r] = true
	}
	if info == nil || info.Mode().Type() != fs.ModeNamedPipe {
		return true
	}
	known := slices.ContainsFunc(s.pipes, func(pipe fs.FileInfo) bool { return os.SameFile(pipe, info) })
	s.pipes = append(s.pipes, info)
	return !known
}

func (s *Set) addList() error {
	switch s.list = input.Path(s.Options.FilesFrom); s.list.Path {
	case "":
		return nil
	case "-":
		s.list = input.Reader("standard input", os.Stdin)
	}
	info, err := s.stat(s.list)
	if err != nil {
		return Fatal(s.list.Path, input.NoOffset, errors.Unwrap(err))
	}
	if s.list.Reader != nil || info == nil || !info.Mode().IsRegular() {
		if !s.isNew(s.list.Reader, info) {
			return Fatal(s.list.Path, input.NoOffset, errors.New("it cannot be both Input.FilesFrom and an input"))
		}
		s.listPipe, s.Meter.isUnknown = s.pumps.Add(s.list.Reader, s.list.Path), true
	}
	s.Meter.needsWalk.Store(true)
	return nil
}

// ListPath is the resolved path of FilesFrom, or "-" if that is a pipe.
func (s *Set) ListPath() string {
	if path, err := walk.Resolve(s.list.Path); err == nil && s.listPipe == nil {
		return path
	}
	return "-"
}

// Repeatable reports whether reading the set again would read the same input. A list that names a pipe shows it only once it is read.
func (s *Set) Repeatable() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listPipe == nil && len(s.pipes) == 0 && !slices.ContainsFunc(s.Streams, (*File).IsStream)
}

// MaxOpen is how many inputs may be open.
func (s *Set) MaxOpen() int {
	if s.Options.Pre != "" {
		return max(1, descriptors()/commandDescriptors)
	}
	return descriptors()
}

// CheckGlobs reports, once all is listed, globs that have selected nothing.
func (s *Set) CheckGlobs() error {
	if n := &s.Notes; len(s.Options.Globs) > 0 && n.Walked.IsSet() && !n.Selected.IsSet() {
		return fmt.Errorf("no file matches Input.Globs %q", s.Options.Globs)
	}
	return nil
}

// Close ends the goroutines and commands of the set, and removes its copies.
func (s *Set) Close() {
	s.Meter.stop()
	s.rules.Release()
	s.pumps.Close()
	s.commands.close()
}
