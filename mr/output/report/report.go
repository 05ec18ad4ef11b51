// Package report shows a summary as one HTML page that needs nothing else: no scripts,
// no fonts and no network. Its charts are inline SVG, and its size does not depend on
// the number of keys.
package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math/big"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output"
	"example.com/wordcount/mr/output/internal/rows"
)

// TopKeys is how many keys a report lists. Pass it to [output.NewSummary].
const TopKeys = 100

//go:embed report.html
var layout string

type page struct {
	Source   string
	Cards    []card
	Top      []topKey
	Zipf     *plot // the plots are nil if no key has a positive count
	Coverage *plot
	Lengths  *plot
	Slope    string
	Covers   []cover
	Rounded  bool
}

type card struct{ Label, Value, Note string }

type topKey struct {
	Rank              int
	Key, Count, Share string
	Bar               string // per cent of the widest
}

// Write writes the page for s, whose query has ended, and for the run that stats describes.
func Write(w io.Writer, s *output.Summary, stats mr.Stats) error {
	t, err := template.New("report").Parse(layout)
	if err != nil {
		return err
	}
	frequencies, exact := s.Frequencies()
	ranks := newRanks(frequencies)
	p := page{
		Source:  describe(stats),
		Cards:   cards(s.Totals(), frequencies),
		Top:     topKeys(s.Top(), ranks.tokens),
		Rounded: !exact,
	}
	if ranks.keys > 0 {
		p.Zipf, p.Slope = zipfPlot(ranks)
		p.Coverage, p.Covers = coveragePlot(ranks)
		p.Lengths = lengthPlot(s.Lengths())
	}
	return t.Execute(w, p)
}

func describe(stats mr.Stats) string {
	if stats.Files == 0 && stats.Bytes == 0 {
		return "No new input was read by this run."
	}
	text := fmt.Sprintf("This run read %s in %s", byteSize(stats.Bytes), plural(stats.Files, "file"))
	if stats.Skipped > 0 {
		text += ", and skipped " + plural(stats.Skipped, "bad input")
	}
	return text + "."
}

func cards(t output.Totals, frequencies []output.Frequency) []card {
	var once int64
	if n := len(frequencies); n > 0 && frequencies[n-1].Count == 1 {
		once = frequencies[n-1].Keys
	}
	tokens, _ := new(big.Float).SetInt(t.Tokens).Float64()
	keys := float64(max(t.Keys, 1))
	return []card{
		{"Tokens", grouped(t.Tokens.String()), "the sum of all counts"},
		{"Distinct keys", integer(t.Keys), fmt.Sprintf("%.1f tokens a key", tokens/keys)},
		{"Seen once", integer(once), percent(float64(once)/keys) + " of the keys"},
		{"Mean length", fmt.Sprintf("%.2f", t.Length.Mean), fmt.Sprintf("characters; median %g, σ %.2f", t.Length.Median, t.Length.StdDev)},
	}
}

func topKeys(pairs []mr.Pair, tokens float64) []topKey {
	top := make([]topKey, len(pairs))
	for i, p := range pairs {
		top[i] = topKey{Rank: i + 1, Key: string(rows.Escape(nil, p.Key)), Count: integer(p.Value), Bar: "0"}
		if p.Value > 0 {
			top[i].Share = percent(float64(p.Value) / tokens)
			top[i].Bar = fmt.Sprintf("%.1f", 100*float64(p.Value)/float64(pairs[0].Value))
		}
	}
	return top
}
