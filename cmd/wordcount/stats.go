package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"example.com/wordcount/cmd/wordcount/internal/console"
	"example.com/wordcount/mr"
)

// statistics is what --stats prints. What needs every key is nil if rare keys were ruled out.
type statistics struct {
	Files            int64    `json:"files"`
	Bytes            int64    `json:"bytes"`
	Records          int64    `json:"records"`
	Tokens           *big.Int `json:"tokens"`
	Keys             *int64   `json:"keys"`
	Passes           int64    `json:"passes"`
	Spills           int64    `json:"spills"`
	SpilledBytes     int64    `json:"spilled_bytes"`
	PeakSpilledBytes int64    `json:"peak_spilled_bytes"`
	Skipped          int64    `json:"skipped"`
	Seconds          seconds  `json:"seconds"`
	PeakMemory       int64    `json:"peak_memory,omitempty"`
	Length           *length  `json:"length"`
}

type seconds struct {
	Count float64 `json:"count"`
	Spill float64 `json:"spill"`
	Merge float64 `json:"merge"`
	Write float64 `json:"write"`
	Total float64 `json:"total"`
}

type length struct {
	Mean   float64 `json:"mean"`
	Median float64 `json:"median"`
	StdDev float64 `json:"stddev"`
}

func (inv *invocation) statistics(s mr.Stats, elapsed time.Duration) statistics {
	round := func(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }
	all := statistics{
		Files: s.Files, Bytes: s.Bytes, Records: s.Records, Passes: s.Passes,
		Spills: s.Spills, SpilledBytes: s.SpilledBytes, PeakSpilledBytes: s.PeakSpilledBytes, Skipped: s.Skipped,
		Seconds: seconds{
			Count: round(s.Seconds[mr.PhaseCount]), Spill: round(s.Seconds[mr.PhaseSpill]),
			Merge: round(s.Seconds[mr.PhaseMerge]), Write: round(s.Seconds[mr.PhaseWrite]), Total: round(elapsed.Seconds()),
		},
		PeakMemory: peakMemory(),
	}
	if inv.summary != nil {
		totals := inv.summary.Totals()
		all.Tokens, all.Keys = totals.Tokens, &totals.Keys
		all.Length = &length{totals.Length.Mean, totals.Length.Median, totals.Length.StdDev}
	} else if !inv.Job.Input.Counts { // whose sum may pass 64 bits
		all.Tokens = big.NewInt(s.Tokens)
	}
	return all
}

// format spells s in the style "json" or "text", with the same names in both.
func (s statistics) format(style string) (string, error) {
	if style == "json" {
		line, err := json.Marshal(s)
		return string(line) + "\n", err
	}
	var b strings.Builder
	row := func(name, format string, args ...any) {
		fmt.Fprintf(&b, "%-20s%s\n", name, fmt.Sprintf(format, args...))
	}
	size := func(name string, n int64) { row(name, "%d (%s)", n, console.Bytes(n)) }
	row("files", "%d", s.Files)
	size("bytes", s.Bytes)
	row("records", "%d", s.Records)
	if s.Tokens != nil {
		row("tokens", "%d", s.Tokens)
	}
	if s.Keys != nil {
		row("keys", "%d", *s.Keys)
	}
	row("passes", "%d", s.Passes)
	row("spills", "%d", s.Spills)
	size("spilled_bytes", s.SpilledBytes)
	size("peak_spilled_bytes", s.PeakSpilledBytes)
	row("skipped", "%d", s.Skipped)
	t := s.Seconds
	row("seconds", "%.3f (count %.3f, spill %.3f, merge %.3f, write %.3f)", t.Total, t.Count, t.Spill, t.Merge, t.Write)
	if s.PeakMemory > 0 {
		size("peak_memory", s.PeakMemory)
	}
	if s.Length != nil {
		row("length", "mean %.2f, median %g, stddev %.2f", s.Length.Mean, s.Length.Median, s.Length.StdDev)
	}
	return b.String(), nil
}
