package flags

import "example.com/wordcount/mr/output"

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
		Name: "format", Option: "Options.Format", Arg: "NAME", Choices: formats, Commands: printing, set: text(&o.Output.Format),
		Help: "Choose the output format. `tsv` (default), `space` (for GloVe and SymSpell), `uniq` (as `uniq -c`), " +
			"`jsonl`, `csv` (for spreadsheets), `parquet`, `bars` (a chart for the terminal) or `none`.",
	}, {
		Name: "output", Short: "o", Arg: "FILE", Commands: printing, set: text(&o.OutputPath),
		Help: "Write to FILE, whole or not at all. A name that ends in `.csv`, `.jsonl` or `.parquet` chooses " +
			"that format, and a further `.gz` or `.zst` compresses.",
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
		Name: "store", Option: "Job.Store", Arg: "DIR", Commands: Count | Show, set: text(&o.Job.Store),
		Help: "Save the counts in the store DIR. A count adds only what the store lacks, goes on after a crash and " +
			"prints the store's total. `show` saves its sum as a new store.",
	}, {
		Name: "checkpoint", Arg: "TIME", Commands: Count, set: duration(&o.Job.Checkpoint),
		Help: "While files are read, save to the store at least this often. TIME is such as `30s` or `5m`; the default is `1m`.",
	}, {
		Name: "key", Arg: "KEY", Repeats: true, set: list(&o.Keys),
		Help: "Print the count of KEY alone. An absent key counts 0. With groups, each group that has KEY gets a line.",
	}, {
		Name: "prefix", Arg: "TEXT", set: raw(&o.Output.Query.Prefix),
		Help: "Print only keys that start with TEXT.",
	}, {
		Name: "partial", Option: "Job.Partial", Commands: Count | Show, set: on(&o.Job.Partial),
		Help: "Accept a store whose count has not finished, or a sum that lacks shards. Otherwise either ends in failure.",
	}}
}
