package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/bench/internal/measure"
)

func top(flags *flag.FlagSet) func(context.Context, *measure.Lab) error {
	size, memory, phrases, least := amount(20e9), amount(1<<30), amount(1000), amount(100)
	flags.Var(&size, "bytes", "the least size of the text, which is written to the folder")
	flags.Var(&memory, "memory", "the budget")
	flags.Var(&phrases, "top", "how many n-grams to ask for")
	flags.Var(&least, "least", "the count of the last of them")
	seed := flags.Uint64("seed", 1, "the generator's seed")
	return func(ctx context.Context, lab *measure.Lab) error {
		return findPlanted(ctx, lab, corpus.Planted{Size: int64(size), Seed: *seed, Top: int(phrases), Least: int(least)}, memory)
	}
}

// findPlanted has wordcount find the top n-grams of a file, without a spill.
func findPlanted(ctx context.Context, lab *measure.Lab, text corpus.Planted, memory amount) error {
	input, spills := filepath.Join(lab.Dir, "input"), filepath.Join(lab.Dir, "spills")
	err := measure.WritePieces(input, func(yield func([]byte) bool) {
		text.Chunks(func(piece []byte) bool { return ctx.Err() == nil && yield(piece) })
	})
	if err := errors.Join(err, ctx.Err(), os.Mkdir(spills, 0o777)); err != nil {
		return err
	}
	var stdout, stderr bytes.Buffer
	usage, err := lab.Run(ctx, measure.Command{
		Args: []string{
			lab.Wordcount, "-n", fmt.Sprint(corpus.PhraseLen), "--top", fmt.Sprint(text.Top),
			"-S", memory.String(), "-T", spills, "--stats=json", input,
		},
		Stdout: &stdout, Stderr: &stderr,
	})
	if err != nil {
		return fmt.Errorf("%w%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	var stats struct{ Bytes, Tokens, Passes, Spills int64 }
	if err := errors.Join(answer.Same(&stdout, bytes.NewReader(text.Answer())), json.Unmarshal(stderr.Bytes(), &stats)); err != nil {
		return err
	}

	fmt.Printf("input        %d bytes, %d %d-grams\n", stats.Bytes, stats.Tokens, corpus.PhraseLen)
	fmt.Printf("time         %.1f s in %d passes, %.2f GB/s\n", usage.Wall.Seconds(), stats.Passes, float64(stats.Bytes)/float64(usage.Wall))
	fmt.Printf("CPU time     %.1f s\n", usage.CPU.Seconds())
	fmt.Printf("peak memory  %s of %s\n", measure.MiB(usage.Peak), measure.MiB(int64(memory)))
	fmt.Println("output       every byte as expected")
	if stats.Spills > 0 {
		return fmt.Errorf("spilled %d times", stats.Spills)
	}
	return checkLimits(usage, memory, spills)
}
