package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/wordcount/bench/internal/measure"
)

// A task is a workload, with the places and threads that one run may use.
type task struct {
	workload
	wordcount, cache, out, temp string
	threads                     int
}

func (t task) path(corpus string) string { return filepath.Join(t.cache, corpus) }

// isWordsOrLines reports whether the task is one for any tool that counts.
func (t task) isWordsOrLines() bool {
	return t.baseline == "" && t.dictionary == "" && t.rival != "pipe"
}

// A contender is a way to do a task.
type contender struct {
	name    string
	version []string                   // a command that prints it, and fails if the tool is missing
	format  string                     // of its output, as wordcount names it
	command func(task) measure.Command // has no Args if the tool cannot do the task
}

var ours = contender{name: "wordcount", format: "tsv", command: wordcount}

var peers = []contender{
	{"clickhouse", chdb("SELECT version() FORMAT TSV"), "tsv", clickhouse},
	{"duckdb", []string{"duckdb", "--version"}, "tsv", duckdb},
	{"coreutils", []string{"sort", "--version"}, "uniq", coreutils},
	{"jieba", []string{"python3", "-c", "import jieba; print(jieba.__version__)"}, "tsv", jieba},
	{"pipe", []string{"lbzip2", "--version"}, "tsv", pipe},

	// wordcount itself, set up in other ways.
	{"baseline", nil, "tsv", baseline},
	{"avx2", nil, "tsv", withKernel("avx2")},
	{"portable", nil, "tsv", withKernel("go")},
	{"one-thread", nil, "tsv", withFlags("-j", "1")},
	{"64-threads", nil, "tsv", withFlags("-j", "64")},
	{"no-mmap", nil, "tsv", withFlags("--no-mmap")},
}

func wordcount(t task) measure.Command {
	c := measure.Command{Args: []string{t.wordcount, t.path(t.corpus), "-o", t.out, "-T", t.temp, "-j", strconv.Itoa(t.threads)}}
	flag := func(given bool, name, value string) {
		if given {
			c.Args = append(c.Args, name, value)
		}
	}
	flag(t.records, "--field", "text")
	flag(t.tokens != "", "-t", t.tokens)
	flag(t.ngram > 0, "-n", strconv.Itoa(t.ngram))
	flag(t.top > 0, "--top", strconv.Itoa(t.top))
	flag(t.memory > 0, "-S", fmt.Sprintf("%dM", t.memory/mib))
	flag(t.only != "", "--only", t.path(t.only))
	flag(t.dictionary != "", "--dictionary", t.path(t.dictionary))
	if t.kernel != "" {
		c.Env = []string{"WORDCOUNT_KERNEL=" + t.kernel}
	}
	return c
}

func withFlags(flags ...string) func(task) measure.Command {
	return func(t task) measure.Command {
		c := wordcount(t)
		c.Args = append(c.Args, flags...)
		return c
	}
}

func withKernel(name string) func(task) measure.Command {
	return func(t task) measure.Command {
		t.kernel = name
		return wordcount(t)
	}
}

func baseline(t task) measure.Command {
	if t.baseline == "" {
		return measure.Command{}
	}
	t.workload = t.baselineWorkload()
	return wordcount(t)
}

// pipe has a native program decompress on the same cores.
func pipe(t task) measure.Command {
	decoder, ok := map[string]string{".bz2": "lbzip2 -dc -n", ".xz": "xz -dc -T"}[filepath.Ext(t.corpus)]
	if !ok {
		return measure.Command{}
	}
	args := wordcount(t).Args
	args[1] = "-"
	script := fmt.Sprintf(`%s%d <"$0" | "$@"`, decoder, t.threads)
	return measure.Command{Args: append([]string{"bash", "-o", "pipefail", "-c", script, t.path(t.corpus)}, args...)}
}

func jieba(t task) measure.Command {
	const script = `import collections, sys, jieba
words, text, out = sys.argv[1:]
jieba.set_dictionary(words)
counts = collections.Counter(w for line in open(text, encoding="utf-8") for w in jieba.cut(line.strip(), HMM=False))
open(out, "w", encoding="utf-8").writelines(f"{w}\t{n}\n" for w, n in sorted(counts.items()))`
	if t.dictionary == "" {
		return measure.Command{}
	}
	return measure.Command{Args: []string{"python3", "-c", script, t.path(t.dictionary), t.path(t.corpus), t.out}, Env: []string{"TMPDIR=" + t.temp}}
}

func chdb(sql string) []string {
	return []string{"node", "-e", `try { process.stdout.write(require("chdb").query(process.argv[1])) }
		catch (e) { console.error(e.message); process.exit(1) }`, sql}
}

// files returns a pattern for the files of the corpus.
func (t task) files() string {
	if t.records && filepath.Ext(t.corpus) == "" { // a folder of shards
		return literal(t.path(t.corpus) + "/*")
	}
	return literal(t.path(t.corpus))
}

func clickhouse(t task) measure.Command {
	if !t.isWordsOrLines() && t.only == "" {
		return measure.Command{}
	}
	format := "LineAsString"
	if t.corpus == "parquet" {
		format = "Parquet"
	} else if t.records {
		format = "JSONEachRow"
	}
	from, key := fmt.Sprintf("file(%s, %s, 'text String')", t.files(), format), "arrayJoin(splitByWhitespace(text))"
	where, order := "", "w"
	if t.only != "" {
		t.ngram, where = phraseTokens, fmt.Sprintf("WHERE w IN (SELECT line FROM file(%s, LineAsString))", literal(t.path(t.only)))
	}
	if t.top > 0 { // the budget is for wordcount alone
		t.memory, order = 0, fmt.Sprint("count() DESC, w LIMIT ", t.top)
	}
	if t.ngram > 0 {
		from, key = fmt.Sprintf("(SELECT splitByWhitespace(text) t FROM %s)", from), ngrams(t.ngram)
	} else if t.tokens == "lines" {
		key = "text"
	}
	sql := fmt.Sprintf(`INSERT INTO FUNCTION file(%s, TSVRaw) SELECT %s w, count() FROM %s %s GROUP BY w ORDER BY %s
		SETTINGS max_threads = %d, storage_file_read_method = 'pread', engine_file_truncate_on_insert = 1`,
		literal(t.out), key, from, where, order, t.threads)
	if t.memory > 0 {
		sql += fmt.Sprintf(`, max_bytes_before_external_group_by = %d, max_bytes_before_external_sort = %d,
			max_bytes_ratio_before_external_group_by = 0, max_bytes_ratio_before_external_sort = 0`, t.memory/2, t.memory/4)
	}
	return measure.Command{Args: chdb(sql), Env: []string{"TMPDIR=" + t.temp}}
}

// ngrams joins n slices of the tokens t, each one token further on.
func ngrams(n int) string {
	var names, slices []string
	for i := 1; i < n; i++ {
		names, slices = append(names, fmt.Sprint("a", i)), append(slices, fmt.Sprintf("arraySlice(t, %d, %d)", i, i-n))
	}
	return fmt.Sprintf("arrayJoin(arrayMap((%s, z) -> concat(%s, ' ', z), %s, arraySlice(t, %d)))",
		strings.Join(names, ", "), strings.Join(names, ", ' ', "), strings.Join(slices, ", "), n)
}

func duckdb(t task) measure.Command {
	// Cleaned text has no byte 1, so each line is one column.
	from := fmt.Sprintf(`read_csv(%s, columns = {'text': 'VARCHAR'}, delim = chr(1), quote = '', escape = '',
		new_line = '\n', header = false, auto_detect = false)`, t.files())
	spaced := "replace(replace(text, chr(9), ' '), chr(12), ' ')"
	if t.corpus == "parquet" {
		from = fmt.Sprintf("read_parquet(%s)", t.files())
	} else if t.records {
		from = fmt.Sprintf("read_ndjson(%s, columns = {'text': 'VARCHAR'})", t.files())
	}
	if t.records {
		spaced = fmt.Sprintf("replace(%s, chr(10), ' ')", spaced)
	}
	keys := fmt.Sprintf("(SELECT unnest(string_split(%s, ' ')) w FROM %s) WHERE w <> ''", spaced, from)
	switch {
	case t.ngram > 0, !t.isWordsOrLines():
		return measure.Command{}
	case t.tokens == "lines":
		keys = fmt.Sprintf("(SELECT text w FROM %s)", from)
	}
	sql := fmt.Sprintf("SET threads = %d; SET temp_directory = %s;", t.threads, literal(t.temp))
	if t.memory > 0 {
		sql += fmt.Sprintf("SET memory_limit = '%dMiB';", t.memory>>20)
	}
	sql += fmt.Sprintf(`COPY (SELECT w, count(*) FROM %s GROUP BY w ORDER BY w)
		TO %s (FORMAT csv, DELIMITER '\t', QUOTE '', ESCAPE '', HEADER false)`, keys, literal(t.out))
	return measure.Command{Args: []string{"duckdb", "-c", sql}}
}

func literal(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

func coreutils(t task) measure.Command {
	sort := fmt.Sprintf("sort --parallel=%d", t.threads)
	if t.memory > 0 {
		sort += fmt.Sprintf(" -S %db", t.memory)
	}
	// sed drops the empty token that tr makes of white space at the very start.
	script := `tr -s ' \t\f' '\n' <"$1" | ` + sort + ` | uniq -c | sed '1{/^ *1 $/d}' >"$2"`
	switch {
	case t.ngram > 0, t.records, !t.isWordsOrLines():
		return measure.Command{}
	case t.tokens == "lines":
		script = sort + ` "$1" | uniq -c >"$2"`
	}
	return measure.Command{
		Args: []string{"bash", "-o", "pipefail", "-c", script, "bash", t.path(t.corpus), t.out},
		Env:  []string{"LC_ALL=C", "TMPDIR=" + t.temp},
	}
}
