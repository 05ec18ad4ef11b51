// Package output writes the result of a job in the formats that people use, and sums it up.
//
// Every format is an [mr.Encoder], so formatting and compression run on all of the result's
// workers and only the last write is serial. The bytes of text formats depend on nothing but
// the pairs.
package output

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/wordcount/mr"
)

// Format names a way to write pairs. The empty Format is TSV.
type Format string

// The formats.
const (
	TSV     Format = "tsv"     // key, TAB, count
	Space   Format = "space"   // key, space, count
	Uniq    Format = "uniq"    // as GNU uniq -c
	JSONL   Format = "jsonl"   // {"key":…,"count":…}, with key_base64 for a key that is not UTF-8
	CSV     Format = "csv"     // with a header, and an apostrophe before what would start a formula
	Parquet Format = "parquet" // the keys are strings if all are UTF-8, and binary otherwise
	Bars    Format = "bars"    // a bar chart for a terminal
	None    Format = "none"    // nothing, though Query.Observe still sees the pairs
)

// Formats returns every format.
func Formats() []Format { return []Format{TSV, Space, Uniq, JSONL, CSV, Parquet, Bars, None} }

// Validate reports whether f is a known format.
func (f Format) Validate() error {
	if f != "" && !slices.Contains(Formats(), f) {
		return fmt.Errorf("unknown format %q: Options.Format takes one of %v", string(f), Formats())
	}
	return nil
}

// Compression names a way to compress the output. The empty Compression is none.
type Compression string

// The compressions. Both are written as a series of independent members or frames.
const (
	Gzip Compression = "gzip"
	Zstd Compression = "zstd"
)

// CompressionFor returns the compression that a file's name calls for.
func CompressionFor(path string) Compression {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		return Gzip
	case ".zst":
		return Zstd
	}
	return ""
}

// FormatFor returns the format that a file's name calls for, before any ending of a compression. It may be empty.
func FormatFor(path string) Format {
	if CompressionFor(path) != "" {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	switch f := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))); f {
	case CSV, JSONL, Parquet:
		return f
	default:
		return ""
	}
}

// Options say what to write and how. The zero value is every pair, in key order, as TSV.
type Options struct {
	Format   Format
	Query    mr.Query
	Compress Compression
	// Terminal shows as escapes whatever in a key could command a terminal or reorder its line.
	Terminal bool
	// Escape makes TSV, Space and Uniq write backslash, TAB, LF and CR in every key as \\, \t, \n and \r.
	// Write sets it if [mr.Result.HoldsLineEnds]. Without it, only groups, and keys that hold an LF, are escaped.
	Escape bool
	// Width is the number of columns that Bars fills; 0 is 80.
	Width int
}

func (o Options) style() style { return style{o.Format, o.Terminal, o.Escape} }

// Validate reports options that cannot be written, so that a caller can fail before counting.
func (o Options) Validate() error {
	switch {
	case o.Compress != "" && o.Compress != Gzip && o.Compress != Zstd:
		return fmt.Errorf("unknown compression %q", string(o.Compress))
	case o.Terminal && o.Format == Parquet:
		return errors.New("Options.Format parquet is binary and is not written to a terminal")
	}
	return o.Format.Validate()
}

// Written describes what was written.
type Written struct {
	// InvalidUTF8 is set if some key is not UTF-8.
	InvalidUTF8 bool
}
