package flags

import "example.com/wordcount/mr/output"

func (o *Options) inputFlags() []Flag {
	in := &o.Job.Input
	return []Flag{{
		Name: "glob", Short: "g", Arg: "GLOB", Repeats: true, set: list(&in.Globs),
		Help: "In directories, read only the files that match. `!GLOB` leaves files out. Selecting nothing is an error.",
	}, {
		Name: "members", Arg: "GLOB", Repeats: true, set: list(&in.Members),
		Help: "In archives, read only the members that match. `!GLOB` leaves members out.",
	}, {
		Name: "hidden", set: on(&in.Hidden),
		Help: "In directories, also read names that start with a dot.",
	}, {
		Name: "files-from", Arg: "FILE", set: text(&in.FilesFrom),
		Help: "Read more paths from FILE, one a line. `-` is standard input.",
	}, {
		Name: "field", Arg: "NAME", set: text(&in.Field),
		Help: "Count the text in this JSON Lines key or Parquet column. `a.b` is nested. Missing and null values add nothing.",
	}, {
		Name: "counts", set: on(&in.Counts),
		Help: "Add up lines of key, TAB, integer. This merges earlier outputs.",
	}, {
		Name: "encoding", Arg: "NAME", set: text(&in.Encoding),
		Help: "Decode the input from this encoding. Names are such as `gbk`, `big5` and `latin1`. The output is UTF-8.",
	}, {
		Name: "skip-bad", set: on(&in.SkipBad),
		Help: "Go on past unreadable files, damaged archives and bad records. Standard error says what was skipped.",
	}, {
		Name: "shard", Arg: "I/N", set: shard(&in.Shard, &in.Shards),
		Help: "Count only part I of N, from 0. Together the parts cover the input once, even if it is one file.",
	}, {
		Name: "no-mmap", Commands: Count | Hadoop, set: on(&in.NoMmap),
		Help: "Read files instead of mapping them.",
	}}
}

func (o *Options) keyFlags() []Flag {
	keys := &o.Job.Tokens
	return []Flag{{
		Name: "tokens", Short: "t", Arg: "KIND", set: text(&keys.Kind),
		Choices: []string{"space", "words", "letters", "chars", "lines"},
		Help: "Choose what a token is. `space` (default): what lies between white space. `words`: Unicode word " +
			"segments with a letter or digit. `letters`: runs of letters and marks. `chars`: each code point but " +
			"white space. `lines`: each line, even an empty one.",
	}, {
		Name: "delimiters", Short: "d", Arg: "BYTES", set: delimiters(&keys.Delimiters),
		Help: "Split at these ASCII bytes and at line ends. Escapes such as `\\t`, `\\0` and `\\x1f` are understood.",
	}, {
		Name: "regexp", Short: "e", Arg: "RE", set: text(&keys.Regexp),
		Help: "Take each match within a line as a token. If RE has groups, take the first. The syntax is RE2's.",
	}, {
		Name: "column", Short: "f", Arg: "N", set: atLeast(1, &keys.Column),
		Help: "Use only column N of each line. White space separates columns, and the first is 1.",
	}, {
		Name: "lower", Short: "i", set: on(&keys.Lower),
		Help: "Turn tokens into Unicode lower case.",
	}, {
		Name: "normalize", Arg: "FORM", Choices: []string{"nfc", "nfkc"}, set: text(&keys.Normalize),
		Help: "Bring the text into a Unicode normal form. FORM is `nfc` or `nfkc`.",
	}, {
		Name: "stopwords", Arg: "FILE", set: text(&o.Stopwords),
		Help: "Drop the tokens listed in FILE, one a line. They are normalized and lowered as the input is.",
	}, {
		Name: "min-length", Arg: "N", set: atLeast(0, &keys.MinLength),
		Help: "Drop tokens of fewer than N characters.",
	}, {
		Name: "max-length", Arg: "N", set: atLeast(1, &keys.MaxLength),
		Help: "Drop tokens of more than N characters.",
	}, {
		Name: "ngram", Short: "n", Arg: "N", set: ngram(&keys.NgramMin, &keys.NgramMax),
		Help: "Count runs of N tokens, joined by a space. `A-B` counts every length from A to B, up to 100. " +
			"A run stays within a record.",
	}, {
		Name: "record", Arg: "KIND", Choices: []string{"line", "file"}, set: text(&keys.Record),
		Help: "Choose what a record of plain text is. KIND is `line` (default) or `file`.",
	}, {
		Name: "doc-freq", set: on(&keys.DocFreq),
		Help: "Count a key at most once in a record.",
	}}
}

func (o *Options) outputFlags() []Flag {
	const printing = Count | Show | Compare
	var formats []string
	for _, format := range output.Formats() {
		formats = append(formats, string(format))
	}
	return []Flag{{
		Name: "sort", Arg: "ORDER", Choices: []string{"key", "count"}, set: text(&o.sort),
		Help: "Order the output. `key` (default): by bytes. `count`: highest first, ties by key.",
	}, {
		Name: "top", Short: "k", Arg: "N", Commands: printing, set: atLeast(1, &o.Output.Query.Top),
		Help: "Print only the N keys that rank highest. They come highest first unless `--sort key` is given.",
	}, {
		Name: "min-count", Arg: "N", Commands: printing, set: optional(&o.Output.Query.Min),
		Help: "Print only keys whose total reaches N.",
	}, {
		Name: "format", Arg: "NAME", Choices: formats, Commands: printing, set: text(&o.Output.Format),
		Help: "Choose the output format. `tsv` (default), `space` (for GloVe and SymSpell), `uniq` (as `uniq -c`), " +
			"`jsonl`, `csv` (for spreadsheets), `parquet`, `bars` (a chart for the terminal) or `none`.",
	}, {
		Name: "output", Short: "o", Arg: "FILE", Commands: printing, set: text(&o.OutputPath),
		Help: "Write to FILE, whole or not at all. A name that ends in `.gz` or `.zst` compresses.",
	}, {
		Name: "report", Arg: "FILE", set: text(&o.Report),
		Help: "Also write an HTML page about the counts. It has totals, top keys, a Zipf plot, coverage and key lengths.",
	}, {
		Name: "stats", Arg: "STYLE", Choices: []string{"text", "json"}, Implied: "text", set: text(&o.Stats),
		Help: "Print totals, times and peak memory on standard error. `--stats=json` prints them as one line of JSON.",
	}, {
		Name: "progress", Arg: "WHEN", Choices: []string{"auto", "always", "never"}, Commands: Every, set: text(&o.Progress),
		Help: "Show progress on standard error. `auto` (default): on a terminal, after half a second. Or `always`, or `never`.",
	}}
}

func (o *Options) storeFlags() []Flag {
	return []Flag{{
		Name: "store", Arg: "DIR", Commands: Count | Show, set: text(&o.Job.Store),
		Help: "Save the counts in the store DIR. A count adds only what the store lacks, goes on after a crash and " +
			"prints the store's total. `show` saves its sum as a new store.",
	}, {
		Name: "checkpoint", Arg: "TIME", Commands: Count, set: duration(&o.Job.Checkpoint),
		Help: "Save to the store at least this often. TIME is such as `30s` or `5m`; the default is `1m`.",
	}, {
		Name: "key", Arg: "KEY", Repeats: true, set: list(&o.Keys),
		Help: "Print the count of KEY alone. An absent key counts 0.",
	}, {
		Name: "prefix", Arg: "TEXT", set: raw(&o.Output.Query.Prefix),
		Help: "Print only keys that start with TEXT.",
	}, {
		Name: "partial", Commands: Count | Show, set: on(&o.Partial),
		Help: "Accept a store whose count has not finished. Otherwise printing one ends in failure.",
	}}
}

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
		Name: "memory", Short: "S", Arg: "SIZE", set: memory(&o.Memory),
		Help: "Keep the whole process within SIZE of resident memory. SIZE is such as `512M`, `8G` or `25%`, in powers " +
			"of 1024, and at least `64M`. The default is half of what the machine or its container has.",
	}, {
		Name: "temp-dir", Short: "T", Arg: "DIR", set: text(&o.Job.TempDir),
		Help: "Spill into a private directory under DIR. The default is `$TMPDIR`, or else a system directory on disk. " +
			"Expect about 8 bytes for each distinct word, and more for longer keys.",
	}, {
		Name: "spill-codec", Arg: "NAME", Choices: []string{"s2", "zstd"}, set: text(&o.Job.SpillCodec),
		Help: "Choose how spills are compressed. `s2` (default) is faster; `zstd` suits slow or small disks.",
	}, {
		Name: "split-size", Arg: "SIZE", Commands: Count | Hadoop, set: size(&o.Job.SplitSize),
		Help: "Hand out the input in tasks of SIZE bytes. The counts do not depend on it.",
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
