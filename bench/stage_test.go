package bench

import (
	"bytes"
	"fmt"
	"sync/atomic"
	"testing"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output"
	"example.com/wordcount/mr/tokens"
)

// BenchmarkStage times the stages apart. MB/s is always of the input text.
func BenchmarkStage(b *testing.B) {
	text := newSample(corpus.Code, 256, 1)
	count := func(b *testing.B, job mr.Job) *mr.Result {
		result, err := job.Run(b.Context())
		must(b, err)
		return result
	}
	// stage times work, whose result must hold want tokens. before runs off the clock.
	stage := func(b *testing.B, want int64, before func() *mr.Result, work func(*mr.Result) *mr.Result) {
		b.SetBytes(text().size())
		b.ReportAllocs()
		for b.Loop() {
			b.StopTimer()
			result := before()
			b.StartTimer()
			result = work(result)
			b.StopTimer()
			must(b, readAll(b, result, want))
			must(b, result.Close())
			b.StartTimer()
		}
	}
	allTokens := func() (n int64) {
		for range answer.Fields(text().text) {
			n++
		}
		return n
	}
	counting := func(b *testing.B, want int64, job mr.Job) {
		job.Sources, job.TempDir = text().trial(b).job.Sources, b.TempDir()
		stage(b, want, func() *mr.Result { return nil }, func(*mr.Result) *mr.Result { return count(b, job) })
	}
	reading := func(b *testing.B, memory int64) {
		job, want := mr.Job{Sources: text().trial(b).job.Sources, Memory: memory, TempDir: b.TempDir()}, allTokens()
		stage(b, want, func() *mr.Result { return count(b, job) }, func(result *mr.Result) *mr.Result {
			must(b, readAll(b, result, want))
			return result
		})
	}

	// No token is this long, so none reaches a combiner.
	b.Run("split+map", func(b *testing.B) { counting(b, 0, mr.Job{Tokens: tokens.Options{MinLength: 1 << 20}}) })
	b.Run("split+map+combine", func(b *testing.B) { counting(b, allTokens(), mr.Job{}) })
	b.Run("split+map+combine+spill", func(b *testing.B) { counting(b, allTokens(), mr.Job{Memory: 48 << 20}) })
	b.Run("sort", func(b *testing.B) { reading(b, 0) })
	b.Run("merge+reduce", func(b *testing.B) { reading(b, 48<<20) })
	b.Run("format", func(b *testing.B) {
		t := text().trial(b)
		result := count(b, t.job) // sorted by the warm-up
		defer result.Close()
		timed(b, t.sample.size(), checker(t.sample.digest(t.keys), t.options), func(out *bytes.Buffer) {
			_, err := output.Write(b.Context(), out, result, t.options)
			must(b, err)
		}, nil)
	})
}

// readAll reads a result in order and writes nothing. Its counts must add up to want.
func readAll(b *testing.B, result *mr.Result, want int64) error {
	var got atomic.Int64
	add := func(dst []byte, pairs []mr.Pair) ([]byte, error) {
		var sum int64
		for _, pair := range pairs {
			sum += pair.Value
		}
		got.Add(sum)
		return dst, nil
	}
	err := result.Encode(b.Context(), mr.Query{}, func() mr.Encoder { return add }, func([]byte) error { return nil })
	if err == nil && got.Load() != want {
		err = fmt.Errorf("got %d tokens, want %d", got.Load(), want)
	}
	return err
}
