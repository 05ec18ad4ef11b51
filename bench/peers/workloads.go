package main

import "strings"

// A workload is one row of the comparison.
type workload struct {
	name, corpus string
	records      bool   // count the field "text"
	tokens       string // as wordcount's -t names them
	ngram, top   int
	memory       int64  // the budget in bytes, if any
	only         string // the corpus of phrases to count
	dictionary   string // the corpus of words to cut Chinese into
	kernel       string

	rival  string
	target float64 // the rival's time over ours that we aim for
	// baseline is the workload that the peer of that name has wordcount do instead.
	baseline string
}

const mib = 1 << 20

var workloads = []workload{
	{name: "kjv", corpus: "kjv", rival: "clickhouse", target: 13},
	{name: "linux", corpus: "linux", rival: "clickhouse", target: 7},
	{name: "linux-256M", corpus: "linux", memory: 256 * mib, rival: "clickhouse", target: 5.5},
	{name: "linux-3grams-512M", corpus: "linux", ngram: 3, memory: 512 * mib, rival: "clickhouse", target: 5},
	{name: "go-source", corpus: "go-source", rival: "clickhouse", target: 7},
	{name: "non-latin", corpus: "non-latin", rival: "clickhouse", target: 6},
	{name: "jsonl", corpus: "jsonl", records: true, rival: "clickhouse", target: 2.2},
	{name: "zst", corpus: "zst", records: true, rival: "clickhouse", target: 5},
	{name: "parquet", corpus: "parquet", records: true, rival: "clickhouse", target: 3.5},
	{name: "top", corpus: "docs.jsonl", records: true, ngram: 10, top: 100, memory: 256 * mib, rival: "clickhouse", target: 12},
	{name: "bzip2", corpus: "docs.jsonl.bz2", records: true, rival: "pipe", target: 0.7},
	{name: "xz", corpus: "docs.jsonl.xz", records: true, rival: "pipe", target: 0.7},

	{name: "docs", corpus: "docs.jsonl", records: true},
	{name: "docs-csv", corpus: "docs.csv", records: true, baseline: "docs", rival: "baseline", target: 1 / 2.},
	{name: "docs-json", corpus: "docs.json", records: true, baseline: "docs", rival: "baseline", target: 1 / 2.},
	{name: "docs-wet", corpus: "docs.wet", records: true, baseline: "docs", rival: "baseline", target: 1 / 2.},
	{name: "docs-arrow", corpus: "docs.arrow", records: true, baseline: "docs", rival: "baseline", target: 1 / 2.},
	{name: "only", corpus: "docs.jsonl", records: true, only: "13-grams", baseline: "docs", rival: "baseline", target: 1 / 2.},
	{name: "gpt2", corpus: "docs.jsonl", records: true, tokens: "gpt2", baseline: "docs", rival: "baseline", target: 1 / 2.},
	{name: "cl100k", corpus: "docs.jsonl", records: true, tokens: "cl100k", baseline: "docs", rival: "baseline", target: 1 / 2.},
	{name: "o200k", corpus: "docs.jsonl", records: true, tokens: "o200k", baseline: "docs", rival: "baseline", target: 1 / 2.},
	{name: "chinese", corpus: "han", dictionary: "jieba-words", rival: "jieba", target: 100},
	{name: "kjv-portable", corpus: "kjv", kernel: "go", baseline: "kjv", rival: "baseline", target: 1 / 3.5},

	{name: "log-lines", corpus: "log", tokens: "lines", rival: "coreutils", target: 10},
	{name: "1MB", corpus: "small"},
	{name: "300B", corpus: "tiny"},
}

func workloadName(w workload) string { return w.name }

// baselineWorkload returns the zero workload if there is no baseline.
func (w workload) baselineWorkload() workload {
	for _, other := range workloads {
		if other.name == w.baseline {
			return other
		}
	}
	return workload{}
}

// corpora lists what must be in the cache.
func (w workload) corpora() []string {
	return strings.Fields(strings.Join([]string{w.corpus, w.only, w.dictionary, w.baselineWorkload().corpus}, " "))
}

// hasOwnAnswer reports whether the output differs from the baseline's by design.
func (w workload) hasOwnAnswer() bool { return w.tokens != "" || w.only != "" }
