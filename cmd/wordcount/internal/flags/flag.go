// Package flags declares the command line and parses it.
//
// Each flag is one entry in a table that holds its names, its help, the
// commands that take it and where its value goes. The parser, --help, the
// manual page, the completions and docs/flags.md all read that table.
package flags

import (
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output"
)

// Options is a parsed command line. Flags that the library understands go
// straight into Job and Output.
type Options struct {
	Command Command
	Args    []string

	Job    mr.Job
	Output output.Options

	Stopwords  string
	Dictionary string
	OutputPath string // empty for standard output
	Report     string
	Stats      string // empty, "text" or "json"
	Progress   string // "auto", "always" or "never"
	Memory     int64  // of the whole process; 0 for the default
	Keys       []string
	Defines    []string

	Help, Version bool
	Generate      string

	sort string
}

// A Flag is one entry of the table.
type Flag struct {
	Name, Short string
	Option      string // what the library's errors call it
	Arg         string // names the value in help; empty for a switch
	Help        string // the first sentence stands alone; `code` is in backquotes
	Choices     []string
	Implied     string // the value if none is attached, which makes it optional
	Repeats     bool
	Commands    Command // zero means those of the flag's topic

	set setter
}

// A Topic is a group of flags under one heading.
type Topic struct {
	Title string
	Flags []Flag

	commands Command
}

// Topics lists the flags that any command in c takes.
func Topics(c Command) []Topic {
	var topics []Topic
	for _, topic := range new(Options).table() {
		var taken []Flag
		for _, f := range topic.Flags {
			if f.Commands&c != 0 {
				taken = append(taken, f)
			}
		}
		if topic.Flags = taken; taken != nil {
			topics = append(topics, topic)
		}
	}
	return topics
}

// table returns every flag, bound to o.
func (o *Options) table() []Topic {
	topics := []Topic{
		{Title: "Input", Flags: o.inputFlags(), commands: Count},
		{Title: "Keys", Flags: o.keyFlags(), commands: Count},
		{Title: "Output", Flags: o.outputFlags(), commands: Count | Show},
		{Title: "Stores", Flags: o.storeFlags(), commands: Show},
		{Title: "Hadoop", Flags: o.hadoopFlags(), commands: Hadoop},
		{Title: "Machine", Flags: o.machineFlags(), commands: Every},
		{Title: "About", Flags: o.aboutFlags(), commands: Every},
	}
	for _, topic := range topics {
		for i := range topic.Flags {
			if f := &topic.Flags[i]; f.Commands == 0 {
				f.Commands = topic.commands
			}
		}
	}
	return topics
}
