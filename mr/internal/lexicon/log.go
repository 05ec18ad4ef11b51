package lexicon

import "math"

// log is the natural logarithm, correctly rounded. math.Log is often one unit
// off in the last place, which would break ties otherwise than Python does.
//
// With x = m·2^k and s = (m-1)/(m+1), it sums k·ln 2 + 2(s + s³/3 + s⁵/5 + ...)
// in twice the precision of a float64.
func log(x float64) float64 {
	const terms = 16
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = 2*m, k-1
	}
	s := double{high: m - 1}.over(double{high: m}.plus(double{high: 1}))
	square := s.times(s)
	var series double
	for i := terms; i >= 0; i-- {
		series = series.times(square).plus(double{high: 2}.over(double{high: float64(2*i + 1)}))
	}
	const ln2High = 0x1.62e42fefa39efp-1
	return double{ln2High, math.Ln2 - ln2High}.times(double{high: float64(k)}).plus(series.times(s)).high
}

// A double is the sum of a rounded number and its rounding error.
type double struct{ high, low float64 }

func rounded(high, low float64) double {
	sum := high + low
	return double{sum, low - (sum - high)}
}

func (a double) plus(b double) double {
	sum := a.high + b.high
	part := sum - a.high
	return rounded(sum, (a.high-(sum-part))+(b.high-part)+a.low+b.low)
}

func (a double) times(b double) double {
	product := float64(a.high * b.high) // the conversion forbids fusing it with a later sum
	return rounded(product, math.FMA(a.high, b.high, -product)+a.high*b.low+a.low*b.high)
}

func (a double) over(b double) double {
	quotient := a.high / b.high
	return rounded(quotient, a.plus(b.times(double{high: -quotient})).high/b.high)
}
