package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/bench/internal/measure"
)

// A setup is the machine that a run is given.
type setup struct{ threads, memory amount }

var table = measure.Table{14, 7, 6, 8, 8, 6, 10, 10, 6}

func matrix(flags *flag.FlagSet) func(context.Context, *measure.Lab) error {
	size, factor := amount(50<<20), amount(10)
	threads, budgets := amounts{1, 2, 64}, amounts{64 << 20, 256 << 20}
	name := func(s scenario) string { return s.name }
	names := flags.String("cases", measure.Names(scenarios, name), "the cases to run")
	flags.Var(&size, "size", "bytes of text in the small input")
	flags.Var(&factor, "factor", "how many times as much is in the large one")
	flags.Var(&threads, "threads", "the thread counts to try")
	flags.Var(&budgets, "memory", "the budgets to try; long keys and windows are sized for the smallest")
	return func(ctx context.Context, lab *measure.Lab) error {
		chosen, err := measure.Choose(scenarios, name, *names)
		if err != nil {
			return err
		}
		var setups []setup
		for _, memory := range budgets {
			for _, n := range threads {
				setups = append(setups, setup{n, memory})
			}
		}
		large := size * factor
		table.Header("case", "threads", "budget", size.String()+" s", large.String()+" s", "growth", size.String()+" peak", large.String()+" peak", "result")
		var faults error
		for _, s := range chosen {
			var outcomes [2][]outcome
			for i, size := range []amount{size, large} {
				if outcomes[i], err = s.try(ctx, lab, size, slices.Min(budgets), setups); err != nil {
					return errors.Join(faults, fmt.Errorf("%s: %w", s.name, err))
				}
			}
			for i, on := range setups {
				faults = errors.Join(faults, printRow(s.name, on, outcomes[0][i], outcomes[1][i]))
			}
		}
		return faults
	}
}

// An outcome is what a run cost, and what was wrong with it.
type outcome struct {
	measure.Usage
	fault error
}

func printRow(name string, on setup, small, large outcome) (fault error) {
	result, growth := "ok", fmt.Sprintf("%.1fx", large.Wall.Seconds()/small.Wall.Seconds())
	if small.Wall == 0 || large.Wall == 0 { // one did not finish
		growth = ""
	}
	if fault = cmp.Or(small.fault, large.fault); fault != nil {
		result, fault = "FAILED", fmt.Errorf("%s, -j %d -S %s: %w", name, on.threads, on.memory, fault)
	}
	table.Row(name, fmt.Sprintf("%d", on.threads), on.memory.String(), measure.Seconds(small.Wall), measure.Seconds(large.Wall),
		growth, measure.MiB(small.Peak), measure.MiB(large.Peak), result)
	return fault
}

// try makes the scenario's input, and counts it on each setup.
func (s scenario) try(ctx context.Context, lab *measure.Lab, size, leastMemory amount, setups []setup) ([]outcome, error) {
	input := filepath.Join(lab.Dir, "input")
	defer os.RemoveAll(input)
	text := corpus.Corpus{Kind: s.kind, Size: int64(size), KeyLength: int(min(leastMemory/16, 16<<20))}.Chunks
	if s.kind == plantedKind {
		sized := planted
		sized.Size = int64(size)
		text = sized.Chunks
	}
	keys, pack := s.keys, s.pack
	if keys == nil {
		keys = answer.Fields
	}
	if pack == nil {
		pack = plainFile
	}
	var want answer.Digest
	err := pack(input, leastMemory, func(yield func([]byte) bool) {
		for piece := range text {
			if want.AddText(piece, keys); ctx.Err() != nil || !yield(piece) {
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	want.AddText(nil, keys) // the end of the text
	outcomes := make([]outcome, len(setups))
	for i, on := range setups {
		outcomes[i].Usage, outcomes[i].fault = s.count(ctx, lab, input, on, want)
	}
	return outcomes, ctx.Err()
}

// count runs the scenario once, in a folder of its own, and checks the run.
func (s scenario) count(ctx context.Context, lab *measure.Lab, input string, on setup, want answer.Digest) (usage measure.Usage, err error) {
	dir := filepath.Join(lab.Dir, "run")
	defer os.RemoveAll(dir)
	spills, out, store := filepath.Join(dir, "spills"), filepath.Join(dir, "out"), filepath.Join(dir, "store")
	if err := os.MkdirAll(spills, 0o777); err != nil {
		return usage, err
	}
	var c measure.Command
	switch s.way {
	case direct:
		c.Args = []string{input}
	case piped:
		f, err := os.Open(input)
		if err != nil {
			return usage, err
		}
		defer f.Close()
		c.Stdin = struct{ io.Reader }{f} // hiding the file makes exec use a pipe
	case reported:
		c.Args = []string{input, "--report", filepath.Join(dir, "report.html")}
	case listed:
		list := filepath.Join(dir, "list")
		if err := os.WriteFile(list, planted.List(), 0o666); err != nil {
			return usage, err
		}
		c.Args = []string{input, "--only", list}
	case stored:
		c.Args = []string{input, "--store", store}
	case shown:
		if _, err := measure.Output(ctx, "", lab.Wordcount, input, "--store", store, "--format", "none", "-S", on.memory.String()); err != nil {
			return usage, err
		}
		c.Args = []string{"show", store}
	}
	format := cmp.Or(s.format, "tsv")
	c.Args = slices.Concat([]string{lab.Wordcount}, c.Args, strings.Fields(s.flags),
		[]string{"--format", format, "-o", out, "-T", spills, "-S", on.memory.String(), "-j", fmt.Sprintf("%d", on.threads)})
	if usage, err = lab.Run(ctx, c); err != nil {
		return usage, err
	}
	f, err := os.Open(out)
	if err != nil {
		return usage, err
	}
	defer f.Close()
	wrong := want.Check(io.NewSectionReader(f, 0, measure.DiskUse(out)), format, s.order)
	return usage, errors.Join(wrong, checkLimits(usage, on.memory, spills))
}
