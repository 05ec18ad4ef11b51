package flags

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"example.com/wordcount/mr/output"
)

// Parse reads the arguments that follow the program's name. Every error is a
// usage error. It touches no file.
func Parse(args []string) (*Options, error) {
	o := &Options{Command: Count, Progress: "auto"}
	for _, u := range Usages() {
		if len(args) > 0 && args[0] == u.Name {
			o.Command, args = u.Command, args[1:]
			break
		}
	}

	// The flags of other commands are registered too, to say where they belong.
	set := pflag.NewFlagSet("wordcount", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	for _, topic := range o.table() {
		for _, f := range topic.Flags {
			set.FuncP(f.Name, f.Short, "", func(value string) error { return f.apply(o.Command, value) })
			set.Lookup(f.Name).NoOptDefVal = f.Implied
			if f.Arg == "" {
				set.Lookup(f.Name).NoOptDefVal = "true"
			}
		}
	}
	if err := set.Parse(args); err != nil {
		if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
			return nil, invalid.Unwrap()
		}
		return nil, fmt.Errorf("%w; --help lists the flags", err)
	}
	o.Args = set.Args()
	if o.Help || o.Version || o.Generate != "" {
		return o, nil
	}

	if o.OutputPath == "-" {
		o.OutputPath = ""
	}
	o.Output.Compress = output.CompressionFor(o.OutputPath)
	o.Output.Format = cmp.Or(o.Output.Format, output.FormatFor(o.OutputPath))
	o.Output.Query.ByCount = o.sort == "count" || o.sort == "" && o.Output.Query.Top > 0
	if err := o.check(); err != nil {
		return nil, err
	}
	return o, nil
}

func (f *Flag) apply(c Command, value string) error {
	if f.Commands&c == 0 {
		return fmt.Errorf("--%s is a flag of %s, not of %s", f.Name, join(f.Commands.Names(), "and"), c.Names()[0])
	}
	if f.Choices != nil && !slices.Contains(f.Choices, value) {
		return fmt.Errorf("--%s %q: must be %s", f.Name, value, join(f.Choices, "or"))
	}
	if err := f.set(value); err != nil {
		return fmt.Errorf("--%s %q: %w", f.Name, value, err)
	}
	return nil
}

// otherCompressions end the names of files that their readers would not expect to be plain.
var otherCompressions = []string{".xz", ".bz2", ".lz4", ".lzma", ".lz", ".lzo", ".br", ".snappy", ".sz", ".deflate", ".z", ".zstd", ".gzip", ".zip", ".7z", ".tgz"}

// check refuses the combinations that only the command can judge. The library
// judges the job.
func (o *Options) check() error {
	q := o.Output.Query
	switch {
	case o.Command == Show && len(o.Args) == 0:
		return errors.New("show needs a store: wordcount show STORE")
	case o.Command == Compare && len(o.Args) != 2:
		return errors.New("compare needs two stores: wordcount compare A B")
	case slices.Contains(o.Args, ""):
		return errors.New("a path is empty")
	case o.Job.Checkpoint != 0 && o.Job.Store == "":
		return errors.New("--checkpoint needs --store, which says where to save")
	case o.Job.Input.FilesFrom == "-" && slices.Contains(o.Args, "-"):
		return errors.New("standard input cannot be both the text and the list for --files-from")
	case o.OutputPath != "" && o.Output.Format == output.None:
		return errors.New("--format none leaves nothing to write to --output")
	case slices.Contains(otherCompressions, strings.ToLower(filepath.Ext(o.OutputPath))):
		return fmt.Errorf("--output %q: only .gz and .zst are written; for %s, pipe the output through its compressor", o.OutputPath, filepath.Ext(o.OutputPath))
	case o.Report != "" && o.Job.Input.By != "":
		return errors.New("--report describes one vocabulary, so it excludes --by")
	case o.Report == "-":
		return errors.New("--report needs the name of a file")
	case o.Report != "" && filepath.Clean(o.Report) == filepath.Clean(o.OutputPath):
		return errors.New("--output and --report name the same file")
	case o.Keys != nil && (q.Prefix != nil || q.Top > 0 || q.Min != nil || o.sort != ""):
		return errors.New("--key prints the keys as given, so it excludes --prefix, --top, --min-count and --sort")
	case o.Keys != nil && o.Report != "":
		return errors.New("--key leaves nothing for --report to describe")
	}
	return nil
}

// join lists words as a sentence would: "a, b or c".
func join(words []string, conjunction string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
