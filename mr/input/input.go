// Package input says what a job reads: its sources, and the options that
// select and decode them.
//
// Compression, archives and byte order marks need no option.
package input

import "io"

// A Source is a file, a directory, a named pipe or a stream.
type Source struct {
	// Path is the path to read. With Reader set it only names the stream in errors.
	Path string
	// Reader, if not nil, is read once to its end and is not closed. If the job
	// ends early, a Read that is blocked at that moment is left to return by itself.
	Reader io.Reader
}

// Path returns the source for a file, a directory or a named pipe.
func Path(path string) Source { return Source{Path: path} }

// Paths returns a source for each path.
func Paths(paths ...string) []Source {
	sources := make([]Source, len(paths))
	for i, path := range paths {
		sources[i] = Path(path)
	}
	return sources
}

// Reader returns the source for a stream, which errors call by name.
func Reader(name string, r io.Reader) Source { return Source{Path: name, Reader: r} }
