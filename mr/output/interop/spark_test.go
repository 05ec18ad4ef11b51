//go:build interop

package interop

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func submit(t *testing.T, dir string, args ...string) error {
	t.Helper()
	_, err := try(t, dir, "spark-submit", slices.Concat([]string{
		"--master", "local[2]",
		"--conf", "spark.driver.bindAddress=127.0.0.1", "--conf", "spark.driver.host=127.0.0.1",
		"--conf", "spark.ui.enabled=false", "--conf", "spark.log.level=OFF",
		"--conf", "spark.sql.shuffle.partitions=3", "--conf", "spark.sql.adaptive.coalescePartitions.enabled=false",
		abs(t, "../../../cmd/spark/wordcount_spark.py"), "--binary", wordcount, "--output", "out",
	}, args)...)
	return err
}

func TestSparkEqualsOneRun(t *testing.T) {
	// Whole lines make keys that are empty, or hold TABs. One shard's output passes a block.
	for _, flags := range [][]string{nil, {"-t", "lines"}} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "in/big"), awkwardText(3, 400_000))
		writeFile(t, filepath.Join(dir, "in/latin1"), "caf\xe9 caf\xe8\n\n\x85 \x00\ncaf\xe9")
		check(t, submit(t, dir, slices.Concat([]string{"--shards", "3", "in", "--"}, flags)...))

		parts, err := filepath.Glob(filepath.Join(dir, "out/part-*"))
		check(t, err)
		var got string
		for _, part := range parts {
			got += readFile(t, part)
		}
		if len(parts) < 2 {
			t.Errorf("the order of parts is not tested by %q", parts)
		}
		same(t, "Spark with "+strings.Join(flags, " "), got, run(t, dir, wordcount, append(flags, "in")...))
	}
}

func TestSparkFailures(t *testing.T) {
	for args, want := range map[string]string{"in -- -k5": "cannot apply to a shard", "nowhere.txt": "wordcount ended with status 1"} {
		if err := submit(t, t.TempDir(), strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a failure with %q", args, err, want)
		}
	}
}
