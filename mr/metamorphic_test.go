package mr

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/tokenize/reference"
	"example.com/wordcount/mr/tokens"
	"example.com/wordcount/spill"
)

// One input must give one answer, whatever the machine settings. Each seed
// draws files, then holds several random ways of counting them against a map.

// tinyDictionary spills after some thousands of keys.
const tinyDictionary = 900 << 10

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomText(random *rand.Rand, size int, valid bool) []byte {
	odd := []string{
		"The", "THE", "don't", "3.14", "a,b", "naïve", "cafe\u0301", "ａ", "Ärger", "Слово", "词频", "İ", "a\x00", "\x00", "id=7",
		strings.Repeat("long", 6), strings.Repeat("Long", 40),
	}
	if !valid {
		odd = append(odd, "caf\xe9", "\xe2\x80", "\xc2", "\x85")
	}
	gaps := []string{" ", " ", " ", " ", "  ", "\t", "\u00a0", "\u3000", "\u2003", "", ","}
	gaps = append(gaps, pick(random, nil, []string{"\n"}, []string{"\n", "\r\n", "\r", "\n\n"})...)
	text := []byte("x")
	for len(text) < size {
		if random.IntN(4) == 0 {
			text = append(text, pick(random, odd...)...)
		} else {
			text = fmt.Appendf(text, "w%x", random.IntN(1<<random.IntN(28)))
		}
		text = append(text, pick(random, gaps...)...)
	}
	return text
}

func randomFiles(random *rand.Rand, largest int, valid bool) (files [][]byte) {
	for range 1 + random.IntN(3) {
		files = append(files, randomText(random, pick(random, 10, 5000, largest), valid))
	}
	return append(files, nil)
}

func writeFile(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// randomJob reads the files in a random way, on a random machine.
func randomJob(t *testing.T, random *rand.Rand, files [][]byte) Job {
	t.Setenv(kernel.Variable, pick(random, kernel.Available()...).String())
	j := Job{
		Threads: pick(random, 1, 2, 3, 4), Memory: pick[int64](random, 0, MinMemory, 1<<30), TempDir: t.TempDir(),
		SplitSize: pick(random, 0, 61, 4096, 70001), SpillCodec: pick(random, spill.S2, spill.Zstd),
		Input: input.Options{NoMmap: random.IntN(2) == 0},
	}
	if len(slices.Concat(files...)) < 20000 {
		j.Threads, j.SplitSize = pick(random, 1, 3, 64), pick(random, 0, 1, 2, 7, 100)
	}
	dir := t.TempDir()
	for i, file := range files {
		source := input.Reader("stream", iotest.HalfReader(bytes.NewReader(file)))
		if random.IntN(3) > 0 {
			source = input.Path(writeFile(t, filepath.Join(dir, fmt.Sprint(i)), file))
		}
		j.Sources = append(j.Sources, source)
	}
	return j
}

type entry struct {
	key   string
	value int64
}

func inKeyOrder(counts map[string]int64) (entries []entry) {
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		entries = append(entries, entry{key, counts[key]})
	}
	return entries
}

func collect(t *testing.T, r *Result, q Query) (entries []entry) {
	t.Helper()
	for pair, err := range r.All(t.Context(), q) {
		if err != nil {
			t.Fatal(err)
		}
		entries = append(entries, entry{string(pair.Key), pair.Value})
	}
	return entries
}

func checkEntries(t *testing.T, got, want []entry) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("pair %d is %.80q %d, want %.80q %d", i, got[i].key, got[i].value, want[i].key, want[i].value)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d pairs, want %d", len(got), len(want))
	}
}

// mustRun runs a job whose dictionary holds at most limit bytes, or any number for 0.
func mustRun(t *testing.T, j Job, limit int64) *Result {
	t.Helper()
	r, err := j.runWithin(t.Context(), j.resources(), limit)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { mustClose(t, r) })
	return r
}

func mustClose(t *testing.T, r *Result) {
	t.Helper()
	if err := r.Close(); err != nil {
		t.Error(err)
	}
}

func checkEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func countFields(files ...[]byte) map[string]int64 {
	counts := map[string]int64{}
	for _, file := range files {
		for _, field := range bytes.Fields(file) {
			counts[string(field)]++
		}
	}
	return counts
}

func eachSeed(t *testing.T, seeds int, check func(t *testing.T, random *rand.Rand) (spills int64)) {
	if testing.Short() {
		seeds /= 4
	}
	var spills int64
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { spills += check(t, rand.New(rand.NewPCG(uint64(seed), 11))) })
	}
	if spills == 0 {
		t.Error("no job spilled")
	}
}

func checkRandomJobs(t *testing.T, random *rand.Rand, files [][]byte, keys tokens.Options, want []entry) (spills int64) {
	for _, limit := range []int64{0, tinyDictionary} {
		j := randomJob(t, random, files)
		j.Tokens = keys
		if j.Threads > 4 {
			limit = 0
		}
		t.Logf("%+v within %d", j, limit)
		r := mustRun(t, j, limit)
		if limit == 0 {
			checkEmpty(t, j.TempDir)
		}
		checkEntries(t, collect(t, r, Query{}), want)
		spills += r.Stats().Spills
		mustClose(t, r)
		checkEmpty(t, j.TempDir)
	}
	return spills
}

func TestMetamorphicFields(t *testing.T) {
	eachSeed(t, 32, func(t *testing.T, random *rand.Rand) int64 {
		files := randomFiles(random, 1500000, false)
		return checkRandomJobs(t, random, files, tokens.Options{}, inKeyOrder(countFields(files...)))
	})
}

func TestMetamorphicManyWorkers(t *testing.T) {
	const workers = 64
	eachSeed(t, 4, func(t *testing.T, random *rand.Rand) int64 {
		files := [][]byte{randomText(random, 6<<20, false), randomText(random, 3<<20, false)}
		j := randomJob(t, random, files)
		j.Threads, j.Memory, j.SplitSize = workers, 2<<30, pick(random, 4096, 70001)
		if random.IntN(2) == 0 {
			j.Store = filepath.Join(t.TempDir(), "store")
		}
		r := mustRun(t, j, 4<<20)
		if stats := r.Stats(); r.workers != workers || stats.Spills < 2 {
			t.Errorf("%d workers spilled %d times", r.workers, stats.Spills)
		}
		checkEntries(t, collect(t, r, Query{}), inKeyOrder(countFields(files...)))
		return r.Stats().Spills
	})
}

func randomTokens(random *rand.Rand) tokens.Options {
	for {
		o := pick(random, tokens.Options{}, tokens.Options{Kind: tokens.Words}, tokens.Options{Kind: tokens.Letters},
			tokens.Options{Kind: tokens.Chars}, tokens.Options{Kind: tokens.Lines}, tokens.Options{Delimiters: ",\t"},
			tokens.Options{Regexp: `id=(\d+)|w\w`}, tokens.Options{Regexp: `\pL+`})
		for _, set := range []func(){
			func() { o.Column = 1 + random.IntN(3) },
			func() { o.Lower = true },
			func() { o.Normalize = pick(random, tokens.NFC, tokens.NFKC) },
			func() { o.Stopwords = []string{"The", "w0", "w", "词", "café"} },
			func() { o.MinLength = 2 },
			func() { o.MaxLength = 7 },
			func() { o.NgramMin, o.NgramMax = pick(random, 1, 2, 3), 3 },
			func() { o.Record = tokens.File },
			func() { o.DocFreq = true },
		} {
			if random.IntN(4) == 0 {
				set()
			}
		}
		if o.Validate(input.Options{}) == nil {
			return o
		}
	}
}

func TestMetamorphicKeys(t *testing.T) {
	eachSeed(t, 160, func(t *testing.T, random *rand.Rand) int64 {
		files, keys, want := randomFiles(random, 150000, true), randomTokens(random), map[string]int64{}
		for _, file := range files {
			if err := reference.Count(want, file, keys); err != nil {
				t.Fatal(err)
			}
		}
		return checkRandomJobs(t, random, files, keys, inKeyOrder(want))
	})
}
