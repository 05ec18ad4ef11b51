package bench

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
)

// BenchmarkQuestion finds planted phrases among n-grams that do not fit in memory.
// The row "top-spilled" is the same question to a job that keeps every key.
func BenchmarkQuestion(b *testing.B) {
	planted := corpus.Planted{Size: 32e6, Top: 100, Least: 50}
	if testing.Short() {
		planted.Size /= 16
	}
	s := sample{repeats: 1}
	for piece := range planted.Chunks {
		s.text = append(s.text, piece...)
	}
	base := s.trial(b)
	base.job.Memory = 64 << 20
	base.check = func(out []byte) error { return answer.Same(bytes.NewReader(out), bytes.NewReader(planted.Answer())) }
	ngrams := func(q mr.Query, want mr.Want) func(*testing.B) {
		t := base
		t.job.Tokens.NgramMin, t.job.Want, t.options.Query, t.spills = corpus.PhraseLen, want, q, want == mr.Want{}
		return func(b *testing.B) { t.run(b) }
	}
	top, least := mr.Query{Top: planted.Top, ByCount: true}, mr.Query{Min: new(int64(planted.Least)), ByCount: true}
	b.Run("top", ngrams(top, top.Want()))
	b.Run("top-spilled", ngrams(top, mr.Want{}))
	b.Run("min-count", ngrams(least, least.Want()))
	b.Run("only", func(b *testing.B) {
		t := base
		t.job.Only, t.options.Query = input.Path(filepath.Join(b.TempDir(), "list")), mr.Query{ByCount: true}
		must(b, os.WriteFile(t.job.Only.Path, planted.List(), 0o666))
		t.run(b)
	})
}
