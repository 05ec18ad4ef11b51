package spill

// The tests hold the package against a map.

import (
	"bytes"
	"context"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	roomy = Limits{Workers: 4, Memory: 256 << 20}
	tight = Limits{Workers: 3, Memory: 1 << 20}
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

type model map[string]int64

func (m model) add(other model) model {
	for key, value := range other {
		m[key] += value
	}
	return m
}

func (m model) sorted() []Pair {
	var pairs []Pair
	for _, key := range slices.Sorted(maps.Keys(m)) {
		pairs = append(pairs, Pair{slices.Clip([]byte(key)), m[key]})
	}
	return pairs
}

func (m model) parts() Parts { return cut(m.sorted(), 300) }

// stems are shared prefixes with lengths on both sides of every threshold of the format.
var stems = []int{0, 1, 3, 4, 7, wide - 2, wide, 2 * wide, escape - 2, escape, maxLabel - 2, maxLabel,
	longKey - 2, longKey, longKey + 5, blockSize - 2, 2*blockSize - 2, batchText - 1, 200 << 10}

// randomModel draws about size bytes of keys from a few letters, so that keys collide and are prefixes of each other.
func randomModel(rng *rand.Rand, size, stemKinds int) model {
	m := model{}
	for size > 0 {
		key := []byte(strings.Repeat("a", stems[min(rng.IntN(stemKinds), rng.IntN(stemKinds), rng.IntN(stemKinds))]))
		for range pick(rng, 0, 1, 2, 3, 5, 8, 9, 12, 40) {
			key = append(key, pick[byte](rng, 0, 'a', 'a', 'b', 0xff))
		}
		m[string(key)] = pick(rng, 1, 1, 1, 2, 0, -1, escape-1, escape, smallValues, rng.Int64N(2000), rng.Int64N(1<<50)-1<<49)
		size -= len(key) + 8
	}
	return m
}

// chunks is Parts that yields each part in two batches.
type chunks [][]Pair

func cut(pairs []Pair, size int) chunks {
	return append(chunks{nil}, slices.Collect(slices.Chunk(pairs, size))...)
}

func (c chunks) Len() int         { return len(c) }
func (c chunks) Open() PartReader { return &chunkReader{all: c} }

type chunkReader struct {
	all   chunks
	batch []Pair
}

func (r *chunkReader) Close() error { return nil }

func (r *chunkReader) Read(_ context.Context, part int, yield func([]Pair) error) error {
	r.batch = append(r.batch[:0], r.all[part]...)
	pairs := r.batch
	if err := yield(pairs[:len(pairs)/2]); err != nil {
		return err
	}
	return yield(pairs[len(pairs)/2:])
}

// collect reads p through Encode, and so in parallel.
func collect(p Parts, l Limits) ([]Pair, error) {
	var text []byte
	encoder := func(dst []byte, pairs []Pair) ([]byte, error) {
		for _, p := range pairs {
			dst = append(appendHeader(dst, 0, len(p.Key), p.Value), p.Key...)
		}
		clear(pairs)
		return dst, nil
	}
	err := Encode(context.Background(), p, l, func() Encoder { return encoder }, func(b []byte) error {
		text = append(text, b...)
		return nil
	})
	var pairs []Pair
	for r := (record{}); r.parse(text, r.end); {
		pairs = append(pairs, Pair{text[r.start:r.end], r.value})
	}
	return pairs, err
}

func readAll(r *Runs, l Limits) ([]Pair, error) {
	p, err := Merge(context.Background(), []*Runs{r}, nil, r, l)
	if err != nil {
		return nil, err
	}
	return collect(p, l)
}

func samePair(a, b Pair) bool { return a.Value == b.Value && bytes.Equal(a.Key, b.Key) }

func checkPairs(tb testing.TB, got, want []Pair) {
	tb.Helper()
	for i := range min(len(got), len(want)) {
		if g, w := got[i], want[i]; !samePair(g, w) {
			tb.Fatalf("pair %d is %.60q (%d bytes) = %d, want %.60q (%d bytes) = %d", i, g.Key, len(g.Key), g.Value, w.Key, len(w.Key), w.Value)
		}
	}
	if len(got) != len(want) {
		tb.Fatalf("got %d pairs, want %d", len(got), len(want))
	}
}

func checkParts(tb testing.TB, p Parts, l Limits, want []Pair) {
	tb.Helper()
	got, err := collect(p, l)
	check(tb, err)
	checkPairs(tb, got, want)
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newTemp(tb testing.TB, c Config) *Runs {
	r := Temp(tb.TempDir(), c)
	tb.Cleanup(func() { check(tb, r.Close()) })
	return r
}

// checkGoroutines fails the test if it ends with more goroutines than it began with.
func checkGoroutines(t *testing.T) {
	before := runtime.NumGoroutine()
	t.Cleanup(func() {
		for range 1000 {
			if runtime.NumGoroutine() <= before {
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
		stacks := make([]byte, 1<<13)
		t.Errorf("%d goroutines leaked:\n%s", runtime.NumGoroutine()-before, stacks[:runtime.Stack(stacks, true)])
	})
}
