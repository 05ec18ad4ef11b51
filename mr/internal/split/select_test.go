package split

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/wordcount/mr/input"
)

func TestGlobsAndLists(t *testing.T) {
	dir := t.TempDir()
	a, b := write(t, dir, "d/a.txt", "a"), write(t, dir, "d/sub/b b.md", "b")
	write(t, dir, "d/.c", "c")
	tree := filepath.Join(dir, "d")
	with := func(o input.Options, paths ...string) job {
		j := reads(paths...)
		j.Options = o
		return j
	}
	with(input.Options{}, tree, a).check(t, "a", "b", "a")
	with(input.Options{Hidden: true, Exclude: []string{a}}, tree).check(t, "b", "c")
	with(input.Options{Globs: []string{"*.txt"}, Exclude: []string{b}}, tree, b).check(t, "a", "b")
	with(input.Options{Globs: []string{"*.go"}}, tree, a).refuses(t, "--glob", "*.go")
	with(input.Options{FilesFrom: write(t, dir, "list", "\ufeff"+b+"\r\n\r\n"+tree)}, a).check(t, "a", "b", "a", "b")
	with(input.Options{FilesFrom: write(t, dir, "list", "nowhere\n")}).refuses(t, "nowhere", "--skip-bad")
	with(input.Options{FilesFrom: filepath.Join(dir, "no list"), SkipBad: true}).refuses(t, "no list")
	if _, err := with(input.Options{}, a, "nowhere").start(t.Context(), t); err == nil {
		t.Error("Open accepts a missing path")
	}
}

func TestMembers(t *testing.T) {
	list := []member{{"./d/a.txt", []byte("a")}, {"d/.b.txt", []byte("b")}, {"d/c.md", []byte("c")}}
	for _, data := range [][]byte{tarred(list...), zipped(list...)} {
		with := func(patterns ...string) job {
			j := pipes(data)
			j.Options.Members = patterns
			return j
		}
		with().check(t, "a", "b", "c")
		with("d/*.txt", "!.*").check(t, "a")
		with("*.go").refuses(t, "--members", "*.go")
	}
}

func TestShardsCoverTheInputOnce(t *testing.T) {
	rng, dir := seeded(1), t.TempDir()
	texts := map[string][]string{}
	add := func(field string, data []byte, inside ...string) {
		write(t, dir, fmt.Sprintf("by%s/%d", field, len(texts[field])), data)
		texts[field] = append(texts[field], inside...)
	}
	for _, f := range forms {
		inside := f.texts(prose(rng, minDivided+5000), prose(rng, 100), prose(rng, 100))
		add(f.field, f.pack(inside...), inside...)
	}
	for _, text := range []string{
		"small",
		strings.NewReplacer("\n", " ").Replace(prose(rng, minDivided)),
		"far" + strings.Repeat(" \n", minDivided) + "apart",
		"a " + strings.Repeat("x", 2*minDivided) + " b c",
	} {
		add("", []byte(text), text)
	}
	lateField := strings.Repeat("{\"id\":1}\n", minDivided/4) + `{"text":"late"}`
	add("text", []byte(lateField), "late")

	for field, texts := range texts {
		for _, shards := range []int{2, 7} {
			j, total := form{field: field}.configure(reads(filepath.Join(dir, "by"+field))), counts{}
			j.maxLength, j.MaxUncut = 100, 104
			for shard := range shards {
				j.Options.Shard, j.Options.Shards = shard, shards
				j.Workers, j.SplitSize = 1+rng.IntN(4), pick(rng, 0, 100, 5000)
				got, err := j.run(t)
				if must(t, err); len(got.counts) == 0 {
					t.Errorf("shard %d/%d is empty", shard, shards)
				}
				total.merge(got.counts)
			}
			same(t, total, j.expect(texts...))
		}
	}
}

func TestShardsOfAStream(t *testing.T) {
	for _, f := range forms {
		texts, total := f.texts("a b", "c", "d e"), counts{}
		for shard := range 3 {
			j := f.configure(pipes(f.pack(texts...)))
			j.Options.Shard, j.Options.Shards = shard, 3
			got, err := j.run(t)
			must(t, err)
			total.merge(got.counts)
		}
		same(t, total, f.configure(reads()).expect(texts...))
	}
}
