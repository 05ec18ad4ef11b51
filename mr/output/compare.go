package output

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"

	"example.com/wordcount/mr"
	"example.com/wordcount/spill"
)

// A contrast is a key's counts in two stores, and how far they differ.
type contrast struct {
	key       []byte
	a, b      int64
	ratio, g2 float64
}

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
	limits := rankingLimits(&j)
	total, err := measure(ctx, j, a, b)
	if err != nil {
		return Written{}, err
	}
	all := func(ctx context.Context, visit func(contrast) error) error {
		return j.Join(ctx, a, b, func(key []byte, inA, inB int64) error {
			if least := o.Query.Min; least != nil && *least > inA && *least-inA > inB {
				return nil
			}
			return visit(contrast{key: key, a: inA, b: inB, g2: total.g2(inA, inB)})
		})
	}
	scratch := spill.Temp(j.TempDir, spill.Config{Codec: j.SpillCodec, OnGarbage: j.OnGarbage})
	defer func() { err = cmp.Or(err, scratch.Close()) }()
	ranked, err := rank(ctx, all, o.Query.Top, scratch, limits)
	if err != nil {
		return Written{}, err
	}
	return writeContrasts(w, o, func(visit func([]contrast) error) error {
		return ranked(func(batch []contrast) error {
			for i, c := range batch {
				batch[i].ratio = total.ratio(c.a, c.b)
			}
			return visit(batch)
		})
	})
}

func measure(ctx context.Context, j mr.Job, a, b string) (total sizes, err error) {
	err = j.Join(ctx, a, b, func(key []byte, inA, inB int64) error {
		store := a
		if inB < 0 {
			store = b
		}
		if inA < 0 || inB < 0 {
			return fmt.Errorf("%q: key %.60q has a negative count, so frequencies cannot be compared", store, key)
		}
		total.a += float64(inA)
		total.b += float64(inB)
		return nil
	})
	switch {
	case err != nil:
		return total, err
	case total.a == 0:
		return total, errNoTokens(a)
	case total.b == 0:
		return total, errNoTokens(b)
	}
	return total, nil
}

func errNoTokens(store string) error {
	return fmt.Errorf("%q: the store holds no tokens, so frequencies cannot be compared", store)
}
