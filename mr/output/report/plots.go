package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/wordcount/mr/output"
)

// The room of a plot inside its picture, whose height is 320.
const (
	narrow, broad            = 520, 1088
	left, right, top, bottom = 56, 18, 14, 46
	height                   = 320
)

// A plot is a chart in the coordinates of its SVG picture.
type plot struct {
	Title, XName, YName      string
	Width, Height            float64
	Left, Right, Top, Bottom float64 // the edges of the axes
	XTicks, YTicks           []tick
	Line, Area, Fit          string // lists of points
	Dots                     []dot
	Bars                     []bar
}

type tick struct {
	At    float64
	Label string
}

type dot struct {
	X, Y  float64
	Label string
}

type bar struct {
	X, Y, Width, Height float64
	Class, Title        string
}

func newPlot(width float64, title, xName, yName string) *plot {
	return &plot{
		Title: title, XName: xName, YName: yName, Width: width, Height: height,
		Left: left, Right: width - right, Top: top, Bottom: height - bottom,
	}
}

// CenterX and CenterY place the names of the axes.
func (p *plot) CenterX() float64 { return (p.Left + p.Right) / 2 }
func (p *plot) CenterY() float64 { return (p.Top + p.Bottom) / 2 }

// Depth is the height of the room between the axes, to which the fitted line is clipped.
func (p *plot) Depth() float64 { return p.Bottom - p.Top }

// x and y take a fraction of an axis to a coordinate.
func (p *plot) x(fraction float64) float64 { return tenths(p.Left + fraction*(p.Right-p.Left)) }
func (p *plot) y(fraction float64) float64 { return tenths(p.Bottom + fraction*(p.Top-p.Bottom)) }

func tenths(v float64) float64 { return math.Round(10*v) / 10 }

func point(x, y float64) string { return fmt.Sprintf("%g,%g ", x, y) }

// logAxis returns the scale and ticks of an axis from 1 to most.
func logAxis(most float64, place func(fraction float64) float64) (scale func(float64) float64, ticks []tick) {
	decades := max(math.Log10(most), 1)
	for e := 0; float64(e) <= decades; e += 1 + int(decades)/10 {
		ticks = append(ticks, tick{place(float64(e) / decades), powerOfTen(e)})
	}
	return func(v float64) float64 { return place(math.Log10(v) / decades) }, ticks
}

// percentAxis returns the scale and ticks of an axis of shares, from 0 to a round number at or above most.
func percentAxis(most float64, place func(fraction float64) float64) (scale func(float64) float64, ticks []tick) {
	steps := []float64{1, 2, 5, 10, 25}
	step := steps[slices.IndexFunc(steps, func(step float64) bool { return 6*step >= 100*most })]
	end := min(step*math.Ceil(100*most/step), 100)
	for v := 0.0; v <= end; v += step {
		ticks = append(ticks, tick{place(v / end), fmt.Sprintf("%g%%", v)})
	}
	return func(share float64) float64 { return place(100 * share / end) }, ticks
}

func zipfPlot(r ranks) (_ *plot, exponent string) {
	const fewKeys, manyKeys = 10, 50
	p := newPlot(narrow, "Count by rank, on logarithmic axes", "rank", "count")
	x, xTicks := logAxis(r.keys, p.x)
	y, yTicks := logAxis(1.5*r.steps[0].count, p.y)
	p.XTicks, p.YTicks = xTicks, yTicks
	for _, rank := range r.samples() {
		count, _ := r.at(rank)
		p.Line += point(x(rank), y(count))
		if r.keys < manyKeys {
			p.Dots = append(p.Dots, dot{X: x(rank), Y: y(count)})
		}
	}
	if r.keys < fewKeys {
		return p, ""
	}
	s, first := r.exponent()
	p.Fit = point(x(1), y(first)) + point(x(r.keys), y(first*math.Pow(r.keys, -s)))
	return p, fmt.Sprintf("%.2f", s)
}

// A cover says how many keys make up a share of the tokens.
type cover struct{ Tokens, Keys, Share string }

func coveragePlot(r ranks) (*plot, []cover) {
	p := newPlot(narrow, "Share of tokens that the most frequent keys cover", "most frequent keys", "share of tokens")
	x, xTicks := logAxis(r.keys, p.x)
	y, yTicks := percentAxis(1, p.y)
	p.XTicks, p.YTicks = xTicks, yTicks
	for _, rank := range r.samples() {
		_, share := r.at(rank)
		p.Line += point(x(rank), y(share))
	}
	p.Area = p.Line + point(x(r.keys), p.Bottom) + point(x(1), p.Bottom)

	var covers []cover
	for _, goal := range []float64{50, 90, 99} {
		keys := r.covering(goal)
		_, share := r.at(keys)
		c := cover{fmt.Sprintf("%g%%", goal), plural(int64(keys), "key"), percent(keys / r.keys)}
		covers = append(covers, c)
		p.Dots = append(p.Dots, dot{x(keys), y(share), c.Keys + " cover " + c.Tokens})
	}
	return p, covers
}

func lengthPlot(lengths []output.Length) *plot {
	bins := binLengths(lengths)
	most, longestLabel := 0.0, 0
	for _, b := range bins {
		most, longestLabel = max(most, b.tokens, b.keys), max(longestLabel, len(b.label))
	}
	p := newPlot(broad, "Share of tokens and of keys at each length", "characters", "share")
	y, yTicks := percentAxis(most, p.y)
	p.YTicks = yTicks
	slots := float64(max(len(bins), 12))
	width := tenths((p.Right - p.Left) / slots * 0.38)
	every := 1 + int(slots)*longestLabel/125 // labels must not touch
	for i, b := range bins {
		center := p.x((float64(i) + 0.5) / slots)
		if (len(bins)-1-i)%every == 0 {
			p.XTicks = append(p.XTicks, tick{center, b.label})
		}
		add := func(x, share float64, class string) {
			title := fmt.Sprintf("length %s: %s of %s", b.label, percent(share), class)
			p.Bars = append(p.Bars, bar{x, y(share), width, tenths(p.Bottom - y(share)), class, title})
		}
		add(tenths(center-width), b.tokens, "tokens")
		add(center, b.keys, "keys")
	}
	return p
}

// A bin holds the shares of tokens and keys in a range of lengths.
type bin struct {
	label        string
	tokens, keys float64
}

// binLengths makes bins of equal width up to where nearly all keys end, and one for the rest.
func binLengths(lengths []output.Length) []bin {
	const maxBins, nearlyAll = 48, 0.97
	var tokens, keys float64
	for _, l := range lengths {
		tokens, keys = tokens+l.Tokens, keys+float64(l.Keys)
	}
	first, longest := min(lengths[0].Chars, 1), lengths[len(lengths)-1].Chars
	last, seen := 0, 0.0
	for _, l := range lengths {
		if seen < nearlyAll*keys || l.Chars <= 24 {
			last = l.Chars
		}
		seen += float64(l.Keys)
	}
	width := (last-first)/maxBins + 1
	var bins []bin
	from := first
	for ; from <= last; from += width {
		label := strconv.Itoa(from)
		if width > 1 {
			label += "–" + strconv.Itoa(from+width-1)
		}
		bins = append(bins, bin{label: label})
	}
	if longest >= from {
		bins = append(bins, bin{label: strconv.Itoa(from) + "+"})
	}
	for _, l := range lengths {
		b := &bins[min((l.Chars-first)/width, len(bins)-1)]
		b.tokens += l.Tokens / tokens
		b.keys += float64(l.Keys) / keys
	}
	return bins
}
