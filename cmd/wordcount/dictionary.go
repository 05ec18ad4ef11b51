package main

import (
	"context"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/tokens"
	"example.com/wordcount/mr/tokens/zh"
)

// loadDictionary builds the dictionary and takes its memory out of the job's.
func (inv *invocation) loadDictionary(ctx context.Context) error {
	job := &inv.Job
	var source tokens.DictionarySource
	if inv.Dictionary == "zh" {
		source = zh.Source()
		job.Memory -= int64(len(source.Words) + len(source.Variants)) // once read, these pages of the program stay resident
	} else {
		// The text is garbage before the job starts, so it may use the job's own minimum.
		text, err := readList(ctx, inv.Dictionary, job.Memory/4)
		if err != nil {
			return err
		}
		source.Words = text
	}
	limit := min(job.Memory-mr.MinMemory, job.Memory-2*int64(len(source.Words)))
	dictionary, err := tokens.NewDictionary(source, job.Tokens.Normalize, limit)
	if err != nil {
		return err
	}
	job.Tokens.Dictionary = dictionary
	job.Memory -= dictionary.Size()
	return nil
}
