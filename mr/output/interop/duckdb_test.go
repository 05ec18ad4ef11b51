//go:build interop

package interop

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// duckRows returns what DuckDB reads, in order, as lines of the key in hexadecimal and the count.
func duckRows(t *testing.T, dir, key, table string) string {
	t.Helper()
	query := fmt.Sprintf("SET autoinstall_known_extensions = false; SELECT hex(%s) || ' ' || count FROM %s", key, table)
	return run(t, dir, "duckdb", "-list", "-noheader", "-c", query)
}

func wantRows(t *testing.T, dir string, spell func(key string) string, args ...string) string {
	t.Helper()
	var rows strings.Builder
	for line := range strings.Lines(run(t, dir, wordcount, args...)) {
		tab := strings.LastIndexByte(line, '\t')
		fmt.Fprintf(&rows, "%X %s", spell(line[:tab]), line[tab+1:])
	}
	return rows.String()
}

func asIs(key string) string { return key }

func guarded(key string) string {
	if strings.IndexAny(strings.TrimLeft(key, "'"), "=+-@\t") == 0 {
		return "'" + key
	}
	return key
}

func TestDuckDBReadsTheSameRows(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "in"), awkwardText(4, 100_000)+"\n\n")
	for _, c := range []struct {
		format, file, table string
		spell               func(string) string
	}{
		{"parquet", "out.parquet", "'out.parquet'", asIs},
		{"jsonl", "out.jsonl", "'out.jsonl'", asIs},
		{"jsonl", "out.jsonl.gz", "'out.jsonl.gz'", asIs},
		{"jsonl", "out.jsonl.zst", "'out.jsonl.zst'", asIs},
		{"csv", "out.csv", "read_csv('out.csv', allow_quoted_nulls = false)", guarded},
	} {
		for _, tokens := range []string{"space", "lines"} {
			run(t, dir, wordcount, "-t", tokens, "--format", c.format, "-o", c.file, "in")
			same(t, c.file+" of "+tokens, duckRows(t, dir, "encode(key)", c.table), wantRows(t, dir, c.spell, "-t", tokens, "in"))
		}
	}
}

func TestDuckDBReadsEveryKindOfParquet(t *testing.T) {
	var many strings.Builder
	for i := range 1_200_000 {
		fmt.Fprintln(&many, i)
	}
	for name, text := range map[string]string{
		"empty": "", "binary": "caf\xe9 café caf\xe9", "row groups": many.String(), "huge key": "a z " + strings.Repeat("k", 1<<20),
	} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "in"), text)
		run(t, dir, wordcount, "--format", "parquet", "-o", "out.parquet", "in")
		same(t, name, duckRows(t, dir, "key", "'out.parquet'"), wantRows(t, dir, asIs, "in"))
	}
}
