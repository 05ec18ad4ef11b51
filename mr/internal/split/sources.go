package split

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/pump"
	"example.com/wordcount/mr/internal/walk"
)

// An item is something that waits to be opened.
type item struct {
	walk.Entry           // of a named item, only the Path
	reader     io.Reader // set for a stream
	kind       itemKind
}

type itemKind uint8

const (
	walked itemKind = iota
	named           // by the job
	listed          // by FilesFrom
	list            // FilesFrom itself
)

// Partition separates the sources that can be read again from those that cannot,
// which a store takes one at a time.
func Partition(sources []input.Source) (files, streams []input.Source) {
	for _, s := range sources {
		isStream := s.Reader != nil
		if !isStream {
			// A path that is missing is for Open to report or to skip.
			if info, err := os.Stat(s.Path); err == nil && !info.IsDir() {
				_, unnamed := walk.Resolve(s.Path)
				isStream = unnamed != nil || !info.Mode().IsRegular()
			}
		}
		if isStream {
			streams = append(streams, s)
		} else {
			files = append(files, s)
		}
	}
	return files, streams
}

// namedItems checks the job's sources, and adds up their size if that is quick.
func (r *Reader) namedItems() ([]item, error) {
	var items []item
	var streams streamSet
	var total int64
	sized, measurable := true, true
	for _, s := range r.config.Sources {
		info, err := stat(s)
		if err != nil {
			if !r.config.Options.SkipBad {
				return nil, r.tolerate(damaged(s.Path, nowhere, err))
			}
		} else if s.Reader != nil || !info.IsDir() && !info.Mode().IsRegular() {
			if !streams.add(s.Reader, info) {
				continue
			}
		}
		switch {
		case err != nil:
		case info != nil && info.Mode().IsRegular():
			total += info.Size()
		case info != nil && info.IsDir():
			sized = false
		default:
			measurable = false
		}
		items = append(items, item{Entry: walk.Entry{Path: s.Path}, reader: s.Reader, kind: named})
	}
	if path := r.config.Options.FilesFrom; path != "" {
		s := input.Path(path)
		if path == "-" {
			s = input.Reader("standard input", os.Stdin)
		}
		info, err := stat(s)
		if err != nil {
			return nil, located(path, nowhere, err)
		}
		if (s.Reader != nil || !info.Mode().IsRegular()) && !streams.add(s.Reader, info) {
			return nil, located(s.Path, nowhere, errors.New("it cannot be both --files-from and an input"))
		}
		sized, measurable = false, measurable && s.Reader == nil && info.Mode().IsRegular()
		items = append(items, item{Entry: walk.Entry{Path: s.Path}, reader: s.Reader, kind: list})
	}
	r.meter.start(total, sized && measurable, measurable)
	return items, nil
}

// stat describes a source; a Reader that is no file has no description.
func stat(s input.Source) (fs.FileInfo, error) {
	if s.Reader == nil {
		return os.Stat(s.Path)
	}
	if f, ok := s.Reader.(*os.File); ok {
		return f.Stat()
	}
	return nil, nil
}

// A streamSet finds a stream that is named twice. Read one after the other the
// second would be empty; read side by side they would tear each other's tokens.
type streamSet struct {
	readers map[io.Reader]bool
	files   []fs.FileInfo
}

func (s *streamSet) add(r io.Reader, info fs.FileInfo) (isNew bool) {
	if r != nil && reflect.TypeOf(r).Kind() == reflect.Pointer {
		if s.readers[r] {
			return false
		}
		if s.readers == nil {
			s.readers = map[io.Reader]bool{}
		}
		s.readers[r] = true
	}
	if info == nil || info.Mode().Type() != fs.ModeNamedPipe {
		return true
	}
	isNew = !slices.ContainsFunc(s.files, func(f fs.FileInfo) bool { return os.SameFile(f, info) })
	s.files = append(s.files, info)
	return isNew
}

// A directory is the cursor that lists one.
type directory struct {
	name string
	dir  *walk.Dir
}

func (d *directory) step(w *Worker) (bool, error) {
	err := d.dir.Next(func(e walk.Entry) {
		if e.Dir == nil {
			note(&w.reader.choices.files)
		}
		w.found = append(w.found, item{Entry: e})
	})
	if err != nil && err != io.EOF {
		return false, damaged(d.name, nowhere, err)
	}
	return false, err
}

func (d *directory) close() error {
	d.dir.Close()
	return nil
}

// pathsPerStep bounds how far a list is read ahead.
const pathsPerStep = 1024

// A pathList is the cursor that reads FilesFrom.
type pathList struct {
	name  string
	pump  *pump.Pump
	lines *bufio.Scanner
}

func newPathList(name string, p *pump.Pump) *pathList {
	lines := bufio.NewScanner(p)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
			return i + 1, data[:i], nil
		}
		return bufio.ScanLines(data, atEOF)
	})
	return &pathList{name, p, lines}
}

// next returns the next path, or io.EOF.
func (l *pathList) next() (string, error) {
	for l.lines.Scan() && l.lines.Err() == nil {
		if path := strings.TrimPrefix(l.lines.Text(), "\ufeff"); path != "" {
			return path, nil
		}
	}
	if err := l.lines.Err(); err != nil {
		return "", located(l.name, nowhere, err)
	}
	return "", io.EOF
}

func (l *pathList) step(w *Worker) (bool, error) {
	for range pathsPerStep {
		path, err := l.next()
		if err != nil {
			return false, err
		}
		w.found = append(w.found, item{Entry: walk.Entry{Path: path}, kind: listed})
	}
	return false, nil
}

func (l *pathList) close() error { return l.pump.Close() }
