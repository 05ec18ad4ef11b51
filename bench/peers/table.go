package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"slices"

	"example.com/wordcount/bench/internal/measure"
)

var table = measure.Table{17, 10, 8, 8, 8, 9, 7, 12, 16}

func printHeader() {
	table.Header("workload", "tool", "best s", "median s", "CPU s", "peak", "ratio", "median ratio", "note")
}

// printRows prints the results of a workload, ours first. It returns what must
// never happen: outputs that differ, or wordcount over its budget.
func printRows(w workload, results []result) (faults error) {
	var ourBest, ourMedian measure.Usage
	for i, r := range results {
		if r.failed != nil {
			table.Row(w.name, r.name, "", "", "", "", "", "", "fails")
			log.Printf("%s: %v", w.name, r.failed)
			continue
		}
		slices.SortFunc(r.runs, func(a, b measure.Usage) int { return cmp.Compare(a.Wall, b.Wall) })
		best, median := r.runs[0], r.runs[len(r.runs)/2]
		peak := slices.MaxFunc(r.runs, func(a, b measure.Usage) int { return cmp.Compare(a.Peak, b.Peak) }).Peak
		if i == 0 {
			ourBest, ourMedian = best, median
		}
		ratio := float64(best.Wall) / float64(ourBest.Wall)
		note := ""
		switch {
		case r.wrong != nil:
			note = "OUTPUT DIFFERS"
			faults = errors.Join(faults, fmt.Errorf("%s, %s: %w", w.name, r.name, r.wrong))
		case i == 0 && w.memory > 0 && peak > w.memory:
			note = "OVER BUDGET"
			faults = errors.Join(faults, fmt.Errorf("%s: wordcount held %s", w.name, measure.MiB(peak)))
		case r.name == w.rival && ratio >= w.target:
			note = fmt.Sprintf("meets %.3gx", w.target)
		case r.name == w.rival:
			note = fmt.Sprintf("short of %.3gx", w.target)
		case len(r.runs) == 1:
			note = "one run"
		}
		table.Row(w.name, r.name, measure.Seconds(best.Wall), measure.Seconds(median.Wall), measure.Seconds(best.CPU),
			measure.MiB(peak), fmt.Sprintf("%.2fx", ratio), fmt.Sprintf("%.2fx", float64(median.Wall)/float64(ourMedian.Wall)), note)
	}
	return faults
}
