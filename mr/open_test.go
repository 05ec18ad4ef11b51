package mr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/tokens"
)

// saveCount counts a file that holds text into a store in the working directory.
func saveCount(t *testing.T, store, text string, j Job) {
	t.Helper()
	if err := os.WriteFile("text", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	j.Store, j.Sources = store, input.Paths("text")
	mustClose(t, mustRun(t, j, 0))
}

func TestMoreStoresThanCanBeOpenAtOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	var stores []string
	for i := range 12 {
		stores = append(stores, fmt.Sprint("store", i))
		saveCount(t, stores[i], "a b a", Job{})
	}
	sum, err := Job{Memory: MinMemory, TempDir: t.TempDir()}.Open(t.Context(), stores...)
	if err != nil {
		t.Fatal(err)
	}
	defer sum.Close()
	if a, _, err := sum.Lookup([]byte("a")); a != 24 || len(sum.runs) != 1 || !sum.Finished() {
		t.Errorf("a is %d in %d sets of runs: %v", a, len(sum.runs), err)
	}
}

func TestSumsAreCheckedForOverlapsAndGaps(t *testing.T) {
	t.Chdir(t.TempDir())
	for store, shard := range map[string][2]int{
		"a/0": {0, 2}, "a/1": {1, 2}, "a/again": {1, 2}, "a/third": {0, 3}, "a/whole": {}, "b/0": {0, 2}, "b/1": {1, 2}, "whole": {},
	} {
		saveCount(t, store, "x\ny\n", Job{Input: input.Options{Shard: shard[0], Shards: shard[1]}})
	}
	saveCount(t, "a/latin", "x\ny\n", Job{Input: input.Options{Shard: 1, Shards: 2, Encoding: "latin1"}})
	saveCount(t, "lower", "X", Job{Tokens: tokens.Options{Lower: true}})
	saveCount(t, "list", "x\t5\n", Job{Input: input.Options{Counts: true}})
	if err := os.CopyFS("copy", os.DirFS("whole")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		job          Job
		stores, want string
	}{
		{Job{}, "a/0 a/1", "fine"},
		{Job{}, "a/0 b/1", "fine"},
		{Job{}, "a/0 b/0 a/1 b/1 whole", "fine"},
		{Job{}, "a/0", "missing 1/2"},
		{Job{}, "a/1 whole", "missing 0/2"},
		{Job{Partial: true}, "a/third", "fine"},
		{Job{Partial: true}, "a/0 a/1 b/0", "overlap"},
		{Job{Partial: true}, "a/0 a/1 a/third", "overlap"},
		{Job{}, "a/0 a/1 a/again", "overlap"},
		{Job{}, "a/0 a/1 a/whole", "overlap"},
		{Job{}, "whole ./whole/", "overlap"},
		{Job{}, "whole copy", "overlap"},
		{Job{}, "a/0 a/latin", "settings"},
		{Job{}, "whole lower", "settings"},
		{Job{Store: "listed"}, "list lower", "fine"},
		{Job{}, "listed whole", "settings"},
		{Job{Store: "a/sum"}, "a/0 a/1", "fine"},
		{Job{}, "a/sum a/0 a/1", "overlap"},
		{Job{}, "a/sum b/0 b/1 whole", "fine"},
		{Job{Store: "half", Partial: true}, "b/0", "fine"},
		{Job{}, "half", "missing 1/2"},
		{Job{}, "half b/1", "fine"},
	} {
		r, err := c.job.Open(t.Context(), strings.Fields(c.stores)...)
		got := fmt.Sprint(err)
		if missing, ok := errors.AsType[*MissingShardError](err); ok {
			got = fmt.Sprintf("missing %d/%d", missing.Shard, missing.Shards)
		} else if _, ok := errors.AsType[*SettingsError](err); ok {
			got = "settings"
		} else if errors.Is(err, ErrOverlap) {
			got = "overlap"
		} else if err == nil {
			got = "fine"
			mustClose(t, r)
		}
		if got != c.want {
			t.Errorf("%s: got %s (%v), want %s", c.stores, got, err, c.want)
		}
	}
}

func TestBeforeCommitCanRefuseAStream(t *testing.T) {
	cut := errors.New("the stream was cut")
	j := textJob(t, []byte("a"))
	j.Store, j.BeforeCommit = t.TempDir(), func(context.Context) error { return cut }
	if _, err := j.Run(t.Context()); !errors.Is(err, cut) {
		t.Errorf("the job gave %v", err)
	}
	if _, err := (Job{}).Open(t.Context(), j.Store); !errors.Is(err, ErrUnfinished) {
		t.Errorf("the store gave %v", err)
	}
}
