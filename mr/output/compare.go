package output

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/big"
	"sync"

	"example.com/wordcount/mr"
)

// sizes are the numbers of tokens in two stores.
type sizes struct{ a, b float64 }

// g2 is the log-likelihood of a key's two counts against those expected if it were equally
// frequent in both stores.
func (s sizes) g2(a, b int64) float64 {
	shared := (float64(a) + float64(b)) / (s.a + s.b)
	term := func(count int64, size float64) float64 {
		if count == 0 {
			return 0
		}
		// The conversion forbids a fused multiply-add, which only some processors would make.
		return float64(float64(count) * math.Log(float64(count)/size/shared))
	}
	return max(2*(term(a, s.a)+term(b, s.b)), 0)
}

// ratio is the binary logarithm of the ratio of relative frequencies, with zero taken as a half.
func (s sizes) ratio(a, b int64) float64 {
	return math.Log2(max(float64(a), 0.5) / s.a / (max(float64(b), 0.5) / s.b))
}

// Compare writes the keys that set store a apart from store b: each with its two counts, the
// log2 ratio of its relative frequencies and its log-likelihood G², highest G² first and ties in
// key order. Of o.Query it heeds Top, and Min, which applies to the sum of the two counts.
// It reads the stores twice, under j's resources, and sorts on disk what does not fit in memory.
func Compare(ctx context.Context, w io.Writer, j mr.Job, a, b string, o Options) (_ Written, err error) {
	if err := o.Validate(); err != nil {
		return Written{}, err
	}
	r, err := j.OpenJoin(ctx, a, b)
	if err != nil {
		return Written{}, err
	}
	defer func() { err = cmp.Or(err, r.Close()) }()
	if r.Grouped() {
		return Written{}, fmt.Errorf("%q: the store was counted with Input.By, and only stores without groups can be compared", a)
	}
	total, err := measure(ctx, r, [2]string{a, b})
	if err != nil {
		return Written{}, err
	}
	least := o.Query.Min
	o.Query = mr.Query{Top: o.Query.Top, ByCount: true, Score: func(inA, inB int64) (int64, bool) {
		// G² is never negative, so its bits order as it does.
		return int64(math.Float64bits(total.g2(inA, inB))), least == nil || *least <= inA || *least-inA <= inB
	}}
	o.Escape = o.Escape || r.HoldsLineEnds()
	return write(w, o, sourceOf(ctx, r, o.Query), contrasts{o.style(), total})
}

// measure sums each side of a join, exactly, so that the sizes do not depend on the order of the keys.
func measure(ctx context.Context, r *mr.Result, stores [2]string) (sizes, error) {
	var mu sync.Mutex
	var totals [2]big.Int
	visit := func(pairs []mr.Pair) error {
		var sums [2]sum
		for _, p := range pairs {
			key, a, b := mr.SplitJoined(p.Key)
			for side, count := range [2]int64{a, b} {
				if count < 0 {
					return fmt.Errorf("%q: key %.60q has a negative count, so frequencies cannot be compared", stores[side], key)
				}
				sums[side].add(count)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		for side := range totals {
			totals[side].Add(&totals[side], sums[side].big())
		}
		return nil
	}
	if err := r.Scan(ctx, mr.Query{SpareCapacity: true}, func() func([]mr.Pair) error { return visit }); err != nil {
		return sizes{}, err
	}
	var size [2]float64
	for side := range totals {
		if size[side], _ = totals[side].Float64(); size[side] == 0 {
			return sizes{}, fmt.Errorf("%q: the store holds no tokens, so frequencies cannot be compared", stores[side])
		}
	}
	return sizes{size[0], size[1]}, nil
}
