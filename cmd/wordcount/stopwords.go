package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/wordcount/cmd/wordcount/internal/interrupt"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/tokens"
)

// stopwordMemory is about what a stop word takes beside its own bytes, in the
// list and in the tokenizer's set.
const stopwordMemory = 96

// loadStopwords reads the list and takes its memory out of the job's.
func (inv *invocation) loadStopwords(ctx context.Context) error {
	job := &inv.Job
	room := job.Memory - mr.MinMemory
	text, err := interrupt.Await(ctx, func() ([]byte, error) {
		file, err := os.Open(inv.Stopwords)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), room/2))
	})
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err // the caller names the file
	} else if err != nil {
		return err
	}
	lines := max(bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("\r")))
	need := int64(2*len(text) + stopwordMemory*(lines+1))
	if need > room {
		return errors.New("too long a list for the memory; raise --memory")
	}
	job.Tokens.Stopwords = tokens.ParseStopwords(text)
	job.Memory -= need
	if !keepsSpaces(job) {
		// A stray space would leave a word that nothing can match.
		for i, word := range job.Tokens.Stopwords {
			job.Tokens.Stopwords[i] = strings.TrimSpace(word)
		}
		job.Tokens.Stopwords = slices.DeleteFunc(job.Tokens.Stopwords, func(word string) bool { return word == "" })
	}
	return nil
}

// keepsSpaces reports whether a token can start or end with white space.
func keepsSpaces(job *mr.Job) bool {
	keys := job.Tokens
	return keys.Kind == tokens.Lines || keys.Delimiters != "" || keys.Regexp != "" || job.Input.Counts
}
