//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// sparkJars is the folder of jars of $SPARK_HOME, or else of the PySpark in PATH.
func sparkJars(t *testing.T) string {
	t.Helper()
	home := os.Getenv("SPARK_HOME")
	if home == "" {
		home = strings.TrimSpace(run(t, "", "find_spark_home.py"))
	}
	return filepath.Join(home, "jars")
}

func TestHadoopGivesTheSameFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"in/1.txt": awkwardText(1, 20_000), "in/2.txt": "\ufeff" + awkwardText(2, 5000) + "no\x00end", "in/3.txt": "",
		"in/_logs": "hidden", "in/.swap": "hidden", "few/a": "two keys", "empty/_SUCCESS": "",
	} {
		writeFile(t, filepath.Join(dir, name), text)
	}
	jobs := []string{
		"in",
		"-D mapreduce.job.reduces=3 in/{1,2}.t?t few few",
		"-D mapreduce.job.reduces=7 file://" + dir + "/in",
		"-D mapred.reduce.tasks=7 -D mapreduce.task.io.sort.mb=8 few",
		"empty",
		"-D mapreduce.output.textoutputformat.separator=→ -D mapreduce.output.basename=words " +
			"-D mapreduce.fileoutputcommitter.marksuccessfuljobs=false few",
	}
	var lines strings.Builder
	for i, job := range jobs {
		lines.WriteString(job + " theirs/" + strconv.Itoa(i) + "\n")
	}
	writeFile(t, filepath.Join(dir, "jobs"), lines.String())
	run(t, dir, "java", "-cp", filepath.Join(sparkJars(t), "*"), abs(t, "testdata/StockWordCount.java"), "jobs")

	for i, job := range jobs {
		ours, theirs := filepath.Join(dir, "ours", strconv.Itoa(i)), filepath.Join(dir, "theirs", strconv.Itoa(i))
		run(t, dir, wordcount, slices.Concat([]string{"hadoop"}, strings.Fields(job), []string{ours})...)
		want := slices.DeleteFunc(names(t, theirs), func(name string) bool { return strings.HasSuffix(name, ".crc") })
		if got := names(t, ours); !slices.Equal(got, want) {
			t.Fatalf("%s: got the files %q, want %q", job, got, want)
		}
		for _, name := range want {
			same(t, job+": "+name, readFile(t, filepath.Join(ours, name)), readFile(t, filepath.Join(theirs, name)))
		}
	}
}

func names(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
