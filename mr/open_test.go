package mr

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/wordcount/mr/input"
)

func TestMoreStoresThanCanBeOpenAtOnce(t *testing.T) {
	store := filepath.Join(t.TempDir(), "store")
	counted, err := Job{Store: store, Sources: []input.Source{input.Reader("text", strings.NewReader("a b a"))}}.Run(t.Context())
	if err != nil || counted.Close() != nil {
		t.Fatal(err)
	}
	sum, err := Job{Memory: MinMemory, TempDir: t.TempDir()}.Open(t.Context(), slices.Repeat([]string{store}, 20)...)
	if err != nil {
		t.Fatal(err)
	}
	defer sum.Close()
	if a, _, err := sum.Lookup([]byte("a")); a != 40 || len(sum.runs) != 1 || !sum.Finished() {
		t.Errorf("a is %d in %d sets of runs: %v", a, len(sum.runs), err)
	}
}
