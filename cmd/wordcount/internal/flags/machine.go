package flags

func (o *Options) hadoopFlags() []Flag {
	return []Flag{{
		Name: "define", Short: "D", Arg: "KEY=VALUE", Repeats: true, set: list(&o.Defines),
		Help: "Set a Hadoop property. `mapreduce.job.reduces` is the number of part files. Tuning properties are " +
			"accepted; others that would change the output are honoured or refused.",
	}}
}

func (o *Options) machineFlags() []Flag {
	return []Flag{{
		Name: "threads", Short: "j", Arg: "N", set: atLeast(1, &o.Job.Threads),
		Help: "Use at most N workers. The default is every CPU that the process may use.",
	}, {
		Name: "memory", Option: "Job.Memory", Short: "S", Arg: "SIZE", set: memory(&o.Memory),
		Help: "Keep the whole process within SIZE of resident memory. SIZE is such as `512M`, `8G` or `25%`, in powers " +
			"of 1024, and at least `64M`. The default is half of what the machine or its container has.",
	}, {
		Name: "temp-dir", Option: "Job.TempDir", Short: "T", Arg: "DIR", set: text(&o.Job.TempDir),
		Help: "Spill into a private directory under DIR. The default is `$TMPDIR`, or else a system directory on disk. " +
			"Expect about 8 bytes for each distinct word, and more for longer keys.",
	}, {
		Name: "spill-codec", Option: "Job.SpillCodec", Arg: "NAME", Choices: []string{"s2", "zstd"}, set: text(&o.Job.SpillCodec),
		Help: "Choose how spills are compressed. `s2` (default) is faster; `zstd` suits slow or small disks.",
	}, {
		Name: "split-size", Arg: "SIZE", Commands: Count | Hadoop, set: size(&o.Job.SplitSize),
		Help: "Hand out the input in splits of SIZE bytes. The counts do not depend on it.",
	}}
}

func (o *Options) aboutFlags() []Flag {
	return []Flag{{
		Name: "help", Short: "h", set: on(&o.Help),
		Help: "Print the command's help.",
	}, {
		Name: "version", Short: "V", set: on(&o.Version),
		Help: "Print the version.",
	}, {
		Name: "generate", Arg: "WHAT", Choices: []string{"man", "bash", "zsh", "fish"}, set: text(&o.Generate),
		Help: "Print the manual page or a shell's completions. WHAT is `man`, `bash`, `zsh` or `fish`.",
	}}
}
