package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"example.com/wordcount/cmd/wordcount/internal/interrupt"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output"
	"example.com/wordcount/mr/output/hadoop"
)

func (inv *invocation) count(ctx context.Context) error {
	return inv.deliver(ctx, func(w io.Writer) (written output.Written, err error) {
		result, err := inv.Job.Run(ctx)
		inv.stderr.SumUpSkips()
		if err != nil {
			return written, err
		}
		defer func() { err = cmp.Or(err, result.Close()) }()
		// The input has ended. If a signal ended it, nothing may be printed or committed.
		if err := interrupt.Settle(ctx); err != nil {
			return written, err
		}
		if written, err = inv.print(ctx, w, result); err != nil || result.Finished() {
			return written, err
		}
		// An earlier run did not finish, and this one was not given its input.
		return written, inv.unfinished(fmt.Sprintf("the count of %q", result.WaitsFor()), inv.Job.Store)
	})
}

func (inv *invocation) show(ctx context.Context) error {
	if sum, err := os.Stat(inv.Job.Store); err == nil {
		for _, store := range inv.Args {
			if term, err := os.Stat(store); err == nil && os.SameFile(sum, term) {
				return usageError{fmt.Errorf("%q: the sum cannot be saved in a store that it is read from; give --store a new folder", store)}
			}
		}
	}
	return inv.deliver(ctx, func(w io.Writer) (written output.Written, err error) {
		result, err := inv.Job.Open(ctx, inv.Args...)
		if err != nil {
			return written, err
		}
		defer func() { err = cmp.Or(err, result.Close()) }()
		written, err = inv.print(ctx, w, result)
		if missing := result.MissingShards(); err == nil && missing != nil {
			inv.stderr.Say("shard %d/%d is missing, so these counts are not the total", missing.Shard, missing.Shards)
		}
		if err != nil || result.Finished() {
			return written, err
		}
		return written, inv.unfinished("the count that was cut short", inv.Args...)
	})
}

// print writes what the flags ask of a result.
func (inv *invocation) print(ctx context.Context, w io.Writer, result *mr.Result) (output.Written, error) {
	if !result.Complete() {
		inv.summary, inv.Output.Query.Observe = nil, nil
	}
	if inv.summary != nil {
		inv.summary.Grouped = result.Grouped()
	}
	switch {
	case result.Grouped() && inv.Report != "":
		return output.Written{}, errors.New("--report describes one vocabulary, and these counts were made with --by")
	case inv.Keys != nil && !result.Grouped():
		return inv.lookUp(w, result)
	}
	inv.Output.Query.Keys = inv.Keys
	return output.Write(ctx, w, result, inv.Output)
}

// lookUp prints the keys of --key in the order given.
func (inv *invocation) lookUp(w io.Writer, result *mr.Result) (output.Written, error) {
	pairs := make([]mr.Pair, len(inv.Keys))
	for i, key := range inv.Keys {
		value, _, err := result.Lookup([]byte(key))
		if err != nil {
			return output.Written{}, err
		}
		pairs[i] = mr.Pair{Key: []byte(key), Value: value}
	}
	if observe := inv.Output.Query.Observe; observe != nil {
		observe()(slices.Clone(pairs))
	}
	inv.Output.Escape = result.HoldsLineEnds()
	return output.WritePairs(w, pairs, inv.Output)
}

// unfinished keeps a script from taking the counts so far for the total.
func (inv *invocation) unfinished(count string, stores ...string) error {
	fact := fmt.Sprintf("%q: the store is not finished, so these counts are not its total", stores[0])
	if len(stores) > 1 {
		fact = "one of the stores is not finished, so these counts are not their total"
	}
	if inv.Job.Partial {
		inv.stderr.Say("%s", fact)
		return nil
	}
	return errors.New(fact + "; run " + count + " again, or accept them with --partial")
}

func (inv *invocation) compare(ctx context.Context) error {
	return inv.deliver(ctx, func(w io.Writer) (output.Written, error) {
		return output.Compare(ctx, w, inv.Job, inv.Args[0], inv.Args[1], inv.Output)
	})
}

func (inv *invocation) hadoop(ctx context.Context) error {
	var args []string
	for _, define := range inv.Defines {
		args = append(args, "-D", define)
	}
	job, err := hadoop.Parse(append(args, inv.Args...))
	if err != nil {
		return usageError{err}
	}
	written, err := job.Run(ctx, inv.Job)
	if err == nil {
		inv.noteInvalidKeys(written)
	}
	return err
}
