package dict

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/spill"
)

type pair struct {
	key   string
	value int64
}

func read(t testing.TB, parts spill.Parts) (pairs []pair) {
	reader := parts.Open()
	for part := range parts.Len() {
		err := reader.Read(t.Context(), part, func(batch []spill.Pair) error {
			for _, p := range batch {
				pairs = append(pairs, pair{string(p.Key), p.Value})
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
	return pairs
}

func byKey(a, b pair) int { return strings.Compare(a.key, b.key) }

func checkRun(t testing.TB, run []pair) {
	for i := 1; i < len(run); i++ {
		if run[i-1].key >= run[i].key {
			t.Errorf("a run has %q before %q", run[i-1].key, run[i].key)
			return
		}
	}
}

func newDictionary(t testing.TB, c Config) *Dictionary {
	t.Helper()
	c.Budget, c.MaxKey, c.TablePages = memory.NewBudget(1<<30, c.Workers), 1<<20, 1
	d, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil || c.Budget.Pool().Free() != 1<<30 {
			t.Errorf("closing gave %v and left %d bytes free", err, c.Budget.Pool().Free())
		}
	})
	return d
}

// add gives pairs to a new combiner, by Count if weighted is false.
func add(d *Dictionary, pairs []pair, weighted bool) (err error) {
	c := d.NewCombiner()
	defer func() { err = errors.Join(err, c.Close()) }()
	for batch := range slices.Chunk(pairs, 700) {
		var text []byte
		var spans []kernel.Span
		var values []int64
		for _, p := range batch {
			spans = append(spans, kernel.Span{Start: uint32(len(text)), End: uint32(len(text) + len(p.key))})
			if text = append(text, p.key...); weighted {
				values = append(values, p.value)
			}
		}
		if err := c.Add(text, spans, values); err != nil {
			return err
		}
	}
	return c.Drain()
}

// shapes make keys from numbers, in the ways that are hard for a sort or a table.
var shapes = map[string]func(n int) string{
	"numbers":       func(n int) string { return fmt.Sprint(n) },
	"shared prefix": func(n int) string { return fmt.Sprint("https://example.org/a/long/path/", n*7919) },
	"two prefixes":  func(n int) string { return fmt.Sprint(strings.Repeat("\xff", n%2*40), n) },
	"deep ties":     func(n int) string { return fmt.Sprint(n%50, strings.Repeat("p", longLen-40+n%50), n/50) },
	"zeros":         func(n int) string { return fmt.Sprint(n/50) + strings.Repeat("\x00", n%50) },
	"binary": func(n int) string {
		return strings.NewReplacer("0", "\x00\x00", "1", "\x01").Replace(fmt.Sprintf("%b", n))[1:]
	},
	"every length": func(n int) string {
		return strings.Repeat("x", n%70+n%2000/1999*n*5) + strings.Repeat(fmt.Sprint(n/70), min(n/70, 1))
	},
}

func TestDictionaryMatchesMap(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	kernels := kernel.Available()
	round := 0
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		keys := make([]string, 40000)
		for n := range keys {
			keys[n] = shapes[name](n)
		}
		for _, limit := range []int64{1 << 30, 800 << 10} {
			round++
			c := Config{Kernel: kernels[round%len(kernels)], Workers: 1 + round%4, Limit: limit}
			weighted, reduce := round%5 < 2, func(a, b int64) int64 { return a + b }
			if round%5 == 0 {
				reduce = func(a, b int64) int64 { return max(a, b) }
				c.Reduce = reduce
			}
			collect := func(into map[string]int64, pairs []pair) {
				for _, p := range pairs {
					if old, ok := into[p.key]; ok {
						p.value = reduce(old, p.value)
					}
					into[p.key] = p.value
				}
			}
			got, want, runs := map[string]int64{}, map[string]int64{}, 0
			c.Spill = func(parts spill.Parts) error {
				run := read(t, parts)
				checkRun(t, run)
				collect(got, run)
				runs++
				return nil
			}
			d := newDictionary(t, c)
			var group sync.WaitGroup
			for range c.Workers {
				pairs := make([]pair, 120000/c.Workers)
				for i := range pairs {
					if pairs[i] = (pair{keys[random.IntN(len(keys))>>(i%2*random.IntN(14))], 1}); weighted {
						pairs[i].value = random.Int64N(7) - 4
					}
				}
				collect(want, pairs)
				group.Go(func() {
					if err := add(d, pairs, weighted); err != nil {
						t.Error(err)
					}
				})
			}
			group.Wait()
			if err := d.Empty(c.Spill); err != nil || !maps.Equal(got, want) || (runs > 1) != (limit < 1<<30) {
				t.Errorf("%s, round %d: %d keys in %d runs, want %d: %v", name, round, len(got), runs, len(want), err)
			}
		}
	}
}

func TestSealedDictionaryAnswersQuestions(t *testing.T) {
	d := newDictionary(t, Config{Workers: 3, Limit: 1 << 30})
	var all []pair
	for n := range 50000 {
		all = append(all, pair{fmt.Sprint(n), int64(n)})
	}
	if err := errors.Join(add(d, all, true), d.Seal()); err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(all, byKey)
	for _, p := range all[:9000] {
		if value, ok := d.Lookup([]byte(p.key)); !ok || value != p.value {
			t.Fatalf("Lookup(%q) = %d, %v", p.key, value, ok)
		}
	}
	for _, prefix := range []string{"", "1", "49", "49999", "499990", "!", "x"} {
		want := slices.DeleteFunc(slices.Clone(all), func(p pair) bool { return !strings.HasPrefix(p.key, prefix) })
		if got := read(t, d.Sorted([]byte(prefix))); !slices.Equal(got, want) {
			t.Errorf("prefix %q gave %d keys, want %d", prefix, len(got), len(want))
		}
		if _, ok := d.Lookup([]byte(prefix + "-")); ok {
			t.Errorf("found %q", prefix+"-")
		}
	}
	if got := slices.SortedFunc(slices.Values(read(t, d.Unsorted())), byKey); !slices.Equal(got, all) {
		t.Errorf("unsorted gave %d keys", len(got))
	}
}

func TestOverflowIsAnErrorWhereverKeysMeet(t *testing.T) {
	for _, key := range []string{"short", strings.Repeat("long", 10)} {
		big := pair{key, math.MaxInt64}
		for place, batches := range map[string][][]pair{
			"batch":      {{big, big}},
			"table":      {append(slices.Repeat([]pair{{key, 1}}, 2000), big)},
			"dictionary": {{big}, {big}},
		} {
			d := newDictionary(t, Config{Workers: 1, Limit: 1 << 30})
			var err error
			for _, batch := range batches {
				err = add(d, batch, true)
			}
			if overflow, ok := errors.AsType[*spill.OverflowError](err); !ok || string(overflow.Key) != key {
				t.Errorf("%s in the %s: got %v", key, place, err)
			}
		}
	}
}
