package report

import (
	"math"
	"sort"

	"example.com/wordcount/mr/output"
)

// ranks answers questions about the keys in order of falling count, without having the keys:
// those with one count take consecutive ranks.
type ranks struct {
	steps        []step
	keys, tokens float64
}

// A step is the keys of one count, with the keys and tokens up to and including them.
type step struct{ count, keys, tokens float64 }

func newRanks(frequencies []output.Frequency) (r ranks) {
	for _, f := range frequencies {
		r.keys += float64(f.Keys)
		r.tokens += float64(f.Keys) * float64(f.Count)
		r.steps = append(r.steps, step{float64(f.Count), r.keys, r.tokens})
	}
	return r
}

// at returns the count of the key at a rank, from 1, and the share of tokens up to and including it.
func (r ranks) at(rank float64) (count, share float64) {
	s := r.steps[sort.Search(len(r.steps)-1, func(i int) bool { return r.steps[i].keys >= rank })]
	return s.count, (s.tokens - (s.keys-rank)*s.count) / r.tokens
}

// covering returns the fewest keys that make up at least so many per cent of the tokens.
func (r ranks) covering(percent float64) float64 {
	wanted := math.Ceil(r.tokens * percent / 100)
	s := r.steps[sort.Search(len(r.steps)-1, func(i int) bool { return r.steps[i].tokens >= wanted })]
	return s.keys - math.Floor((s.tokens-wanted)/s.count)
}

// samples returns ranks from the first to the last, evenly spread on a logarithmic axis.
func (r ranks) samples() []float64 {
	const n = 500
	samples := []float64{1}
	for i := 1.0; i <= n; i++ {
		if rank := math.Round(math.Pow(r.keys, i/n)); rank > samples[len(samples)-1] {
			samples = append(samples, rank)
		}
	}
	return samples
}

// exponent fits count ∝ rank^-s by least squares over the samples, and returns s and a count for rank 1.
func (r ranks) exponent() (s, first float64) {
	var n, sumX, sumY, sumXX, sumXY float64
	for _, rank := range r.samples() {
		count, _ := r.at(rank)
		x, y := math.Log(rank), math.Log(count)
		n, sumX, sumY, sumXX, sumXY = n+1, sumX+x, sumY+y, sumXX+x*x, sumXY+x*y
	}
	slope := (n*sumXY - sumX*sumY) / (n*sumXX - sumX*sumX)
	return math.Abs(slope), math.Exp((sumY - slope*sumX) / n)
}
