package flags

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
		Help: "In directories, also read names that start with a dot.",
	}, {
		Name: "files-from", Option: "Input.FilesFrom", Arg: "FILE", set: text(&in.FilesFrom),
		Help: "Read more paths from FILE, one a line. `-` is standard input.",
	}, {
		Name: "field", Option: "Input.Field", Arg: "NAME", set: text(&in.Field),
		Help: "Count the text in this JSON Lines key or Parquet column. `a.b` is nested. Missing and null values add nothing.",
	}, {
		Name: "counts", Option: "Input.Counts", set: on(&in.Counts),
		Help: "Add up lines of key, TAB, integer. This merges earlier outputs.",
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
