package bench

import (
	"bytes"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output"
	"example.com/wordcount/mr/tokens"
	"example.com/wordcount/mr/tokens/zh"
)

// BenchmarkTokens counts each script under each flag. The text is repeated, so
// that the time goes to tokenizing more than to sorting.
func BenchmarkTokens(b *testing.B) {
	const delimiters, pattern = " \t,.;:()", `\pL{4,}`
	chinese, err := tokens.NewDictionary(zh.Source(), "", math.MaxInt64)
	if err != nil {
		b.Fatal(err)
	}
	for _, kind := range scripts {
		b.Run(string(kind), func(b *testing.B) {
			s := newSample(kind, 4, 8)()
			base := s.trial(b)
			var stopwords []string // the first tokens of a text are mostly common ones
			for _, token := range bytes.Fields(s.text[:2000])[:20] {
				stopwords = append(stopwords, string(token))
			}
			for name, options := range map[string]tokens.Options{
				"gpt2": {Kind: tokens.GPT2}, "cl100k": {Kind: tokens.CL100K}, "o200k": {Kind: tokens.O200K}, "dictionary": {Dictionary: chinese},
			} {
				b.Run(name, func(b *testing.B) {
					t := base
					t.job.Tokens, t.keys = options, inOnePiece(b, options)
					t.options.Format = output.JSONL // which keeps line ends in keys
					t.run(b)
				})
			}
			for _, c := range []struct {
				name    string
				options tokens.Options
				keys    answer.Tokenizer
			}{
				{"space", tokens.Options{}, answer.Fields},
				{"words", tokens.Options{Kind: tokens.Words}, unicodeWords},
				{"letters", tokens.Options{Kind: tokens.Letters}, splitAt(func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) })},
				{"chars", tokens.Options{Kind: tokens.Chars}, characters},
				{"lines", tokens.Options{Kind: tokens.Lines}, answer.Lines},
				{"delimiters", tokens.Options{Delimiters: delimiters}, splitAt(func(r rune) bool { return strings.ContainsRune(delimiters+"\n", r) })},
				{"regexp", tokens.Options{Regexp: pattern}, matches(pattern)},
				{"column", tokens.Options{Column: 1}, answer.PerLine(func(all [][]byte) [][]byte { return all[:min(1, len(all))] })},
				{"lower", tokens.Options{Lower: true}, fieldsAfter(bytes.ToLower)},
				{"nfc", tokens.Options{Normalize: tokens.NFC}, fieldsAfter(norm.NFC.Bytes)},
				{"nfkc", tokens.Options{Normalize: tokens.NFKC}, fieldsAfter(norm.NFKC.Bytes)},
				{"stopwords", tokens.Options{Stopwords: stopwords}, fieldsBut(func(token []byte) bool { return slices.Contains(stopwords, string(token)) })},
				{"length", tokens.Options{MinLength: 3, MaxLength: 12}, fieldsBut(func(token []byte) bool { n := utf8.RuneCount(token); return n < 3 || n > 12 })},
				{"fold", tokens.Options{Normalize: tokens.Fold}, fieldsAfter(func(text []byte) []byte { return []byte(tokens.Fold.Apply(string(text))) })},
				{"3-grams", tokens.Options{NgramMin: 3}, answer.Ngrams(3)},
				{"doc-freq", tokens.Options{DocFreq: true}, answer.PerLine(answer.Distinct)},
			} {
				b.Run(c.name, func(b *testing.B) {
					t := base
					t.job.Tokens, t.keys = c.options, c.keys
					t.run(b)
				})
			}
			b.Run("uax29-alone", func(b *testing.B) {
				alone(b, s, int64(len(s.text)), func() (size int64, _ error) {
					for segments := words.FromBytes(s.text); segments.Next(); {
						size += int64(len(segments.Value()))
					}
					return size, nil
				})
			})
		})
	}
	b.Run("log/regexp", func(b *testing.B) {
		const request = `(?:GET|POST) \S+`
		t := newSample(corpus.Log, 64, 1)().trial(b)
		t.job.Tokens.Regexp, t.keys = request, matches(request)
		t.run(b)
	})
	b.Run("log/lines", func(b *testing.B) {
		t := newSample(corpus.Log, 64, 1)().trial(b)
		t.job.Tokens.Kind, t.keys = tokens.Lines, answer.Lines
		t.run(b)
	})
}

// inOnePiece is the library's own tokenizer, on a text that is not split. It stands
// in where the peer is Python, against which the interop tests hold it.
func inOnePiece(b *testing.B, o tokens.Options) answer.Tokenizer {
	return func(text []byte) iter.Seq[[]byte] {
		return func(yield func([]byte) bool) {
			tokenizers, err := mr.NewTokenizers(o)
			if more := true; err == nil {
				err = tokenizers.New().Keys(text, func(key []byte) { more = more && yield(key) })
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}

func unicodeWords(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for segments := words.FromBytes(text); segments.Next(); {
			isWord := bytes.ContainsFunc(segments.Value(), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
			if isWord && !yield(segments.Value()) {
				return
			}
		}
	}
}

func characters(text []byte) iter.Seq[[]byte] {
	return bytes.SplitSeq(bytes.Join(bytes.Fields(text), nil), nil)
}

func splitAt(isDelimiter func(rune) bool) answer.Tokenizer {
	return func(text []byte) iter.Seq[[]byte] { return bytes.FieldsFuncSeq(text, isDelimiter) }
}

func matches(pattern string) answer.Tokenizer {
	return func(text []byte) iter.Seq[[]byte] {
		return slices.Values(regexp.MustCompile(pattern).FindAll(text, -1))
	}
}

func fieldsAfter(change func([]byte) []byte) answer.Tokenizer {
	return func(text []byte) iter.Seq[[]byte] { return answer.Fields(change(text)) }
}

func fieldsBut(drop func([]byte) bool) answer.Tokenizer {
	return answer.PerLine(func(all [][]byte) [][]byte { return slices.DeleteFunc(all, drop) })
}
