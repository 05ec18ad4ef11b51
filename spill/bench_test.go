package spill

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
)

// identifiers returns runs of keys like those of source code: long shared prefixes, mostly counted once,
// and a tenth of them in every run.
func identifiers(runs, keys int) (all []chunks, records int) {
	rng := seeded(1)
	words := make([]string, 5000)
	for i := range words {
		for range 2 + rng.IntN(7) {
			words[i] += string(rune('a' + rng.IntN(26)))
		}
	}
	for run := range runs {
		m := model{}
		for _, source := range []struct{ seed, keys int }{{0, keys / runs / 10}, {run + 1, keys / runs}} {
			rng := seeded(source.seed)
			word, count := rand.NewZipf(rng, 1.2, 4, uint64(len(words)-1)), rand.NewZipf(rng, 2, 1, 1<<30)
			for size := len(m) + source.keys; len(m) < size; {
				stem := words[word.Uint64()] + "_" + words[word.Uint64()] + "_" + words[word.Uint64()]
				for range 1 + rng.IntN(8) {
					m[stem+pick(rng, "_", "->", "(")+words[word.Uint64()]+pick(rng, "", ",", ");")] = int64(count.Uint64()) + 1
				}
			}
		}
		all, records = append(all, packed(m.sorted())), records+len(m)
	}
	return all, records
}

// packed lays keys side by side, as a dictionary does.
func packed(pairs []Pair) chunks {
	size := wide
	for _, p := range pairs {
		size += len(p.Key)
	}
	text := make([]byte, 0, size)
	for i, p := range pairs {
		text = append(text, p.Key...)
		pairs[i].Key = text[len(text)-len(p.Key):]
	}
	return cut(pairs, 4096)
}

func benchLimits() Limits { return Limits{Workers: runtime.GOMAXPROCS(0), Memory: 1 << 30} }

func perRecord(b *testing.B, records int) {
	b.ReportAllocs()
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/record")
}

func drain(b *testing.B, p Parts, err error) {
	check(b, err)
	check(b, Scan(b.Context(), p, benchLimits().Workers, func() func([]Pair) error { return func([]Pair) error { return nil } }))
}

func BenchmarkRecords(b *testing.B) {
	runs, _ := identifiers(1, 100_000)
	var pairs []Pair
	for _, part := range runs[0] {
		pairs = append(pairs, part...)
	}
	records, _ := appendRecords(nil, nil, pairs, 1<<30)
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			records, _ = appendRecords(records[:0], nil, pairs, 1<<30)
		}
		perRecord(b, len(pairs))
	})
	b.Run("decode", func(b *testing.B) {
		var out batch
		for b.Loop() {
			out.reset(b.Context(), nil, func([]Pair) error { return nil })
			check(b, out.addAll(records))
		}
		perRecord(b, len(pairs))
	})
}

func BenchmarkRuns(b *testing.B) {
	for _, n := range []int{1, 5, 100} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			runs, records := identifiers(n, 1_000_000)
			benchmarkRuns(b, runs, records)
		})
	}
}

func benchmarkRuns(b *testing.B, runs []chunks, records int) {
	l := benchLimits()
	for _, codec := range []Codec{S2, Zstd} {
		write := func(b *testing.B, r *Runs) {
			for _, run := range runs {
				check(b, r.Write(b.Context(), run, l))
			}
		}
		b.Run("write/"+string(codec), func(b *testing.B) {
			var stats Stats
			for b.Loop() {
				r := newTemp(b, Config{Codec: codec})
				write(b, r)
				stats = r.Stats()
				check(b, r.Close())
			}
			perRecord(b, records)
			b.ReportMetric(float64(stats.Bytes)/float64(records), "disk-B/record")
		})
		b.Run("merge/"+string(codec), func(b *testing.B) {
			r := newTemp(b, Config{Codec: codec})
			write(b, r)
			for b.Loop() {
				p, err := Merge(b.Context(), []*Runs{r}, nil, r, l)
				drain(b, p, err)
			}
			perRecord(b, records)
		})
	}
}

func BenchmarkOrder(b *testing.B) {
	runs, records := identifiers(1, 1_000_000)
	benchmarkOrder(b, runs[0], records)
}

func benchmarkOrder(b *testing.B, p Parts, records int) {
	small := benchLimits()
	small.Memory = 8 << 20
	for _, c := range []struct {
		name  string
		order func(scratch *Runs) (Parts, error)
	}{
		{"count", func(s *Runs) (Parts, error) { return Rank(b.Context(), p, Ranking{ByCount: true}, s, benchLimits()) }},
		{"count/8MiB", func(s *Runs) (Parts, error) { return Rank(b.Context(), p, Ranking{ByCount: true}, s, small) }},
		{"top/100", func(s *Runs) (Parts, error) {
			return Rank(b.Context(), p, Ranking{Top: 100, ByCount: true}, s, benchLimits())
		}},
		{"top/100000", func(s *Runs) (Parts, error) {
			return Rank(b.Context(), p, Ranking{Top: 100_000, ByCount: true}, s, benchLimits())
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				scratch := newTemp(b, Config{})
				sorted, err := c.order(scratch)
				drain(b, sorted, err)
				check(b, scratch.Close())
			}
			perRecord(b, records)
		})
	}
}

func BenchmarkLookup(b *testing.B) {
	runs, _ := identifiers(1, 1_000_000)
	dir := b.TempDir()
	r, err := Create(dir, Config{})
	check(b, err)
	check(b, cmp.Or(r.Commit(b.Context(), runs[0], Checkpoint{}, benchLimits()), r.Close()))
	b.ReportAllocs()
	for b.Loop() { // with opening the store, as a command must
		r, err := Open(dir, Config{})
		check(b, err)
		if _, found, err := r.Lookup(runs[0][len(runs[0])/2][0].Key); !found {
			b.Fatal("a key was not found: ", err)
		}
		check(b, r.Close())
	}
}
