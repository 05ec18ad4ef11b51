package input

import (
	"errors"
	"fmt"

	"example.com/wordcount/mr/internal/charset"
	"example.com/wordcount/mr/internal/glob"
)

// Options select and decode the input. The zero value reads everything as UTF-8 text.
type Options struct {
	// Globs select among the files of directories. A pattern without a slash
	// matches a name at any depth, one with a slash the path below the directory,
	// and one that starts with "!" excludes. Selecting nothing is an error.
	Globs []string
	// Members select among the members of archives, as Globs do among files.
	Members []string
	// Hidden includes names that start with a dot in directories.
	Hidden bool
	// FilesFrom names a file of further paths, one a line.
	FilesFrom string
	// Exclude lists files and directories that are left out of directories.
	Exclude []string

	// Field makes the input records, and names the field that holds the text.
	// "a.b" is nested, and lists on the way are entered.
	Field string
	// Fields names further fields.
	Fields []string
	// By counts each value of that field apart, or each file if it is [ByFile].
	By string
	// Counts reads lines of a key, a TAB and an integer, and adds them up.
	Counts bool
	// Encoding names the input's character encoding, such as "gbk" or "latin1".
	Encoding string
	// SkipBad goes on past unreadable files, damaged archives and bad records.
	SkipBad bool

	// Shard and Shards select part Shard (from 0) of Shards parts, which together
	// cover the input exactly once. Zero Shards is the whole input.
	Shard, Shards int
	// NoMmap reads files instead of mapping them.
	NoMmap bool
}

// ByFile is the By that makes a group of each file or member.
const ByFile = "@file"

// AllFields returns Field, if it is set, and Fields.
func (o Options) AllFields() []string {
	if o.Field == "" {
		return o.Fields
	}
	return append([]string{o.Field}, o.Fields...)
}

// Validate reports options that are malformed or contradict each other.
func (o Options) Validate() error {
	if _, err := glob.Compile(o.Globs); err != nil {
		return fmt.Errorf("--glob: %w", err)
	}
	if _, err := glob.Compile(o.Members); err != nil {
		return fmt.Errorf("--members: %w", err)
	}
	if _, err := charset.Lookup(o.Encoding); err != nil {
		return fmt.Errorf("--encoding: %w", err)
	}
	if o.Shards < 0 || o.Shard < 0 || o.Shard >= max(o.Shards, 1) {
		return fmt.Errorf("--shard %d/%d: want I/N with 0 <= I < N", o.Shard, o.Shards)
	}
	if o.Counts && o.Field != "" {
		return errors.New("--counts reads lines of key<TAB>integer, which have no --field")
	}
	return nil
}
