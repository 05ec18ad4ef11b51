package hadoop

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/wordcount/mr"
)

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func readFolder(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(text)
	}
	return files
}

func run(t *testing.T, args ...string) error {
	t.Helper()
	j, err := Parse(args)
	if err == nil {
		_, err = j.Run(t.Context(), mr.Job{Threads: 4, Memory: 64 << 20})
	}
	return err
}

func TestRun(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{
		"in/1.txt": "\ufeffcafé Hadoop\f日本語\ta\u00a0b\r\n", "in/sub/2.txt": "x\vy\rx\vy",
		"in/_logs": "no", "in/.crc": "no", "in/_temporary/3.txt": "no", "empty/_SUCCESS": "",
	})
	for i, c := range []struct {
		args string
		want map[string]string
	}{
		{"in", map[string]string{"_SUCCESS": "", "part-r-00000": "Hadoop\t1\na\u00a0b\t1\ncafé\t1\nx\vy\t2\n日本語\t1\n"}},
		{"empty", map[string]string{"_SUCCESS": "", "part-r-00000": ""}},
		{"-D mapreduce.job.reduces=7 -D mapreduce.task.io.sort.mb=9 in/*.{txt,log}", map[string]string{
			"_SUCCESS": "", "part-r-00000": "café\t1\n日本語\t1\n", "part-r-00001": "", "part-r-00002": "",
			"part-r-00003": "", "part-r-00004": "", "part-r-00005": "Hadoop\t1\n", "part-r-00006": "a\u00a0b\t1\n",
		}},
		{
			"-Dmapreduce.output.textoutputformat.separator=== -Dmapreduce.output.basename=n " +
				"-Dmapreduce.fileoutputcommitter.marksuccessfuljobs=false in/sub in/sub",
			map[string]string{"n-r-00000": "x\vy==4\n"},
		},
	} {
		out := fmt.Sprintf("new/parents/%d/", i)
		if err := run(t, append(strings.Fields(c.args), out)...); err != nil {
			t.Fatalf("%s: %v", c.args, err)
		}
		if got := readFolder(t, out); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.args, got, c.want)
		}
	}
}

func TestManyReducers(t *testing.T) {
	t.Chdir(t.TempDir())
	const reducers = 3000
	keys := make([]string, 50_000)
	for i := range keys {
		keys[i] = fmt.Sprint("ключ", i, strings.Repeat("x", i%100))
	}
	keys[0] = strings.Repeat("long", 1000) // more than a part's buffer
	writeFiles(t, map[string]string{"in": strings.Join(keys, " ")})
	if err := run(t, fmt.Sprint("-Dmapred.reduce.tasks=", reducers), "in", "out"); err != nil {
		t.Fatal(err)
	}

	want := map[string]string{"_SUCCESS": ""}
	for part := range reducers {
		want[fmt.Sprintf("part-r-%05d", part)] = ""
	}
	slices.Sort(keys)
	for _, key := range keys {
		h := int32(1)
		for _, b := range []byte(key) {
			h = 31*h + int32(int8(b))
		}
		want[fmt.Sprintf("part-r-%05d", h&0x7fffffff%reducers)] += key + "\t1\n"
	}
	if !maps.Equal(readFolder(t, "out"), want) {
		t.Error("the parts differ from the reference")
	}
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{"in": "a", "_in": "a", "old/keep": "", "cut.gz": "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x4b"})
	for args, want := range map[string]string{
		"in":                                 "IN... OUT",
		"in old":                             "already exists",
		"missing out":                        "missing",
		"*.txt out":                          "matches no files",
		"_in out":                            "matches no files",
		"cut.gz out":                         "cut.gz",
		"hdfs://node/in out":                 `"hdfs"`,
		"in s3a://bucket/out":                `"s3a"`,
		"file://node/in out":                 `"node"`,
		"-conf site.xml in out":              `"-conf"`,
		"in out -D":                          "key=value",
		"-Dmapreduce.job.reduces=0 in out":   "from 1",
		"-Dmapreduce.job.reduces=two in out": "from 1",

		"-Dfs.defaultFS=hdfs://node in out":                        "fs.defaultFS",
		"-Dtextinputformat.record.delimiter=; in out":              "record.delimiter",
		"-Dmapreduce.output.basename=../x in out":                  "basename",
		"-Dmapreduce.output.fileoutputformat.compress=true in out": "compress",
	} {
		if err := run(t, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %s", args, err, want)
		}
		if _, err := os.Stat("out"); err == nil {
			t.Fatalf("%s left its output", args)
		}
	}
	if len(readFolder(t, "old")) != 1 {
		t.Error("the folder that existed was changed")
	}
}

func TestTheListOfInputsIsCharged(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{"in/a": "", "in/b": ""})
	job := mr.Job{Memory: mr.MinMemory + 2*int64(len("in/a")+sourceMemory)}
	if err := listInputs(t.Context(), []string{"in"}, &job); err != nil || len(job.Sources) != 2 || job.Memory != mr.MinMemory {
		t.Errorf("%d sources leave %d bytes: %v", len(job.Sources), job.Memory, err)
	}
	if err := listInputs(t.Context(), []string{"in"}, &job); err == nil || !strings.Contains(err.Error(), "Job.Memory") {
		t.Errorf("a list that does not fit gave %v", err)
	}
}

func TestLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{"in/a": "word"})
	for link, target := range map[string]string{"in/b": "a", "in/loop": "."} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	if err := run(t, "in", "out"); err != nil {
		t.Fatal(err)
	}
	if got := readFolder(t, "out")["part-r-00000"]; got != "word\t2\n" {
		t.Errorf("got %q, want the file counted under both names", got)
	}
}

func TestLocalPath(t *testing.T) {
	for _, c := range []struct {
		arg, want string
		windows   bool
	}{
		{"logs/12:00", "logs/12:00", false},
		{"file:/a%20b", "/a%20b", false},
		{"file:///a b", "/a b", false},
		{"file://localhost/a", "/a", false},
		{"file:///D:/data", "D:/data", true},
		{`D:\data`, `D:\data`, true},
	} {
		if got, err := localPath(c.arg, c.windows); got != c.want || err != nil {
			t.Errorf("localPath(%q) = %q, %v; want %q", c.arg, got, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-D\x00mapreduce.job.reduces=3\x00file:///in\x00out")
	f.Add("-D\x00--\x00file://\x00")
	f.Fuzz(func(t *testing.T, line string) {
		j, err := Parse(strings.Split(line, "\x00"))
		if err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("the error is not one line: %q", err)
		}
		if err == nil && (j.reducers < 1 || len(j.inputs) == 0 || slices.Contains(j.inputs, "") || j.out == "") {
			t.Errorf("accepted %+v", j)
		}
	})
}
