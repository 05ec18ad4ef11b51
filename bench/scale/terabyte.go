package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/bench/internal/measure"
)

func terabyte(flags *flag.FlagSet) func(context.Context, *measure.Lab) error {
	size, keys, text, memory := amount(1e12), amount(5e8), amount(8<<20), amount(4<<30)
	flags.Var(&size, "bytes", "the least size of the stream")
	flags.Var(&keys, "keys", "the least number of distinct keys")
	flags.Var(&text, "text", "bytes of realistic text to replay")
	flags.Var(&memory, "memory", "the budget")
	seed := flags.Uint64("seed", 1, "the generator's seed")
	return func(ctx context.Context, lab *measure.Lab) error {
		if keys > stems {
			return fmt.Errorf("-keys is at most %d", int64(stems))
		}
		s := newStream(corpus.Corpus{Kind: corpus.English, Size: int64(text), Seed: *seed}, uint64(size), uint64(keys))
		return countStream(ctx, lab, s, memory)
	}
}

// countStream pipes s through wordcount, and holds the output against the answer
// as it comes. Neither touches the disk.
func countStream(ctx context.Context, lab *measure.Lab, s *stream, memory amount) error {
	spills := filepath.Join(lab.Dir, "spills")
	if err := os.Mkdir(spills, 0o777); err != nil {
		return err
	}
	stdin, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, stdin.Close(), feed.Close())
	}
	expected, expect := io.Pipe()

	// Each side closes its ends when it stops, so a failure anywhere stops them all.
	var sides sync.WaitGroup
	var size, keys, tokens int64
	var fed time.Duration
	var feedErr, wrong error
	start := time.Now()
	sides.Go(func() {
		defer feed.Close()
		size, feedErr = s.write(feed, lender(feed))
		fed = time.Since(start)
	})
	sides.Go(func() {
		var err error
		keys, tokens, err = s.writeAnswer(expect)
		expect.CloseWithError(err)
	})
	sides.Go(func() {
		defer output.Close()
		defer expected.Close()
		wrong = answer.Same(output, expected)
	})
	peakDisk := watchDisk(spills)
	usage, runErr := lab.Run(ctx, measure.Command{
		Args:  []string{lab.Wordcount, "-S", memory.String(), "-T", spills, "--stats"},
		Stdin: stdin, Stdout: stdout, Stderr: os.Stderr,
	})
	closeErr := errors.Join(stdin.Close(), stdout.Close())
	sides.Wait()
	disk := peakDisk()
	if err := errors.Join(runErr, feedErr, wrong, closeErr); err != nil {
		return err
	}

	fmt.Printf("input        %d bytes, %d tokens, %d keys\n", size, tokens, keys)
	fmt.Printf("time         %.1f s (%.1f s until the input ended), %.2f GB/s\n", usage.Wall.Seconds(), fed.Seconds(), float64(size)/float64(usage.Wall))
	fmt.Printf("CPU time     %.1f s, without the generator and the check\n", usage.CPU.Seconds())
	fmt.Printf("peak memory  %s of %s\n", measure.MiB(usage.Peak), measure.MiB(int64(memory)))
	fmt.Printf("peak spill   %s\n", measure.MiB(disk))
	fmt.Println("output       every byte as expected")
	return checkLimits(usage, memory, spills)
}

// watchDisk samples the size of a folder until the function that it returns is
// called, which gives the largest.
func watchDisk(dir string) (stop func() int64) {
	result := make(chan int64)
	go func() {
		var peak int64
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-ticks:
				peak = max(peak, measure.DiskUse(dir))
			case result <- peak:
				return
			}
		}
	}()
	return func() int64 { return <-result }
}

// checkLimits returns an error if a run passed its budget or left spill files.
func checkLimits(usage measure.Usage, memory amount, spills string) error {
	if usage.Peak > int64(memory) {
		return fmt.Errorf("held %s under a budget of %s", measure.MiB(usage.Peak), memory)
	}
	left, err := os.ReadDir(spills)
	if len(left) > 0 {
		return fmt.Errorf("left %q in the spill folder", left[0].Name())
	}
	return err
}
