package main

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/wordcount/bench/internal/measure"
)

// A task is a workload, with the places and threads that one run may use.
type task struct {
	workload
	wordcount, out, temp string
	threads              int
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

	// wordcount itself, set up in other ways.
	{"avx2", nil, "tsv", withKernel("avx2")},
	{"portable", nil, "tsv", withKernel("go")},
	{"one-thread", nil, "tsv", withFlags("-j", "1")},
	{"64-threads", nil, "tsv", withFlags("-j", "64")},
	{"no-mmap", nil, "tsv", withFlags("--no-mmap")},
}

func wordcount(t task) measure.Command {
	args := []string{t.wordcount, t.path, "-o", t.out, "-T", t.temp, "-j", strconv.Itoa(t.threads)}
	if t.memory > 0 {
		args = append(args, "-S", fmt.Sprintf("%dM", t.memory>>20))
	}
	switch {
	case t.trigrams:
		args = append(args, "-n", "3")
	case t.jsonl:
		args = append(args, "--field", "text")
	case t.lines:
		args = append(args, "-t", "lines")
	}
	return measure.Command{Args: args}
}

func withFlags(flags ...string) func(task) measure.Command {
	return func(t task) measure.Command { return measure.Command{Args: append(wordcount(t).Args, flags...)} }
}

func withKernel(name string) func(task) measure.Command {
	return func(t task) measure.Command {
		return measure.Command{Args: wordcount(t).Args, Env: []string{"WORDCOUNT_KERNEL=" + name}}
	}
}

func chdb(sql string) []string {
	return []string{"node", "-e", `try { process.stdout.write(require("chdb").query(process.argv[1])) }
		catch (e) { console.error(e.message); process.exit(1) }`, sql}
}

func clickhouse(t task) measure.Command {
	from, key := fmt.Sprintf("file(%s, LineAsString)", literal(t.path)), "arrayJoin(splitByWhitespace(line))"
	switch {
	case t.trigrams:
		from = fmt.Sprintf("(SELECT splitByWhitespace(line) t FROM %s)", from)
		key = "arrayJoin(arrayMap((a, b, c) -> concat(a, ' ', b, ' ', c), arraySlice(t, 1, -2), arraySlice(t, 2, -1), arraySlice(t, 3)))"
	case t.jsonl:
		from, key = fmt.Sprintf("file(%s, JSONEachRow, 'text String')", literal(t.path+"/*.gz")), "arrayJoin(splitByWhitespace(text))"
	case t.lines:
		key = "line"
	}
	sql := fmt.Sprintf(`INSERT INTO FUNCTION file(%s, TSVRaw) SELECT %s w, count() FROM %s GROUP BY w ORDER BY w
		SETTINGS max_threads = %d, storage_file_read_method = 'pread', engine_file_truncate_on_insert = 1`,
		literal(t.out), key, from, t.threads)
	if t.memory > 0 {
		sql += fmt.Sprintf(`, max_bytes_before_external_group_by = %d, max_bytes_before_external_sort = %d,
			max_bytes_ratio_before_external_group_by = 0, max_bytes_ratio_before_external_sort = 0`, t.memory/2, t.memory/4)
	}
	return measure.Command{Args: chdb(sql), Env: []string{"TMPDIR=" + t.temp}}
}

func duckdb(t task) measure.Command {
	// Cleaned text has no byte 1, so each line is one column.
	from := fmt.Sprintf(`read_csv(%s, columns = {'text': 'VARCHAR'}, delim = chr(1), quote = '', escape = '',
		new_line = '\n', header = false, auto_detect = false)`, literal(t.path))
	spaced := "replace(replace(text, chr(9), ' '), chr(12), ' ')"
	if t.jsonl {
		from = fmt.Sprintf("read_ndjson(%s, columns = {'text': 'VARCHAR'})", literal(t.path+"/*.gz"))
		spaced = fmt.Sprintf("replace(%s, chr(10), ' ')", spaced)
	}
	keys := fmt.Sprintf("(SELECT unnest(string_split(%s, ' ')) w FROM %s) WHERE w <> ''", spaced, from)
	switch {
	case t.trigrams:
		return measure.Command{}
	case t.lines:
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
	case t.trigrams, t.jsonl:
		return measure.Command{}
	case t.lines:
		script = sort + ` "$1" | uniq -c >"$2"`
	}
	return measure.Command{
		Args: []string{"bash", "-o", "pipefail", "-c", script, "bash", t.path, t.out},
		Env:  []string{"LC_ALL=C", "TMPDIR=" + t.temp},
	}
}
