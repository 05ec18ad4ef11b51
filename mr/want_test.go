package mr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/tokens"
)

// Under tinyDictionary a sketch has some 40,000 cells, so each holds several keys.

// shapes draw the number of the ith of n tokens.
var shapes = map[string]func(random *rand.Rand, i, n int) int{
	"skewed": func(random *rand.Rand, _, _ int) int { return random.IntN(1 << random.IntN(30)) },
	"flat":   func(random *rand.Rand, _, n int) int { return random.IntN(n / 2) },
	"tied":   func(_ *rand.Rand, i, _ int) int { return i },
	"sorted": func(_ *rand.Rand, i, n int) int { return min(i, n*3/4+(i-n*3/4)/50) },
	"late": func(random *rand.Rand, i, n int) int { // and frequent enough to saturate
		if i > n/2 && random.IntN(8) > 0 {
			return n + random.IntN(1+random.IntN(2))
		}
		return i
	},
	"planted": func(random *rand.Rand, i, n int) int {
		if i > n/3 && random.IntN(40) == 0 {
			return n + random.IntN(1<<random.IntN(9))
		}
		return i
	},
}

func shapeNames() []string { return []string{"skewed", "flat", "tied", "sorted", "late", "planted"} }

// shapedLines makes lines of eight tokens, and puts each through format with its number.
func shapedLines(random *rand.Rand, shape string, format func(line int, tokens []string) string) (text []byte) {
	const n = 240000
	var tokens []string
	for i := range n {
		if tokens = append(tokens, fmt.Sprintf("w%06d", shapes[shape](random, i, n))); len(tokens) == 8 {
			text, tokens = append(text, format(i/8, tokens)...), tokens[:0]
		}
	}
	return text
}

func plainLine(_ int, tokens []string) string { return strings.Join(tokens, " ") + "\n" }

// shapedJob counts text of one shape as plain text, as groups or as counts of either sign.
func shapedJob(t *testing.T, random *rand.Rand, shape string) Job {
	t.Setenv(kernel.Variable, pick(random, kernel.Available()...).String())
	j := Job{Threads: pick(random, 1, 2, 4), Memory: 1 << 30, TempDir: t.TempDir(), SplitSize: pick(random, 4096, 70001)}
	format := plainLine
	switch random.IntN(5) {
	case 0:
		j.Input.Counts = true
		values := pick(random, []int{1, 1, 2, 0}, []int{-1, -3}, []int{1, 1, 1, 1, 40000, -40000})
		format = func(_ int, tokens []string) (lines string) {
			for _, token := range tokens {
				lines += fmt.Sprintf("%s\t%d\n", token, pick(random, values...))
			}
			return lines
		}
	case 1:
		j.Input.Field, j.Input.By = "text", "group"
		groups := pick(random, 2, 9, 1000)
		format = func(_ int, tokens []string) string {
			return fmt.Sprintf("{\"group\":%d,\"text\":%q}\n", random.IntN(1+random.IntN(groups)), strings.Join(tokens, " "))
		}
	case 2:
		j.Tokens = pick(random, randomTokens(random), tokens.Options{Kind: tokens.GPT2}, tokens.Options{NgramMin: 1, NgramMax: 3, DocFreq: true})
	}
	j.Sources = input.Paths(writeFile(t, filepath.Join(t.TempDir(), "f"), shapedLines(random, shape, format)))
	return j
}

func TestWantGivesTheAnswersOfAFullCount(t *testing.T) {
	type plan struct {
		passes            int64
		complete, spilled bool
	}
	plans := map[plan]int{}
	for seed := range 48 {
		shape := shapeNames()[seed%len(shapes)]
		t.Run(fmt.Sprint(seed, shape), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 14))
			j := shapedJob(t, random, shape)
			full := mustRun(t, j, 0)
			var total int64
			for _, e := range collect(t, full, Query{}) {
				total += e.value
			}
			for _, q := range []Query{
				{Top: pick(random, 1, 2, 5), ByCount: true},
				{Top: pick(random, 20, 100, 3000), Min: pick(random, nil, nil, new(int64(3)), new(int64(-2)))},
				{Min: new(pick[int64](random, 2, 9, 30, 70000))},
			} {
				j.Want = q.Want()
				r := mustRun(t, j, pick[int64](random, tinyDictionary, 2*tinyDictionary))
				checkEntries(t, collect(t, r, q), collect(t, full, q))
				stats := r.Stats()
				if plans[plan{stats.Passes, r.Complete(), stats.Spills > 0}]++; !r.Complete() && stats.Tokens != total {
					t.Errorf("%d tokens, want %d", stats.Tokens, total)
				}
			}
		})
	}
	t.Log(plans)
	for _, p := range []plan{{1, false, false}, {2, false, false}, {2, false, true}, {2, true, true}} {
		if plans[p] == 0 {
			t.Errorf("no job took the plan %+v", p)
		}
	}
}

// plantedJob has a top that takes a second pass.
func plantedJob(t *testing.T) (j Job, text []byte) {
	text = bytes.ReplaceAll(numbers(200000), []byte("00\n"), []byte("01\n")) // so that not all keys tie
	text = append(text, strings.Repeat("late\nlater\nlate\n", 300)...)
	path := writeFile(t, filepath.Join(t.TempDir(), "f"), text)
	return Job{Sources: input.Paths(path), Want: Want{Top: 2}, Threads: 2, Memory: 1 << 30, SplitSize: 1 << 14, TempDir: t.TempDir()}, text
}

var plantedTop = []entry{{"late", 600}, {"later", 300}}

func checkPlan(t *testing.T, r *Result, passes int64, spilled bool) {
	t.Helper()
	if s := r.Stats(); s.Passes != passes || s.Spills > 0 != spilled {
		t.Errorf("%d passes and %d spills, want %d passes and spills: %v", s.Passes, s.Spills, passes, spilled)
	}
}

func TestPrunedResultRefusesOtherQuestions(t *testing.T) {
	j, _ := plantedJob(t)
	r := mustRun(t, j, tinyDictionary)
	checkPlan(t, r, 2, false)
	checkEntries(t, collect(t, r, Query{Top: 1}), plantedTop[:1])
	for _, q := range []Query{{}, {Top: 3}, {Top: 1, Prefix: []byte("1")}, {Min: new(int64(500))}} {
		for _, err := range r.All(t.Context(), q) {
			if !errors.Is(err, ErrRuledOut) {
				t.Fatalf("%+v: got %v", q, err)
			}
		}
	}
	if n, _, err := r.Lookup([]byte("later")); n != 300 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
	if _, _, err := r.Lookup([]byte("never")); !errors.Is(err, ErrRuledOut) {
		t.Errorf("got %v", err)
	}
}

func TestWantKeepsEveryKeyWhereItMust(t *testing.T) {
	for name, change := range map[string]func(j *Job, text []byte){
		"no want": func(j *Job, _ []byte) { j.Want = Want{} },
		"stream":  func(j *Job, text []byte) { j.Sources = []input.Source{input.Reader("pipe", bytes.NewReader(text))} },
		"reducer": func(j *Job, _ []byte) { j.Reduce = func(a, b int64) int64 { return a + b } },
		"store":   func(j *Job, _ []byte) { j.Store = filepath.Join(j.TempDir, "store") },
	} {
		t.Run(name, func(t *testing.T) {
			j, text := plantedJob(t)
			change(&j, text)
			r := mustRun(t, j, tinyDictionary)
			checkPlan(t, r, 1, true)
			checkEntries(t, collect(t, r, Query{}), inKeyOrder(countFields(text)))
		})
	}
}

func TestWantOfATableThatFitsKeepsEveryKey(t *testing.T) {
	j, text := plantedJob(t)
	r := mustRun(t, j, 0)
	checkPlan(t, r, 1, false)
	checkEntries(t, collect(t, r, Query{}), inKeyOrder(countFields(text)))
}

// A key that comes late is no candidate, so the first pass proves a top only if that key's excess is below it.
func TestLateKeyThatSaturatesItsCell(t *testing.T) {
	for late, passes := range map[int64]int64{999000: 1, 1000000: 2, math.MaxInt64: 2} {
		ones := bytes.ReplaceAll(numbers(300000), []byte("\n"), []byte("\t1\n"))
		text := fmt.Appendf(nil, "zenith\t1000000\n%slate\t%d\n", ones, late)
		j := Job{Sources: input.Paths(writeFile(t, filepath.Join(t.TempDir(), "f"), text)), Input: input.Options{Counts: true}, Want: Want{Top: 1}, Threads: 1}
		r := mustRun(t, j, tinyDictionary)
		checkPlan(t, r, passes, false)
		want := entry{"late", late}
		if passes == 1 {
			want = entry{"zenith", 1000000}
		}
		checkEntries(t, collect(t, r, Query{Top: 1}), []entry{want})
	}
}

// New keys start a sieve. If a far longer stretch of a few follows, a second pass is needed unless those are candidates.
func TestSieveIsGivenUpForRepeatsThatItCannotProve(t *testing.T) {
	const lines = 1 << 19
	for head, isGivenUp := range map[string]bool{"": true, "a a a b b c ": false} {
		text := slices.Concat([]byte(head), numbers(100000), bytes.Repeat([]byte("a a a b b c\n"), lines))
		j := Job{Sources: input.Paths(writeFile(t, filepath.Join(t.TempDir(), "f"), text)), Want: Want{Top: 2}, Threads: 1, SplitSize: 1 << 14, TempDir: t.TempDir()}
		r := mustRun(t, j, tinyDictionary)
		if r.Complete() != isGivenUp || !isGivenUp && r.Stats().Passes != 1 {
			t.Errorf("head %q: every key kept: %v, in %d passes", head, r.Complete(), r.Stats().Passes)
		}
		n := int64(lines + min(len(head), 1))
		checkEntries(t, collect(t, r, Query{Top: 2}), []entry{{"a", 3 * n}, {"b", 2 * n}})
	}
}

func TestOpenFileIsReadAgain(t *testing.T) {
	j, _ := plantedJob(t)
	f, err := os.Open(j.Sources[0].Path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	j.Sources = []input.Source{input.Reader("standard input", f)}
	r := mustRun(t, j, tinyDictionary)
	checkPlan(t, r, 2, false)
	checkEntries(t, collect(t, r, Query{Top: 2, ByCount: true}), plantedTop)
}

func TestChangeBetweenPassesIsAnError(t *testing.T) {
	watchLeaks(t)
	j, text := plantedJob(t)
	j.Threads, j.Monitor = 1, new(Monitor)
	// One rare key becomes another, far from where the second pass begins.
	edit := sync.OnceValue(func() error {
		f, err := os.OpenFile(j.Sources[0].Path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = f.WriteAt([]byte("x"), int64(bytes.Index(text, []byte("199999"))))
		return errors.Join(err, f.Close())
	})
	j.NewMapper = countWith(func(r Record) error {
		if r.Offset == 0 && j.Monitor.Stats().Passes == 2 {
			return edit()
		}
		return nil
	})
	res := j.resources()
	if _, err := j.runWithin(t.Context(), res, tinyDictionary); !errors.Is(err, ErrChangedBetweenPasses) {
		t.Errorf("got %v", err)
	}
	if res.pool.Free() != j.Memory {
		t.Errorf("%d bytes are still charged", j.Memory-res.pool.Free())
	}
}

func TestSkipsAndNotesAreReportedOnce(t *testing.T) {
	j, _ := plantedJob(t)
	dir := filepath.Dir(j.Sources[0].Path)
	writeFile(t, filepath.Join(dir, "cut.gz"), []byte("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03"))
	writeFile(t, filepath.Join(dir, "records.jsonl"), []byte("{}\n"))
	var skips, notes atomic.Int64
	j.Sources, j.Input.SkipBad = input.Paths(dir), true
	j.OnSkip, j.OnNote = func(error) { skips.Add(1) }, func(string) { notes.Add(1) }
	r := mustRun(t, j, tinyDictionary)
	if checkPlan(t, r, 2, false); skips.Load() != 1 || r.Stats().Skipped != 1 || notes.Load() != 1 {
		t.Errorf("%d skips, %d in the statistics, and %d notes", skips.Load(), r.Stats().Skipped, notes.Load())
	}
}

func TestJobsWithAWantShareAPool(t *testing.T) {
	text := append(numbers(900000), strings.Repeat("late\nlater\nlate\n", 300)...)
	path := writeFile(t, filepath.Join(t.TempDir(), "f"), text)
	res := resources{pool: memory.NewPool(80 << 20), shared: true, threads: 1, maxKey: 1 << 20}
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				r, err := Job{Sources: input.Paths(path), Want: Want{Top: 2}, TempDir: t.TempDir()}.runWithin(t.Context(), res, 0)
				if err != nil {
					t.Fatal(err)
				}
				defer mustClose(t, r)
				checkEntries(t, collect(t, r, Query{Top: 2, ByCount: true}), plantedTop)
			})
		})
	}
	if group.Wait(); res.pool.Free() != res.pool.Limit() {
		t.Errorf("%d bytes are free", res.pool.Free())
	}
}

func TestOnlyGivesTheCountsOfAFullCount(t *testing.T) {
	for seed := range 60 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 15))
			files := randomFiles(random, 100000, true)
			keys := pick(random, tokens.Options{}, tokens.Options{Kind: tokens.Words, Lower: true}, tokens.Options{Kind: tokens.Letters, Phrases: true},
				tokens.Options{Stopwords: []string{"w0", "The"}, Record: tokens.File}, tokens.Options{Normalize: tokens.NFC, MinLength: 2})
			keys.DocFreq = random.IntN(3) == 0
			all := randomJob(t, random, files)
			all.Tokens = keys
			all.Tokens.NgramMin, all.Tokens.NgramMax = pick(random, 1, 2), pick(random, 2, 5, 13)
			counts := collect(t, mustRun(t, all, 0), Query{})

			want, list := []entry{{"absent phrase", 0}}, "absent  phrase\r\n\n"
			for range min(len(counts), pick(random, 3, 500)) {
				e := pick(random, counts...)
				want, list = append(want, e), list+e.key+"\n"
			}
			slices.SortFunc(want, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
			j := randomJob(t, random, files)
			j.Tokens, j.Only = keys, input.Reader("list", strings.NewReader(list))
			r := mustRun(t, j, 0)
			checkPlan(t, r, 1, false)
			checkEntries(t, collect(t, r, Query{}), slices.Compact(want))
		})
	}
}

func TestOnlySaysWhatALongListNeeds(t *testing.T) {
	list := bytes.Repeat([]byte(strings.Repeat("x", 999)+"\n"), 30000)
	j := Job{Only: input.Reader("list", bytes.NewReader(list)), Memory: MinMemory}
	_, err := j.Run(t.Context())
	tooLarge, ok := errors.AsType[*MemoryError](err)
	if !ok || tooLarge.Need < int64(len(list)) || tooLarge.Need > int64(len(list))*5/4 {
		t.Fatalf("got %v", err)
	}
}
