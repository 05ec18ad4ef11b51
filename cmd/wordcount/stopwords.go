package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/wordcount/cmd/wordcount/internal/interrupt"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/tokens"
)

// stopwordMemory is about what a stop word takes beside its own bytes, in the
// list and in the tokenizer's set.
const stopwordMemory = 96

var errLongList = errors.New("too long a list for the memory; raise --memory")

// readList returns the text of a file of at most limit bytes.
func readList(ctx context.Context, path string, limit int64) (string, error) {
	text, err := interrupt.Await(ctx, func() ([]byte, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit+1))
	})
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err // the caller names the file
	} else if int64(len(text)) > limit {
		err = errLongList
	}
	return string(text), err
}

// loadStopwords reads the list and takes its memory out of the job's.
func (inv *invocation) loadStopwords(ctx context.Context) error {
	job := &inv.Job
	room := job.Memory - mr.MinMemory
	text, err := readList(ctx, inv.Stopwords, room/2)
	if err != nil {
		return err
	}
	if job.Input.Encoding != "" && !utf8.ValidString(text) {
		return errors.New("the list is not UTF-8; --encoding applies only to the input, so convert the list")
	}
	lines := max(strings.Count(text, "\n"), strings.Count(text, "\r"))
	need := int64(2*len(text) + stopwordMemory*(lines+1))
	if need > room {
		return errLongList
	}
	job.Tokens.Stopwords = tokens.ParseStopwords([]byte(text))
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
	return keys.Kind == tokens.Lines || keys.HoldsLineEnds() || keys.Delimiters != "" || keys.Regexp != "" || job.Input.Counts
}
