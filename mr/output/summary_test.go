package output

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"example.com/wordcount/mr"
)

func summarize(top int, pairs []mr.Pair) *Summary {
	s := NewSummary(top)
	var observers sync.WaitGroup
	for share := range slices.Chunk(pairs, len(pairs)/4+1) {
		observers.Go(func() {
			observe := s.Observe()
			for batch := range slices.Chunk(share, 100) {
				observe(batch)
			}
		})
	}
	observers.Wait()
	return s
}

func TestSummaryAgainstEveryToken(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, n := range []int{1, 2, 3, 1000} {
		var pairs []mr.Pair
		var lengths []float64
		var tokens int64
		keysWith := map[int64]int64{}
		for i := range n {
			key := fmt.Sprint(i, strings.Repeat([]string{"a", "é", "\xff"}[rng.IntN(3)], rng.IntN(90)))
			count := []int64{1, 1, 2, 0, -3, 1000 + rng.Int64N(50)}[rng.IntN(min(n, 6))]
			if i%50 == 49 {
				key, count = key+strings.Repeat("long", 70), 1
			}
			pairs = append(pairs, pair(key, count))
			tokens += count
			if count > 0 {
				keysWith[count]++
				lengths = append(lengths, slices.Repeat([]float64{float64(utf8.RuneCountInString(key))}, int(count))...)
			}
		}
		slices.Sort(lengths)
		var mean, variance float64
		for _, l := range lengths {
			mean += l / float64(len(lengths))
		}
		for _, l := range lengths {
			variance += (l - mean) * (l - mean) / float64(len(lengths))
		}
		median := (lengths[(len(lengths)-1)/2] + lengths[len(lengths)/2]) / 2

		s := summarize(20, pairs)
		got := s.Totals()
		if got.Tokens.Int64() != tokens || got.Keys != int64(n) || got.Length.Median != median ||
			math.Abs(got.Length.Mean-mean) > 1e-6 || math.Abs(got.Length.StdDev-math.Sqrt(variance)) > 1e-6 {
			t.Errorf("got %+v; want %d, %d, %v, %v, %v", got, tokens, n, mean, median, math.Sqrt(variance))
		}
		frequencies, exact := s.Frequencies()
		if !exact || len(frequencies) != len(keysWith) {
			t.Errorf("got %d frequencies, exact %v; want %d", len(frequencies), exact, len(keysWith))
		}
		for i, f := range frequencies {
			if f.Keys != keysWith[f.Count] || i > 0 && f.Count >= frequencies[i-1].Count {
				t.Errorf("frequency %d is %+v, want %d keys", i, f, keysWith[f.Count])
			}
		}
		slices.SortFunc(pairs, byRank)
		if got, want := tsv(s.Top()), tsv(pairs[:min(n, 20)]); got != want {
			t.Errorf("top is\n%swant\n%s", got, want)
		}
	}
}

func TestSummaryOfExtremes(t *testing.T) {
	if got := summarize(5, nil).Totals(); got.Tokens.Sign() != 0 || got.Keys != 0 || got.Length.Mean != 0 {
		t.Errorf("nothing sums to %+v", got)
	}
	huge := strings.Repeat("語", 1<<20)
	s := summarize(1, []mr.Pair{pair("a", math.MaxInt64-1), pair(huge, math.MaxInt64), pair("b", math.MaxInt64-1), pair("c", -5)})
	if got := s.Totals().Tokens.String(); got != "27670116110564327414" {
		t.Errorf("the sum is %s", got)
	}
	if got := string(s.Top()[0].Key); got != huge[:198]+"…" {
		t.Errorf("the top key is %.300q", got)
	}
}

func TestSpectrumIsBoundedAndIgnoresOrder(t *testing.T) {
	pairs := make([]mr.Pair, 5*maxFrequencies)
	var want float64
	for i := range pairs {
		pairs[i].Value = int64(i+1) * 7919
		want += float64(pairs[i].Value)
	}
	forward, exact := summarize(0, pairs).Frequencies()
	slices.Reverse(pairs)
	backward, _ := summarize(0, pairs).Frequencies()
	if exact || len(forward) > maxFrequencies || !slices.Equal(forward, backward) {
		t.Fatalf("exact %v, with %d and %d frequencies", exact, len(forward), len(backward))
	}
	var tokens float64
	for _, f := range forward {
		tokens += float64(f.Count) * float64(f.Keys)
	}
	if math.Abs(tokens/want-1) > 1e-4 {
		t.Errorf("the frequencies hold %v tokens, want about %v", tokens, want)
	}
}

func byRank(a, b mr.Pair) int {
	return cmp.Or(cmp.Compare(b.Value, a.Value), bytes.Compare(a.Key, b.Key))
}
