// Package reference counts keys in the plainest way, for tests to hold the
// tokenizer against. It reads the options as they are documented, one line and
// one token at a time, and shares with the tokenizer only package fold, which
// is tested against Unicode's own table.
package reference

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"example.com/wordcount/mr/internal/fold"
	"example.com/wordcount/mr/tokens"
)

// ErrNotUTF8 is the error for text that the options must, and cannot, understand.
var ErrNotUTF8 = errors.New("invalid UTF-8")

// Count adds the keys of one decoded file to counts.
func Count(counts map[string]int64, file []byte, o tokens.Options) error {
	if o.NeedsUTF8() && !utf8.Valid(file) {
		return ErrNotUTF8
	}
	if o.HoldsLineEnds() && len(file) > 0 {
		return CountLines(counts, []string{string(file)}, o)
	}
	return CountLines(counts, Lines(string(file)), o)
}

// CountValue adds the keys of one value of a field to counts.
func CountValue(counts map[string]int64, value []byte, o tokens.Options) error {
	o.Record = tokens.File
	if len(value) == 0 {
		return CountLines(counts, []string{""}, o)
	}
	return Count(counts, value, o)
}

// CountKey adds an amount to a finished key.
func CountKey(counts map[string]int64, key []byte, amount int64, o tokens.Options) error {
	if o.NeedsUTF8() && !utf8.Valid(key) {
		return ErrNotUTF8
	}
	o.Kind = tokens.Lines
	once := map[string]int64{}
	err := CountLines(once, []string{string(key)}, o)
	for key := range once {
		counts[key] += amount
	}
	return err
}

// CountSkipping is Count under SkipBad, for tokens within lines. It returns how many lines it dropped.
func CountSkipping(counts map[string]int64, file []byte, o tokens.Options) (skipped int, err error) {
	if o.HoldsLineEnds() {
		return 0, Count(counts, file, o)
	}
	all := Lines(string(file))
	good := slices.DeleteFunc(all, func(line string) bool { return o.NeedsUTF8() && !utf8.ValidString(line) })
	return len(all) - len(good), CountLines(counts, good, o)
}

// Lines splits text at LF, CRLF and CR.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// CountLines adds the keys of the lines of one file to counts.
func CountLines(counts map[string]int64, lines []string, o tokens.Options) error {
	re, err := regexp.Compile(o.Regexp)
	if err != nil {
		return err
	}
	r := reader{Options: o, re: re, caser: cases.Lower(language.Und), stop: map[string]bool{}}
	for _, word := range o.Stopwords {
		r.stop[r.lower(r.normalize(word))] = true
	}
	var record []token
	for _, line := range lines {
		record = append(record, r.keptTokens(line)...)
		if o.Record != tokens.File {
			r.countRecord(counts, record)
			record = nil
		}
	}
	r.countRecord(counts, record)
	return nil
}

type reader struct {
	tokens.Options
	re    *regexp.Regexp
	caser cases.Caser
	stop  map[string]bool
	// phrase goes up at each dropped token, and each gap that is not white space.
	phrase int
}

type token struct {
	text   string
	phrase int
}

func (r *reader) keptTokens(line string) (kept []token) {
	line, ok := r.pickColumns(line)
	if !ok {
		return nil
	}
	line = r.normalize(line)
	end := 0
	for _, m := range r.tokenize(line) {
		r.passGap(line[end:m.start])
		text := r.lower(line[m.start:m.end])
		if length := utf8.RuneCountInString(text); !r.stop[text] && length >= r.MinLength && (r.MaxLength == 0 || length <= r.MaxLength) {
			kept = append(kept, token{text, r.phrase})
		} else {
			r.phrase++
		}
		end = m.end
	}
	r.passGap(line[end:])
	return kept
}

func (r *reader) passGap(gap string) {
	if strings.TrimSpace(gap) != "" {
		r.phrase++
	}
}

func (r reader) columnsAreTokens() bool {
	hasTokenizer := r.Kind != "" && r.Kind != tokens.Space || r.Regexp != "" || r.Dictionary != nil || r.NewTokenizer != nil
	return len(r.AllColumns()) > 1 || len(r.AllColumns()) == 1 && r.Delimiters != "" && !hasTokenizer
}

func (r reader) pickColumns(line string) (string, bool) {
	if len(r.AllColumns()) == 0 {
		return line, true
	}
	cells := strings.Fields(line)
	if r.Delimiters != "" {
		for _, delimiter := range r.Delimiters {
			line = strings.ReplaceAll(line, string(delimiter), "\n")
		}
		cells = strings.Split(line, "\n")
	}
	var picked []string
	for _, n := range r.AllColumns() {
		if n > len(cells) {
			return "", false
		}
		picked = append(picked, cells[n-1])
	}
	line = strings.Join(picked, "\t")
	return line, line != ""
}

func (r reader) normalize(text string) string {
	switch r.Normalize {
	case tokens.NFC:
		return norm.NFC.String(text)
	case tokens.NFKC:
		return norm.NFKC.String(text)
	case tokens.Fold:
		return fold.String(text)
	}
	return text
}

func (r reader) lower(token string) string {
	if !r.Lower {
		return token
	}
	// Caser.String works in blocks, and misses a final sigma at the start of one.
	lowered := make([]byte, 2*len(token))
	r.caser.Reset()
	n, _, _ := r.caser.Transform(lowered, []byte(token), true)
	return string(lowered[:n])
}

func (r reader) countRecord(counts map[string]int64, record []token) {
	if r.Markers && len(record) > 0 {
		record = slices.Concat([]token{{"<s>", record[0].phrase}}, record, []token{{"</s>", record[len(record)-1].phrase}})
	}
	texts := make([]string, len(record))
	for i, t := range record {
		texts[i] = t.text
	}
	seen := map[string]bool{}
	least, most := r.Ngrams()
	for n := least; n <= most; n++ {
		for i := 0; i+n <= len(record); i++ {
			key := strings.Join(texts[i:i+n], " ")
			if seen[key] || r.Phrases && record[i].phrase != record[i+n-1].phrase {
				continue
			}
			counts[key]++
			if r.DocFreq {
				seen[key] = true
			}
		}
	}
}
