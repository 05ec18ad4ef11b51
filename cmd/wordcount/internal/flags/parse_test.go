package flags

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/output"
	"example.com/wordcount/mr/tokens"
)

func TestEveryValueLandsInItsPlace(t *testing.T) {
	for line, want := range map[string]Options{
		"-g a,b -g !c --members m --hidden --files-from l --field f --counts --encoding gbk --skip-bad --shard 1/3 --no-mmap": {
			Job: mr.Job{Input: input.Options{
				Globs: []string{"a,b", "!c"}, Members: []string{"m"}, Hidden: true, FilesFrom: "l", Fields: []string{"f"}, Counts: true,
				Encoding: "gbk", SkipBad: true, Shard: 1, Shards: 3, NoMmap: true,
			}},
		},
		`-it words -d ,\t -e x -f2 --normalize=nfc --stopwords s --min-length 1 --max-length 9 -n 2-4 --record file --doc-freq`: {
			Stopwords: "s",
			Job: mr.Job{Tokens: tokens.Options{
				Lower: true, Kind: tokens.Words, Delimiters: ",\t", Regexp: "x", Column: 2, Normalize: tokens.NFC,
				MinLength: 1, MaxLength: 9, NgramMin: 2, NgramMax: 4, Record: tokens.File, DocFreq: true,
			}},
		},
		"a -k 5 --min-count -1 --format csv -o o.gz --report r --stats b": {
			Args: []string{"a", "b"}, OutputPath: "o.gz", Report: "r", Stats: "text",
			Output: output.Options{Format: output.CSV, Compress: output.Gzip, Query: mr.Query{Top: 5, ByCount: true, Min: new(int64(-1))}},
		},
		"-j 3 -S 1.5G -T t --spill-codec zstd --split-size 4k --store s --checkpoint 5s": {
			Memory: 3 << 29,
			Job:    mr.Job{Threads: 3, TempDir: "t", SpillCodec: "zstd", SplitSize: 4096, Store: "s", Checkpoint: 5 * time.Second},
		},
		"show --key= --key b --partial s": {Command: Show, Args: []string{"s"}, Keys: []string{"", "b"}, Job: mr.Job{Partial: true}},
		"hadoop -D a=1 -Db=2 in out":      {Command: Hadoop, Args: []string{"in", "out"}, Defines: []string{"a=1", "b=2"}},
		"count count -- -k":               {Args: []string{"count", "-k"}},
	} {
		want.Command, want.Progress = max(want.Command, Count), "auto"
		want.Args = append([]string{}, want.Args...)
		if got, err := Parse(strings.Fields(line)); err != nil || !reflect.DeepEqual(*got, want) {
			t.Errorf("%s:\ngot  %+v, %v\nwant %+v", line, got, err, want)
		}
	}
}

func TestWrongUsageSaysWhy(t *testing.T) {
	for line, want := range map[string]string{
		"--frob":                    "unknown flag: --frob",
		"-k":                        "needs an argument",
		"-k 0":                      `--top "0": must be a whole number from 1 up`,
		"-t word":                   "must be space, words, letters, chars, lines",
		"--stats=xml":               "must be text or json",
		"--output=":                 "must not be empty",
		"--lower=maybe":             "takes no value",
		"--shard 3/3":               "from 0 to N-1",
		"--shard 3":                 "I/N",
		"-n 3-2":                    `--ngram "3-2"`,
		"-S 512":                    "at least 64M",
		"-S 101%":                   "such as 512M",
		"--split-size 0":            "from 1 up",
		"--store s --checkpoint 10": "such as 30s",
		"--checkpoint 1m":           "needs --store",
		"--prefix a":                "--prefix is a flag of show, not of count",
		"hadoop -k 1 in out":        "--top is a flag of count, show and compare, not of hadoop",
		"show":                      "needs a store",
		"show --key a --top 1 s":    "excludes",
		"compare a":                 "two stores",
		"--files-from - -":          "standard input cannot be both",
		"-o a --report ./a":         "the same file",
	} {
		if _, err := Parse(strings.Fields(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{
		"1": 1, "7b": 7, "2k": 2 << 10, "512M": 512 << 20, "2GiB": 2 << 30, "8GB": 8 << 30, "0.5T": 1 << 39, "1 P": 1 << 50,
		"": 0, "0": 0, "-1M": 0, "M": 0, "1X": 0, "1MM": 0, "1iB": 0, "NaN": 0, "Inf": 0, "8192P": 0,
	} {
		if got, ok := parseSize(text); got != want || ok != (want > 0) {
			t.Errorf("%q: got %d, %v, want %d", text, got, ok, want)
		}
	}
	if o, err := Parse([]string{"-S", "50%"}); err != nil || o.Memory != mr.MachineMemory()/2 {
		t.Errorf("50%%: got %+v, %v", o, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"-S 1.5GiB -n 1-3 a", `-d \x1f\0`, "show --key a s", "--shard 0/2 --stats=json", "-ik3 -"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		o, err := Parse(strings.Split(line, " "))
		if err != nil {
			return
		}
		if o.Memory != 0 && o.Memory < MinMemory || o.Job.Threads < 0 || o.Job.SplitSize < 0 || o.Output.Query.Top < 0 {
			t.Errorf("accepted %+v", o)
		}
	})
}
