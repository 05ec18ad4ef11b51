package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/bench/internal/measure"
)

// A race runs its contenders, wordcount first, on one workload after another.
type race struct {
	options
	lab        *measure.Lab
	contenders []contender
}

// A result is how one contender did on one workload.
type result struct {
	contender
	expected string // the file that its output must equal
	runs     []measure.Usage
	failed   error // it could not finish
	wrong    error // its output is not ours
	done     bool  // no more rounds for it
}

func (r race) run(ctx context.Context, w workload) ([]result, error) {
	t := task{w, r.lab.Wordcount, r.cache, filepath.Join(r.lab.Dir, "out"), filepath.Join(r.lab.Dir, "temp"), r.threads}
	var results []result
	// Our output, by the portable kernel, so that even a row without a peer is checked. Making it warms the page cache.
	made := map[string]bool{}
	for _, c := range r.contenders {
		if c.command(t).Args == nil {
			continue
		}
		reference, name := t, "expected."+c.format
		if c.name == "baseline" && w.hasOwnAnswer() {
			reference.workload, name = w.baselineWorkload(), "baseline."+c.format
		}
		reference.kernel, reference.out = "go", filepath.Join(r.lab.Dir, name)
		if !made[reference.out] {
			if _, err := r.once(ctx, reference, withFlags("--format", c.format)); err != nil {
				return nil, err
			}
		}
		made[reference.out], results = true, append(results, result{contender: c, expected: reference.out})
	}
	for round := range 1 + r.repeats {
		for i := range results {
			res := &results[i]
			if res.done {
				continue
			}
			usage, err := r.once(ctx, t, res.command)
			if err != nil && (i == 0 || ctx.Err() != nil) {
				return nil, err
			}
			if res.failed = err; err == nil {
				res.wrong = sameFiles(t.out, res.expected)
			}
			res.done = res.failed != nil || res.wrong != nil || i > 0 && round == 0 && usage.Wall > r.patience
			if round > 0 || res.done {
				res.runs = append(res.runs, usage)
			}
		}
	}
	return results, nil
}

// once runs one command on a clean slate: freeing the blocks of an earlier
// output takes long enough to count, so it happens before the clock starts.
func (r race) once(ctx context.Context, t task, command func(task) measure.Command) (measure.Usage, error) {
	if err := errors.Join(os.RemoveAll(t.out), os.RemoveAll(t.temp), os.Mkdir(t.temp, 0o777)); err != nil {
		return measure.Usage{}, err
	}
	return r.lab.Run(ctx, command(t))
}

func sameFiles(gotPath, wantPath string) error {
	got, err := os.Open(gotPath)
	if err != nil {
		return err
	}
	defer got.Close()
	want, err := os.Open(wantPath)
	if err != nil {
		return err
	}
	defer want.Close()
	return answer.Same(got, want)
}
