package bench

import (
	"bytes"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/output"
)

var (
	scripts = []corpus.Kind{corpus.English, corpus.Code, corpus.Russian, corpus.Chinese}
	english = newSample(corpus.English, 64, 1)
	code    = newSample(corpus.Code, 64, 1)
)

// BenchmarkEndToEnd goes from text to sorted output, beside the programs that
// one would write with Go's map. Those are given the text in memory.
func BenchmarkEndToEnd(b *testing.B) {
	for _, kind := range scripts {
		text := newSample(kind, 64, 1)
		b.Run(string(kind)+"/wordcount", func(b *testing.B) { text().trial(b).run(b) })
		b.Run(string(kind)+"/map", func(b *testing.B) { runMaps(b, text(), 1) })
		b.Run(string(kind)+"/goroutines-with-maps", func(b *testing.B) { runMaps(b, text(), runtime.GOMAXPROCS(0)) })
	}
}

func runMaps(b *testing.B, s sample, workers int) {
	timed(b, s.size(), checker(s.digest(answer.Fields), output.Options{}), func(out *bytes.Buffer) {
		counts := countWithMaps(s.text, workers)
		for _, key := range slices.Sorted(maps.Keys(counts)) {
			line := append(append(out.AvailableBuffer(), key...), '\t')
			out.Write(append(strconv.AppendInt(line, *counts[key], 10), '\n'))
		}
	}, nil)
}

// countWithMaps gives each worker a stretch of lines and a map, and merges the
// maps. They hold pointers so that only a new key allocates.
func countWithMaps(text []byte, workers int) map[string]*int64 {
	lineStart := func(worker int) int { return bytes.LastIndexByte(text[:len(text)*worker/workers], '\n') + 1 }
	counts := make([]map[string]*int64, workers)
	var counting sync.WaitGroup
	for worker := range workers {
		counting.Go(func() {
			own := map[string]*int64{}
			for token := range bytes.FieldsSeq(text[lineStart(worker):lineStart(worker+1)]) {
				if n := own[string(token)]; n != nil {
					*n++
				} else {
					own[string(token)] = new(int64(1))
				}
			}
			counts[worker] = own
		})
	}
	counting.Wait()
	total := counts[0]
	for _, own := range counts[1:] {
		for key, n := range own {
			if sum := total[key]; sum != nil {
				*sum += *n
			} else {
				total[key] = n
			}
		}
	}
	return total
}

// BenchmarkKernel forces each instruction set.
func BenchmarkKernel(b *testing.B) {
	for _, kernel := range []string{"avx512", "avx2", "go"} {
		b.Run(kernel, func(b *testing.B) {
			b.Setenv("WORDCOUNT_KERNEL", kernel)
			empty, err := mr.Job{Sources: []input.Source{input.Reader("nothing", &bytes.Buffer{})}}.Run(b.Context())
			if err != nil && strings.Contains(err.Error(), "WORDCOUNT_KERNEL") {
				b.Skip(err)
			}
			must(b, err)
			must(b, empty.Close())
			b.Run("english", func(b *testing.B) { english().trial(b).run(b) })
			b.Run("code", func(b *testing.B) { code().trial(b).run(b) })
		})
	}
}

// BenchmarkShape counts input that breaks the assumptions of ordinary text.
func BenchmarkShape(b *testing.B) {
	for _, kind := range []corpus.Kind{corpus.Distinct, corpus.OneKey, corpus.Sorted, corpus.Prefixed, corpus.OneLine} {
		b.Run(string(kind), func(b *testing.B) { newSample(kind, 32, 1)().trial(b).run(b) })
	}
}

// BenchmarkMapper counts words through a user's functions. Its baseline is
// EndToEnd/english/goroutines-with-maps.
func BenchmarkMapper(b *testing.B) {
	words := func() mr.Mapper {
		return func(record mr.Record, out *mr.Emitter) error {
			for token := range bytes.FieldsSeq(record.Text) {
				out.Emit(token, 1)
			}
			return nil
		}
	}
	run := func(b *testing.B, reduce func(a, b int64) int64) {
		t := english().trial(b)
		t.job.NewMapper, t.job.Reduce = words, reduce
		t.run(b)
	}
	b.Run("sum", func(b *testing.B) { run(b, nil) })
	b.Run("own-reducer", func(b *testing.B) { run(b, func(a, b int64) int64 { return a + b }) })
}
