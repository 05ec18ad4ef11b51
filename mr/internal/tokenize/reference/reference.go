// Package reference counts keys in the plainest way, for tests to hold the
// tokenizer against. It reads the options as they are documented, one line and
// one token at a time, and shares no logic with the tokenizer.
package reference

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"example.com/wordcount/mr/tokens"
)

// ErrNotUTF8 is the error for text that the options must, and cannot, understand.
var ErrNotUTF8 = errors.New("invalid UTF-8")

// Count adds the keys of one decoded file to counts.
func Count(counts map[string]int64, file []byte, o tokens.Options) error {
	if o.NeedsUTF8() && !utf8.Valid(file) {
		return ErrNotUTF8
	}
	return CountLines(counts, Lines(string(file)), o)
}

// CountValue adds the keys of one value of a field to counts.
func CountValue(counts map[string]int64, value []byte, o tokens.Options) error {
	o.Record = tokens.File
	if len(value) == 0 {
		value = []byte("\n")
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

// CountSkipping is Count under --skip-bad. It returns how many lines it dropped.
func CountSkipping(counts map[string]int64, file []byte, o tokens.Options) (skipped int, err error) {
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
	var record []string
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
}

func (r reader) keptTokens(line string) (kept []string) {
	if r.Column > 0 {
		columns := strings.Fields(line)
		if len(columns) < r.Column {
			return nil
		}
		line = columns[r.Column-1]
	}
	for _, token := range r.tokenize(r.normalize(line)) {
		token = r.lower(token)
		length := utf8.RuneCountInString(token)
		if !r.stop[token] && length >= r.MinLength && (r.MaxLength == 0 || length <= r.MaxLength) {
			kept = append(kept, token)
		}
	}
	return kept
}

func (r reader) normalize(text string) string {
	switch r.Normalize {
	case tokens.NFC:
		return norm.NFC.String(text)
	case tokens.NFKC:
		return norm.NFKC.String(text)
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

func (r reader) tokenize(line string) (found []string) {
	switch {
	case r.Regexp != "":
		for _, match := range r.re.FindAllStringSubmatch(line, -1) {
			if token := match[min(1, len(match)-1)]; token != "" {
				found = append(found, token)
			}
		}
		return found
	case r.Delimiters != "":
		return strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(r.Delimiters, c) })
	case r.Kind == tokens.Words:
		for segments := words.FromString(line); segments.Next(); {
			if strings.ContainsFunc(segments.Value(), func(c rune) bool { return unicode.In(c, unicode.L, unicode.Nd) }) {
				found = append(found, segments.Value())
			}
		}
		return found
	case r.Kind == tokens.Letters:
		return strings.FieldsFunc(line, func(c rune) bool { return !unicode.In(c, unicode.L, unicode.M) })
	case r.Kind == tokens.Chars:
		return strings.Split(strings.Join(strings.Fields(line), ""), "")
	case r.Kind == tokens.Lines:
		return []string{line}
	}
	return strings.Fields(line)
}

func (r reader) countRecord(counts map[string]int64, record []string) {
	seen := map[string]bool{}
	least, most := r.Ngrams()
	for n := least; n <= most; n++ {
		for i := 0; i+n <= len(record); i++ {
			key := strings.Join(record[i:i+n], " ")
			if !seen[key] {
				counts[key]++
			}
			if r.DocFreq {
				seen[key] = true
			}
		}
	}
}
