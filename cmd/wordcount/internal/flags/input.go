package flags

import "example.com/wordcount/mr/input"

func (o *Options) inputFlags() []Flag {
	in := &o.Job.Input
	return []Flag{{
		Name: "glob", Option: "Input.Globs", Short: "g", Arg: "GLOB", Repeats: true, set: list(&in.Globs),
		Help: "In directories, read only the files that match. `!GLOB` leaves files out. Selecting nothing is an error.",
	}, {
		Name: "members", Option: "Input.Members", Arg: "GLOB", Repeats: true, set: list(&in.Members),
		Help: "In archives, read only the members that match. `!GLOB` leaves members out.",
	}, {
		Name: "hidden", Option: "Input.Hidden", set: on(&in.Hidden),
		Help: "In directories and archives, also read names that start with a dot. That includes what Spark and the Finder leave behind.",
	}, {
		Name: "files-from", Option: "Input.FilesFrom", Arg: "FILE", set: text(&in.FilesFrom),
		Help: "Read more paths from FILE, one a line. `-` is standard input.",
	}, {
		Name: "pre", Option: "Input.Pre", Arg: "COMMAND", set: text(&in.Pre),
		Help: "Read what a shell command prints for each file. The file is its standard input, and the path is in " +
			"`$WORDCOUNT_FILE`. A path with `://` is left for COMMAND to fetch.",
	}, {
		Name: "field", Option: "Input.Field", Arg: "PATH", Repeats: true, set: list(&in.Fields),
		Help: "Count this field of JSON, CSV, TSV, WET, Parquet or Arrow records. `a.b` is nested, and lists are " +
			"entered. Missing and null values add nothing.",
	}, {
		Name: "where", Option: "Input.Where", Arg: "PATH=VALUE", Repeats: true, set: condition(&in.Where),
		Help: "Count only the records in which that field is VALUE. `PATH!=VALUE` counts the others.",
	}, {
		Name: "by", Option: "Input.By", Arg: "PATH", set: text(&in.By),
		Help: "Count for each value of that field apart. `@file` counts for each file. Lines are then group, key and count.",
	}, {
		Name: "counts", Option: "Input.Counts", set: on(&in.Counts),
		Help: "Add up keys that come with their counts. This merges earlier outputs, in any format but `bars`. " +
			"If they were made with `--by`, `-t whole` or a GPT tokenizer, give that again.",
	}, {
		Name: "input-format", Option: "Input.Format", Arg: "NAME", Choices: []string{"json", "csv", "tsv", "space", "uniq"}, set: text(&in.Format),
		Help: "Say how records are written, whatever the files are called. NAME is `json`, `csv` or `tsv` and, with " +
			"`--counts`, `space` or `uniq`.",
	}, {
		Name: "text", Option: "Input.Text", Short: "a", Commands: Count | Hadoop, set: on(&in.Text),
		Help: "Read as text even what looks like a picture, a PDF or the like.",
	}, {
		Name: "encoding", Option: "Input.Encoding", Arg: "NAME", set: text(&in.Encoding),
		Help: "Decode the input from this encoding. Names are such as `gbk`, `big5` and `latin1`. The output is UTF-8.",
	}, {
		Name: "skip-bad", Option: "Input.SkipBad", set: on(&in.SkipBad),
		Help: "Go on past unreadable files, damaged archives and bad records. Standard error says what was skipped.",
	}, {
		Name: "shard", Option: "Input.Shard", Arg: "I/N", set: shard(&in.Shard, &in.Shards),
		Help: "Count only part I of N, from 0. Together the parts cover the input once, even if it is one file.",
	}, {
		Name: "no-mmap", Commands: Count | Hadoop, set: on(&in.NoMmap),
		Help: "Read files instead of mapping them.",
	}}
}

func condition(to *[]input.Condition) setter {
	return func(s string) error {
		c, err := input.ParseCondition(s)
		*to = append(*to, c)
		return err
	}
}
