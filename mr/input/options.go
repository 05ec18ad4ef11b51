package input

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
	// Hidden includes, in directories and archives, the names that start with a
	// dot and those that Spark and the Finder put beside the data.
	Hidden bool
	// FilesFrom names a file of further paths, one a line.
	FilesFrom string
	// Exclude lists files and directories that are left out of directories.
	Exclude []string
	// Pre is a shell command that is run for each file, and whose output is read in
	// the file's place. The file is its standard input, and the path is in
	// $WORDCOUNT_FILE. A path with "://" is left for the command to fetch.
	Pre string

	// Field makes the input records, and names the field that holds the text.
	// "a.b" is nested, and lists on the way are entered.
	Field string
	// Fields names further fields.
	Fields []string
	// Where keeps only the records that meet every condition.
	Where []Condition
	// By counts each value of that field apart, or each file if it is [ByFile].
	By string
	// Counts reads keys with their counts, in any format of package output, and adds them up.
	// A By other than ByFile then says that they have groups, and a kind of token that holds line ends that their lines have escapes.
	Counts bool
	// Format overrules what a file's name says of its records: "json", "csv" or
	// "tsv" and, with Counts, "space" or "uniq".
	Format string
	// Encoding names the input's character encoding, such as "gbk" or "latin1".
	Encoding string
	// Text reads as text what looks like something else, such as a picture or a PDF.
	Text bool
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

// A Condition holds for a record in which some value of Field is Value or, with
// Not, none is. A field without a value is taken as empty.
type Condition struct {
	Field, Value string
	Not          bool
}

// ParseCondition reads FIELD=VALUE or FIELD!=VALUE.
func ParseCondition(text string) (Condition, error) {
	field, value, ok := strings.Cut(text, "=")
	field, not := strings.CutSuffix(field, "!")
	if !ok || field == "" {
		return Condition{}, errors.New("must be FIELD=VALUE or FIELD!=VALUE")
	}
	return Condition{field, value, not}, nil
}

// String spells the condition as ParseCondition reads it.
func (c Condition) String() string {
	if c.Not {
		return c.Field + "!=" + c.Value
	}
	return c.Field + "=" + c.Value
}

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
		return fmt.Errorf("Input.Globs: %w", err)
	}
	if _, err := glob.Compile(o.Members); err != nil {
		return fmt.Errorf("Input.Members: %w", err)
	}
	if _, err := charset.Lookup(o.Encoding); err != nil {
		return fmt.Errorf("Input.Encoding: %w", err)
	}
	const mostFields = 1000
	fields := o.AllFields()
	switch {
	case o.Shards < 0 || o.Shard < 0 || o.Shard >= max(o.Shards, 1):
		return fmt.Errorf("Input.Shard %d/%d: want I/N with 0 <= I < N", o.Shard, o.Shards)
	case slices.Contains(fields, ""):
		return errors.New("Input.Field must not be empty")
	case len(fields)+len(o.Where) > mostFields:
		return fmt.Errorf("a job may name at most %d fields", mostFields)
	case o.Counts && len(fields)+len(o.Where) > 0:
		return errors.New("Input.Counts reads keys with their counts, which have no Input.Field to choose or filter by")
	case o.Format != "" && !o.Counts && len(fields) == 0:
		return errors.New("Input.Format says how records are written, so it needs Input.Field or Input.Counts")
	}
	return nil
}
