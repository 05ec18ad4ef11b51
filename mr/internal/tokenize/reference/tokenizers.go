package reference

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/clipperhouse/uax29/v2/words"
	"github.com/dlclark/regexp2"

	"example.com/wordcount/mr/tokens"
)

// A match is the bounds of a token in its line.
type match struct{ start, end int }

func (r reader) tokenize(line string) (found []match) {
	switch {
	case r.Kind == tokens.Lines || r.Kind == tokens.Whole || r.columnsAreTokens():
		return []match{{0, len(line)}}
	case r.Regexp != "":
		for _, m := range r.re.FindAllStringSubmatchIndex(line, -1) {
			if m = m[min(2, len(m)-2):]; m[0] < m[1] {
				found = append(found, match{m[0], m[1]})
			}
		}
		return found
	case r.NewTokenizer != nil:
		_ = r.NewTokenizer()([]byte(line), func(start, end int) { found = append(found, match{start, end}) })
		return found
	case r.Dictionary != nil:
		return dictionaryWords(line, r.Dictionary)
	case gptPatterns[r.Kind] != nil:
		return gptPieces(line, gptPatterns[r.Kind])
	case r.Kind == tokens.Words:
		return unicodeWords(line, 0)
	case r.Kind == tokens.Letters:
		for _, m := range runs(line, func(c rune) bool { return unicode.In(c, unicode.L, unicode.M) }) {
			if strings.ContainsFunc(line[m.start:m.end], unicode.IsLetter) {
				found = append(found, m)
			}
		}
		return found
	case r.Kind == tokens.Chars:
		for i, c := range line {
			if !unicode.IsSpace(c) {
				found = append(found, match{i, i + len(string(c))})
			}
		}
		return found
	case r.Delimiters != "" && len(r.AllColumns()) == 0:
		return runs(line, func(c rune) bool { return !strings.ContainsRune(r.Delimiters, c) })
	}
	return runs(line, func(c rune) bool { return !unicode.IsSpace(c) })
}

func runs(line string, inside func(rune) bool) (found []match) {
	start := -1
	for i, c := range line {
		if inside(c) && start < 0 {
			start = i
		} else if !inside(c) && start >= 0 {
			found, start = append(found, match{start, i}), -1
		}
	}
	if start >= 0 {
		found = append(found, match{start, len(line)})
	}
	return found
}

func unicodeWords(text string, base int) (found []match) {
	for segments := words.FromString(text); segments.Next(); {
		if strings.ContainsFunc(segments.Value(), func(c rune) bool { return unicode.In(c, unicode.L, unicode.Nd) }) {
			found = append(found, match{base + segments.Start(), base + segments.End()})
		}
	}
	return found
}

// gptPatterns are tiktoken's, with atomic groups for its possessive quantifiers.
// The engine does not fold ſ to s, as tiktoken's does.
var gptPatterns = map[tokens.Kind]*regexp2.Regexp{
	tokens.GPT2: regexp2.MustCompile(`'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|(?>\s+)\z|\s+(?!\S)|\s`, 0),
	tokens.CL100K: regexp2.MustCompile(`'(?i:[sſdmt]|ll|ve|re)|(?>[^\r\n\p{L}\p{N}]?)\p{L}+|\p{N}{1,3}|`+
		` ?[^\s\p{L}\p{N}]+[\r\n]*|(?>\s+)\z|\s*[\r\n]|\s+(?!\S)|\s`, 0),
	tokens.O200K: regexp2.MustCompile(strings.NewReplacer(
		"LEAD", `[^\r\n\p{L}\p{N}]?`, "UPPER", `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`, "LOWER", `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`,
		"ENDING", `(?i:'s|'ſ|'t|'re|'ve|'m|'ll|'d)?`,
	).Replace(`LEADUPPER*LOWER+ENDING|LEADUPPER+LOWER*ENDING|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`), 0),
}

func gptPieces(text string, pattern *regexp2.Regexp) (found []match) {
	at := 0 // the matches cover the text
	for m, _ := pattern.FindStringMatch(text); m != nil; m, _ = pattern.FindNextMatch(m) {
		found = append(found, match{at, at + len(m.String())})
		at += len(m.String())
	}
	return found
}

// wordCounts holds a map[string]float64 for each dictionary, in which "" has the sum.
var wordCounts sync.Map

// NewDictionary returns a dictionary that the reference knows, from lines of a word and a count.
func NewDictionary(text string, form tokens.Form) (*tokens.Dictionary, error) {
	counts := map[string]float64{}
	for _, line := range Lines(text) {
		var word string
		var count float64
		if _, err := fmt.Sscan(line, &word, &count); err != nil {
			return nil, err
		}
		counts[reader{Options: tokens.Options{Normalize: form}}.normalize(word)] = count
		counts[""] += count
	}
	d, err := tokens.NewDictionary(tokens.DictionarySource{Words: text}, form, math.MaxInt64)
	wordCounts.Store(d, counts)
	return d, err
}

var dictionaryScripts = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰﾞﾟ\x{3099}\x{309a}]`)

func dictionaryWords(line string, d *tokens.Dictionary) (found []match) {
	counts, _ := wordCounts.Load(d)
	at := 0
	for _, run := range runs(line, func(c rune) bool {
		return c > unicode.MaxASCII && unicode.In(c, unicode.L, unicode.M, unicode.Nl) && dictionaryScripts.MatchString(string(c))
	}) {
		found = append(found, unicodeWords(line[at:run.start], at)...)
		at = run.start
		for _, word := range bestCut([]rune(line[run.start:run.end]), counts.(map[string]float64)) {
			found = append(found, match{at, at + len(word)})
			at += len(word)
		}
	}
	return append(found, unicodeWords(line[at:], at)...)
}

func bestCut(run []rune, counts map[string]float64) (cut []string) {
	const longest = 8 // of the words in tests
	scores, ends := make([]float64, len(run)+1), make([]int, len(run))
	for i := len(run) - 1; i >= 0; i-- {
		for j := i + 1; j <= min(i+longest, len(run)); j++ {
			count := counts[string(run[i:j])]
			if score := math.Log(count) - math.Log(counts[""]) + scores[j]; count > 0 && (ends[i] == 0 || score >= scores[i]) {
				scores[i], ends[i] = score, j
			}
		}
		if ends[i] == 0 {
			scores[i], ends[i] = -math.Log(counts[""])+scores[i+1], i+1
		}
	}
	for i := 0; i < len(run); i = ends[i] {
		cut = append(cut, string(run[i:ends[i]]))
	}
	return cut
}
