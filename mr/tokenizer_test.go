package mr_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"unicode"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/tokens"
	"example.com/wordcount/mr/tokens/zh"
)

func printCounts(job mr.Job, content string) {
	job.Sources = text(content)
	result, err := job.Run(context.Background())
	check(err)
	printAll(result, mr.Query{})
	check(result.Close())
}

// A mapper that weighs each word by the length of its line.
func ExampleTokenizers() {
	words, err := mr.NewTokenizers(tokens.Options{Kind: tokens.Words, Lower: true})
	check(err)
	job := mr.Job{NewMapper: func() mr.Mapper {
		tokenizer := words.New()
		return func(record mr.Record, out *mr.Emitter) error {
			return tokenizer.Keys(record.Text, func(word []byte) { out.Emit(word, int64(len(record.Text))) })
		}
	}}
	printCounts(job, "Ahoy!\nShip, ahoy\n")
	// Output:
	// ahoy 15
	// ship 10
}

// camelCase starts a token at each capital.
func camelCase(line []byte, emit func(start, end int)) error {
	start := 0
	for i, r := range string(line) {
		if unicode.IsUpper(r) && i > start {
			emit(start, i)
			start = i
		}
	}
	if start < len(line) {
		emit(start, len(line))
	}
	return nil
}

// A tokenizer of one's own goes with every other option.
func Example_ownTokenizer() {
	job := mr.Job{Tokens: tokens.Options{NewTokenizer: func() tokens.Tokenizer { return camelCase }, Lower: true, NgramMax: 2}}
	printCounts(job, "readFileAt\nReadFile\n")
	// Output:
	// file at 1
	// read file 2
}

func Example_chineseWords() {
	dictionary, err := tokens.NewDictionary(zh.Source(), "", math.MaxInt64)
	check(err)
	printCounts(mr.Job{Tokens: tokens.Options{Dictionary: dictionary}}, "我们学习，我們學習")
	// Output:
	// 学习 1
	// 學習 1
	// 我们 1
	// 我們 1
}

func runOwnTokenizer(t *testing.T, job mr.Job, tokenizer tokens.Tokenizer) error {
	job.Sources = text("née\n")
	job.Tokens.NewTokenizer = func() tokens.Tokenizer { return tokenizer }
	result, err := job.Run(t.Context())
	if err != nil {
		return err
	}
	return result.Close()
}

func TestOwnTokenizerIsHeldToItsContract(t *testing.T) {
	for _, bounds := range [][]int{{0, 5}, {-1, 1}, {1, 0}, {0, 2}, {0, 3, 1, 4}} {
		err := runOwnTokenizer(t, mr.Job{Tokens: tokens.Options{Lower: true}}, func(_ []byte, emit func(int, int)) error {
			for i := 0; i < len(bounds); i += 2 {
				emit(bounds[i], bounds[i+1])
			}
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), "whole characters of the line, in order") {
			t.Errorf("%v: got %v", bounds, err)
		}
	}
	own := errors.New("own")
	if err := runOwnTokenizer(t, mr.Job{}, func([]byte, func(int, int)) error { return own }); !errors.Is(err, own) {
		t.Errorf("got %v, want the tokenizer's error", err)
	}
}

func TestStoreNeedsTheNameOfAnOwnTokenizer(t *testing.T) {
	store := t.TempDir()
	for _, c := range []struct{ name, wantErr string }{{"", "Name"}, {"camel", ""}, {"snake", "camel"}} {
		err := runOwnTokenizer(t, mr.Job{Store: store, Name: c.name}, camelCase)
		if (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%q: got %v, want %q", c.name, err, c.wantErr)
		}
	}
}
