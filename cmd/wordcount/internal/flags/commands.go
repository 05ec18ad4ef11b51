package flags

// A Command is what the first argument asks for. Each is one bit, so a union
// of them names the commands that take a flag.
type Command uint8

// The commands.
const (
	Count Command = 1 << iota
	Show
	Compare
	Hadoop

	Every = Count | Show | Compare | Hadoop
)

// A Usage describes a command to its users.
type Usage struct {
	Command  Command
	Name     string
	Synopsis string
	Summary  string
	Details  string
	Examples []Example
}

// An Example is a command line and what it is good for.
type Example struct{ Purpose, Line string }

// Usages lists the commands. The first is the default.
func Usages() []Usage {
	return []Usage{{
		Command: Count, Name: "count",
		Synopsis: "wordcount [count] [flags] [PATH...]",
		Summary:  "Count words in files and pipes",
		Details: "Prints each key, a TAB and its exact count, in byte order. Unless flags say otherwise, a key is " +
			"what lies between Unicode white space. Without a PATH, or for `-`, reads standard input. Directories are " +
			"walked. gzip, zstd, bzip2, xz, lz4, tar and zip are known by their content. Counts that outgrow " +
			"`--memory` spill to disk, and the answer stays the same.",
		Examples: []Example{
			{"The 20 most frequent words of a book", "wordcount -t words --lower --top 20 book.txt"},
			{"A faster sort | uniq -c | sort -rn", "wordcount -t lines --sort count access.log"},
			{"Trigrams of a JSON Lines dataset, within 8 GiB", "wordcount --field text -n 3 -S 8G -o trigrams.tsv.zst data/"},
			{"A count that goes on after a crash", "wordcount --store counts --format none data/"},
		},
	}, {
		Command: Show, Name: "show",
		Synopsis: "wordcount show [flags] STORE...",
		Summary:  "Print saved counts",
		Details: "Prints the counts that `--store` saved. Several stores are summed, if their keys were made " +
			"with the same flags.",
		Examples: []Example{
			{"Two saved counts", "wordcount show --key whale --key sea counts"},
			{"The ten most frequent keys that start with un", "wordcount show --prefix un --top 10 counts"},
			{"Two stores summed into a third", "wordcount show --store total --format none monday tuesday"},
		},
	}, {
		Command: Compare, Name: "compare",
		Synopsis: "wordcount compare [flags] A B",
		Summary:  "Rank the keys that set two stores apart",
		Details: "Prints each key, its count in store A, its count in store B, the log2 ratio of its relative " +
			"frequencies and its log-likelihood (G2), highest G2 first.",
		Examples: []Example{
			{"What changed most from one day to the next", "wordcount compare --top 20 monday tuesday"},
		},
	}, {
		Command: Hadoop, Name: "hadoop",
		Synopsis: "wordcount hadoop [flags] IN... OUT",
		Summary:  "Stand in for Hadoop's WordCount example",
		Details: "Makes the directory OUT and writes the part files that Hadoop's example would write for IN. " +
			"Paths may be `file://` URIs, and IN may be a glob.",
		Examples: []Example{
			{"Hadoop's output for four reducers", "wordcount hadoop -D mapreduce.job.reduces=4 input output"},
		},
	}}
}

// Names lists the commands in c.
func (c Command) Names() []string {
	var names []string
	for _, u := range Usages() {
		if c&u.Command != 0 {
			names = append(names, u.Name)
		}
	}
	return names
}
