package dict

import (
	"fmt"
	"hash/crc64"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill"
)

// insertAll passes pairs straight to the dictionary, with no combiner to keep workers apart.
func insertAll(w *inserter, pairs []pair, hash func(string) uint64) error {
	for batch := range slices.Chunk(pairs, 300) {
		var keys []byte
		var items []item
		for _, p := range batch {
			items = append(items, item{hash: hash(p.key), value: p.value, at: uint32(len(keys)), size: uint32(len(p.key))})
			keys = append(keys, p.key...)
		}
		if err := w.insert(items, append(keys, make([]byte, slack)...)); err != nil {
			return err
		}
	}
	return nil
}

func goodHash(key string) uint64 { return crc64.Checksum([]byte(key), crc64.MakeTable(crc64.ECMA)) }

func TestWorkersRacingForTheSameKeysMatchAMap(t *testing.T) {
	const workers = 6
	constant := func(string) uint64 { return 1<<64 - 1 }
	small := func(r *rand.Rand) int64 { return r.Int64N(3) }
	// Sums of these leave the header, and come back to its range.
	large := func(r *rand.Rand) int64 { return r.Int64N(wideValue) }
	signed := func(r *rand.Rand) int64 { return r.Int64N(9) - 4 }
	for i, c := range []struct {
		name   string
		keys   int
		hash   func(string) uint64
		value  func(*rand.Rand) int64
		reduce spill.Reducer
		limit  int64
		spills bool
	}{
		{"growth", 70000, goodHash, small, nil, 1 << 30, false},
		{"large values", 20000, goodHash, large, nil, 1 << 30, false},
		{"negative values", 20000, goodHash, signed, nil, 1 << 30, false},
		{"reducer", 20000, goodHash, large, func(a, b int64) int64 { return a ^ b }, 1 << 30, false},
		{"spills", 40000, goodHash, large, nil, 1 << 20, true},
		{"constant hash", 600, constant, large, nil, 1 << 30, false},
		{"crowded segment", segmentLen/2 + 100, constant, signed, nil, 1 << 30, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			random, kernels := rand.New(rand.NewPCG(1, uint64(i))), kernel.Available()
			got, want, runs := map[string]int64{}, map[string]int64{}, 0
			collect := func(into map[string]int64, pairs []pair) {
				for _, p := range pairs {
					if old, ok := into[p.key]; ok {
						c.reduce.Fold(&p.value, old)
					}
					into[p.key] = p.value
				}
			}
			save := func(parts spill.Parts) error {
				run := read(t, parts)
				checkRun(t, run)
				collect(got, run)
				runs++
				return nil
			}
			d := newDictionary(t, Config{Kernel: kernels[i%len(kernels)], Workers: workers, Limit: c.limit, Reduce: c.reduce, Spill: save})
			var lists [workers][]pair
			for n := range c.keys {
				key := fmt.Sprint(n, strings.Repeat("y", n%40+n%97/96*longLen))
				for w := range lists {
					lists[w] = append(lists[w], pair{key, c.value(random)})
				}
			}
			var group sync.WaitGroup
			for _, pairs := range lists {
				group.Go(func() {
					if err := insertAll(&d.NewCombiner().inserter, pairs, c.hash); err != nil {
						t.Error(err)
					}
				})
			}
			group.Wait()
			for _, pairs := range lists {
				collect(want, pairs)
			}
			if err := d.Empty(save); err != nil || !maps.Equal(got, want) || (runs > 1) != c.spills {
				t.Errorf("%d keys in %d runs, want %d: %v", len(got), runs, len(want), err)
			}
		})
	}
}

func TestShortKeysFollowALongOneThatLostItsRace(t *testing.T) {
	d := newDictionary(t, Config{Workers: 1, Limit: 1 << 30})
	w := &d.NewCombiner().inserter
	if at, _ := w.draft(unsafe.Pointer(new([1 << 20]byte)), 1<<20, 1); at == 0 {
		t.Fatal("no room for the long key")
	}
	var want []pair
	for n := range 40000 {
		want = append(want, pair{fmt.Sprintf("%08d", n), 1})
	}
	if err := insertAll(w, want, goodHash); err != nil {
		t.Fatal(err)
	}
	if got := read(t, d.Sorted(nil)); !slices.Equal(got, want) {
		t.Errorf("got %d keys, not those that were added", len(got))
	}
}
