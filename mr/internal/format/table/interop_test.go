//go:build interop

package table_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// These tests need python3 with pyarrow, duckdb and spark-submit on PATH.

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(cmd.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out[max(len(out)-4000, 0):])
	}
}

func checkAll(t *testing.T, dir string) {
	for _, path := range samples(t, dir) {
		s := load(t, path)
		s.check(t, 1000, s.fields...)
	}
}

func checkParquet(t *testing.T, dir string) {
	run(t, "python3", append([]string{"testdata/write.py", "expect"}, samples(t, dir)...)...)
	checkAll(t, dir)
}

func TestPyarrow(t *testing.T) {
	dir := t.TempDir()
	run(t, "python3", "testdata/write.py", "all", dir)
	checkAll(t, dir)
}

func TestDuckDB(t *testing.T) {
	dir := t.TempDir()
	sql := `CREATE TABLE t AS SELECT i, if(i % 2, -2147483648, 2147483647 - i)::INT wraps, hash(i) unsigned, i / 7 ratio,
		(i / 3)::FLOAT single, (i / 9 - 50)::DECIMAL(8, 3) small, (i / 9 - 50)::DECIMAL(30, 9) wide, i % 3 = 0 flag, NULL AS absent,
		DATE '1960-01-01' + i::INT AS day, TIMESTAMP '2020-01-01' + to_milliseconds(i * 250) AS stamp, md5(i::TEXT)::UUID id,
		nullif('w' || i % 5, 'w0') few, 'text ' || i many, MAP {'k': i} AS pairs,
		if(i % 7, [if(j = 1, NULL, {'content': 'c' || i + j, 'votes': range(j)}) FOR j IN range(i % 4)], NULL) messages
		FROM range(5000) r(i);`
	first, second := filepath.Join(dir, "1.parquet"), filepath.Join(t.TempDir(), "2.parquet")
	run(t, "duckdb", "-c", sql+"COPY t TO '"+first+"'; COPY t TO '"+second+"' (PARQUET_VERSION V2)")
	checkParquet(t, dir)

	// pyarrow cannot read all of DuckDB's newer encodings, so the first file speaks for the second.
	if err := os.Rename(second, first); err != nil {
		t.Fatal(err)
	}
	checkAll(t, dir)
}

func TestSpark(t *testing.T) {
	dir := t.TempDir()
	run(t, "spark-submit", "--master", "local[1]", "--conf", "spark.ui.enabled=false", "testdata/spark.py", dir)
	checkParquet(t, dir)
}
