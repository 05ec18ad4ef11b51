package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/measure"
)

// These corpora are made from other corpora.

const shards = 8

func shardName(i int, suffix string) string { return fmt.Sprint("part-", i, suffix) }

//go:embed convert.py
var converter string

func convert(ctx context.Context, from, out string) error {
	_, err := measure.Output(ctx, "", "python3", "-c", converter, from, out)
	return err
}

// shell runs a script that reads $1 and writes to its standard output.
func shell(script string) maker {
	return func(ctx context.Context, from, out string) error {
		_, err := measure.Output(ctx, "", "bash", "-o", "pipefail", "-c", script+` >"$2"`, "bash", from, out)
		return err
	}
}

// eachShard makes a folder with a file for each of the corpus "jsonl".
func eachShard(suffix string, makeOne maker) maker {
	return func(ctx context.Context, from, out string) error {
		err := os.Mkdir(out, 0o777)
		for i := 0; i < shards && err == nil; i++ {
			err = makeOne(ctx, filepath.Join(from, shardName(i, ".jsonl.gz")), filepath.Join(out, shardName(i, suffix)))
		}
		return err
	}
}

const phraseTokens = 13

// makePhrases picks 50,000 different n-grams from documents, as a benchmark's would be.
func makePhrases(_ context.Context, from, out string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	lines := bytes.Split(bytes.TrimSpace(data), []byte("\n"))
	random, seen := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	var list []byte
	for len(seen) < 50_000 {
		var d corpus.Document
		if err := json.Unmarshal(lines[random.IntN(len(lines))], &d); err != nil {
			return err
		}
		if tokens := strings.Fields(d.Text); len(tokens) >= phraseTokens {
			phrase := strings.Join(tokens[random.IntN(len(tokens)-phraseTokens+1):][:phraseTokens], " ")
			if !seen[phrase] {
				seen[phrase], list = true, append(list, phrase+"\n"...)
			}
		}
	}
	return os.WriteFile(out, list, 0o666)
}
