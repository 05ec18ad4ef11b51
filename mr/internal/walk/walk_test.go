package walk

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/glob"
	"example.com/wordcount/mr/internal/memory"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build makes files, and links for "name->target", in a new working directory.
func build(t *testing.T, specs []string) {
	top, err := Resolve(t.TempDir())
	must(t, err)
	t.Chdir(top)
	for _, spec := range specs {
		name, target, isLink := strings.Cut(spec, "->")
		must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		if !isLink {
			must(t, os.WriteFile(name, nil, 0o666))
		} else if err := os.Symlink(filepath.Join(top, target), name); err != nil {
			t.Skip(err)
		}
	}
}

// files walks d in a random order, and returns the resolved paths below the working directory.
func files(t *testing.T, rules *Rules, rng *rand.Rand) (found []string) {
	top, err := os.Getwd()
	must(t, err)
	root, err := rules.Root("d")
	must(t, err)
	for dirs := []*Dir{root}; len(dirs) > 0; {
		i := rng.IntN(len(dirs))
		err := dirs[i].Next(func(e Entry) {
			if e.Dir != nil {
				dirs = append(dirs, e.Dir)
			} else {
				found = append(found, filepath.ToSlash(e.Resolved()[len(top)+1:]))
			}
		})
		if err == io.EOF {
			dirs[i].Close()
			dirs = slices.Delete(dirs, i, i+1)
		} else {
			must(t, err)
		}
	}
	slices.Sort(found)
	return found
}

func TestRules(t *testing.T) {
	for _, c := range []struct{ name, tree, globs, want string }{
		{"hidden", "d/a d/.b d/.git/c", "", "d/a"},
		{"Spark's", "d/a d/_SUCCESS d/_temporary/0/a d/__MACOSX/a d/_config", "", "d/_config d/a"},
		{"loops", "d/s/a d/s/up->d d/self->d/self", "", "d/s/a"},
		{"above the start", "d/a b d/up->.", "", "b d/a"},
		{"twice outside", "o/s/a o/b d/1->o/s d/2->o d/3->o/b", "", "o/b o/s/a"},
		{"into hidden", "d/.blobs/1 d/.blobs/2 d/a->d/.blobs/1 d/b->d/.blobs/1", "", "d/.blobs/1"},
		{"selected by the link", "d/blob d/b.txt d/a.txt->d/blob d/c.txt->d/b.txt", "*.txt", "d/b.txt d/blob"},
		{"pruned", "d/old/a d/old/b d/c d/l->d/old/a", "!old", "d/c d/old/a"},
		{"own", "d/out d/s/out d/store/a d/spill/a d/1->d/out d/2->d/store/a d/3->d/spill/a", "", "d/s/out"},
		{"broken", "d/a.txt->gone d/b.md->gone", "*.txt", "d/a.txt"},
	} {
		t.Run(c.name, func(t *testing.T) {
			build(t, strings.Fields(c.tree))
			globs, err := glob.Compile(strings.Fields(c.globs))
			must(t, err)
			rules := NewRules(globs, false, []string{"./d/out", "d/store/", "d/later/file"}, func(path string) bool { return filepath.Base(path) == "spill" })
			if got := strings.Join(files(t, rules, rand.New(rand.NewPCG(1, 1))), " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestLinksAreChargedAndRefused(t *testing.T) {
	const limit = 4 << 20
	build(t, []string{"d/link->elsewhere", "elsewhere"})
	budget := memory.NewBudget(limit, 1)
	rules := NewRules(glob.Set{}, false, nil, nil)
	rules.Budget = budget
	root, err := rules.Root("d")
	must(t, err)
	defer root.Close()
	before, links := liveHeap(), 0
	for ; err == nil; links++ {
		_, err = root.tree.addRoot(fmt.Sprintf("/data/of/some/length/%d", links), "link", false)
	}
	if held := liveHeap() - before; held > limit+leaseStep || links < 100_000 {
		t.Errorf("%d links hold %d bytes of %d", links, held, limit)
	}
	if _, ok := errors.AsType[*memory.TooLargeError](root.Next(func(Entry) {})); !ok {
		t.Error("the walk goes on without room for its links")
	}
	rules.Release()
	_, err = budget.Reserve(limit, "all")
	must(t, err)
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// TestRandomLinks holds a walk against one that remembers every path.
func TestRandomLinks(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 1))
		dirs := []string{"d", "d/s", "d/.h", "d/.h/s", "o", "o/s", "o/s/s", "o/.h", "p"}
		var specs []string
		for _, dir := range dirs {
			specs = append(specs, dir+"/f")
		}
		for i, targets := 0, slices.Concat(dirs, specs, []string{"."}); i < 12; i++ {
			specs = append(specs, fmt.Sprintf("%s/%d->%s", dirs[rng.IntN(len(dirs))], i, targets[rng.IntN(len(targets))]))
		}
		build(t, specs)
		top, err := os.Getwd()
		must(t, err)

		seen, want := map[string]bool{}, map[string]bool{}
		var visit func(path string)
		visit = func(path string) {
			path, err := filepath.EvalSymlinks(path)
			if must(t, err); seen[path] {
				return
			}
			seen[path] = true
			entries, err := os.ReadDir(path)
			if err != nil {
				want[filepath.ToSlash(path[len(top)+1:])] = true
			}
			for _, e := range entries {
				if e.Name()[0] != '.' {
					visit(filepath.Join(path, e.Name()))
				}
			}
		}
		visit(filepath.Join(top, "d"))
		if got := files(t, NewRules(glob.Set{}, false, nil, nil), rng); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("seed %d: %q gives %q, want %v", seed, specs, got, want)
		}
	}
}
