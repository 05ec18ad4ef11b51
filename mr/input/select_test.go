package input_test

import (
	"fmt"
	"path/filepath"
	"strconv"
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
		j.Input = o
		return j
	}
	with(input.Options{}, tree, a).check(t, "a", "b", "a")
	with(input.Options{Hidden: true, Exclude: []string{a}}, tree).check(t, "b", "c")
	with(input.Options{Globs: []string{"*.txt"}, Exclude: []string{b}}, tree, b).check(t, "a", "b")
	with(input.Options{Globs: []string{"*.go"}}, tree, a).refuses(t, "Input.Globs", "*.go")
	with(input.Options{FilesFrom: write(t, dir, "list", "\ufeff"+b+"\r\n\r\n"+tree)}, a).check(t, "a", "b", "a", "b")
	with(input.Options{FilesFrom: write(t, dir, "list", "nowhere\n")}).refuses(t, "nowhere", "Input.SkipBad")
	with(input.Options{FilesFrom: filepath.Join(dir, "no list"), SkipBad: true}).refuses(t, "no list")
	with(input.Options{}, a, "nowhere").refuses(t, "nowhere")
	with(input.Options{}, "s3://bucket/key").refuses(t, "s3://bucket/key", "Input.Pre")
}

func TestMembers(t *testing.T) {
	list := []member{{"./d/a.txt", []byte("a")}, {"d/.b.txt", []byte("b")}, {"d/c.md", []byte("c")}}
	for _, data := range [][]byte{tarred(list...), zipped(list...)} {
		with := func(patterns ...string) job {
			j := pipes(data)
			j.Input.Members = patterns
			return j
		}
		with().check(t, "a", "c")
		with("d/*.txt").check(t, "a")
		hidden := with("*.txt")
		hidden.Input.Hidden = true
		hidden.check(t, "a", "b")
		with("*.go").refuses(t, "Input.Members", "*.go")
	}
}

// minDivided is the size from which shards divide a plain file.
const minDivided = 64 << 10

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
			j.Tokens.MaxLength, j.MaxKey = 100, 1000
			for shard := range shards {
				j.Input.Shard, j.Input.Shards = shard, shards
				j.Threads, j.SplitSize = 1+rng.IntN(4), pick(rng, 0, 100, 5000)
				got, err := j.runIn(t.Context())
				if must(t, err); len(got.counts) == 0 {
					t.Errorf("shard %d/%d is empty", shard, shards)
				}
				total.add(got.counts)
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
			j.Input.Shard, j.Input.Shards = shard, 3
			got, err := j.runIn(t.Context())
			must(t, err)
			total.add(got.counts)
		}
		same(t, total, f.configure(reads()).expect(texts...))
	}
}

func TestWhatIsLeftOutIsSaid(t *testing.T) {
	const picture = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x00\x00\x00\x00"
	dir := t.TempDir()
	logo := write(t, dir, "a.png", picture)
	write(t, dir, "b.tar", tarred(member{"LICENSE", []byte("free")}, member{"c.png", []byte(picture)}, member{"d.jsonl", []byte(`{"text":"d"}`)}))
	other := pipes([]byte("x"))
	other.Store = filepath.Join(dir, "store")
	other.check(t, "x")

	notes := strings.Join(reads(dir).check(t, "free", `{"text":"d"}`).notes, "\n")
	if !strings.Contains(notes, "3 files that hold no text, the first being "+strconv.Quote(logo)) || !strings.Contains(notes, "d.jsonl") {
		t.Errorf("the notes are %q", notes)
	}
	records := form{field: "text"}.configure(reads(dir))
	if notes := records.check(t, "d").notes; len(notes) != 2 || !strings.Contains(notes[1], "LICENSE") {
		t.Errorf("the notes are %q", notes)
	}
	write(t, dir, "load.py", "import os")
	records.refuses(t, "load.py", "Input.Globs")
	reads(logo).refuses(t, "a.png", "Input.Text")
	reads(other.Store).refuses(t, "a store")
}
