// Package manual renders the flag table for people and for shells: --help, the
// manual page, docs/flags.md and completions.
package manual

import (
	"strings"

	"example.com/wordcount/cmd/wordcount/internal/flags"
)

const tagline = "count words exactly, at any size, within a memory budget"

// An entry is a term and its meaning.
type entry struct{ term, meaning string }

func exitStatuses() []entry {
	return []entry{
		{"0", "Done."},
		{"1", "Failed. One line on standard error says why. A run that fails while counting prints no counts."},
		{"2", "Wrong usage."},
		{"128+N", "Stopped by signal N, after saving a checkpoint and removing temporary files. A second signal " +
			"stops at once. 141 means that the reader of the output closed the pipe."},
	}
}

func environment() []entry {
	return []entry{
		{"TMPDIR", "Where to spill without `--temp-dir`."},
		{"WORDCOUNT_KERNEL", "Forces the `go`, `avx2`, `avx512` or `neon` kernel in place of the fastest that the CPU runs."},
		{"WORDCOUNT_CPUPROFILE", "A file to write a CPU profile to, for `go tool pprof`."},
	}
}

// signature spells a flag as it is typed: "-k, --top N".
func signature(f flags.Flag) string {
	s := "--" + f.Name
	if f.Short != "" {
		s = "-" + f.Short + ", " + s
	}
	switch {
	case f.Implied != "":
		s += "[=" + f.Arg + "]"
	case f.Arg != "":
		s += " " + f.Arg
	}
	return s
}

// meaning is a flag's whole help.
func meaning(f flags.Flag) string {
	if f.Repeats {
		return f.Help + " May be repeated."
	}
	return f.Help
}

// summary is the first sentence of a flag's help, without its full stop.
func summary(f flags.Flag) string {
	first, _, _ := strings.Cut(f.Help, ". ")
	return plain(strings.TrimSuffix(first, "."))
}

func plain(text string) string { return strings.ReplaceAll(text, "`", "") }

// flagsOf lists a command's flags without their topics.
func flagsOf(c flags.Command) []flags.Flag {
	var all []flags.Flag
	for _, topic := range flags.Topics(c) {
		all = append(all, topic.Flags...)
	}
	return all
}
