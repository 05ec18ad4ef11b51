package bench

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/mr"
	"example.com/wordcount/spill"
)

// BenchmarkSpill counts a dictionary several times the size of the budget.
func BenchmarkSpill(b *testing.B) {
	text := newSample(corpus.Code, 256, 1)
	for _, c := range []struct {
		name    string
		memory  int64
		codec   spill.Codec
		byCount bool
	}{
		{name: "in-memory"},
		{name: "s2", memory: 48 << 20, codec: spill.S2},
		{name: "zstd", memory: 48 << 20, codec: spill.Zstd},
		{name: "sort-count", memory: 48 << 20, byCount: true},
	} {
		b.Run(c.name, func(b *testing.B) {
			t := text().trial(b)
			t.job.Memory, t.job.SpillCodec, t.options.Query.ByCount, t.spills = c.memory, c.codec, c.byCount, c.memory > 0
			t.run(b)
		})
	}
}

// BenchmarkStore counts into a store. Its baseline is Output/tsv.
func BenchmarkStore(b *testing.B) {
	stored := func(b *testing.B) trial {
		t := code().trial(b)
		t.job.Store = filepath.Join(b.TempDir(), "store")
		return t
	}
	b.Run("new", func(b *testing.B) {
		t := stored(b)
		t.reset = func() { must(b, os.RemoveAll(t.job.Store)) }
		t.run(b)
	})
	b.Run("already-counted", func(b *testing.B) { stored(b).run(b) })
}

// BenchmarkLookup asks for one random key at a time.
func BenchmarkLookup(b *testing.B) {
	count := func(b *testing.B, store string) *mr.Result {
		job := code().trial(b).job
		job.Store = store
		result, err := job.Run(b.Context())
		must(b, err)
		return result
	}
	lookUp := func(b *testing.B, open func() *mr.Result, done func(*mr.Result) error) {
		counts := codeCounts()
		keys := slices.Collect(maps.Keys(counts))
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			key, result := keys[i%len(keys)], open()
			if got, _, err := result.Lookup([]byte(key)); err != nil || got != *counts[key] {
				b.Fatalf("%q: got %d, %v; want %d", key, got, err, *counts[key])
			}
			if done != nil {
				must(b, done(result))
			}
		}
	}
	kept := func(b *testing.B, store string) {
		result := count(b, store)
		defer result.Close()
		lookUp(b, func() *mr.Result { return result }, nil)
	}
	b.Run("in-memory", func(b *testing.B) { kept(b, "") })
	b.Run("open-store", func(b *testing.B) { kept(b, b.TempDir()) })
	b.Run("opening-the-store", func(b *testing.B) {
		store := b.TempDir()
		must(b, count(b, store).Close())
		lookUp(b, func() *mr.Result {
			result, err := mr.Job{}.Open(b.Context(), store)
			must(b, err)
			return result
		}, (*mr.Result).Close)
	})
}
