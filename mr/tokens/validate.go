package tokens

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"example.com/wordcount/mr/input"
)

// Validate reports a value that is out of range, or a combination that has no
// meaning with itself or with the input, and says why.
func (o Options) Validate(in input.Options) error {
	if err := o.validateValues(); err != nil {
		return err
	}
	tokenizers := o.tokenizerFlags()
	if len(tokenizers) > 1 {
		return fmt.Errorf("%s and %s each say what a token is; give one of them", tokenizers[0], tokenizers[1])
	}
	if flags := append(tokenizers, o.recordFlags()...); in.Counts && len(flags) > 0 {
		return fmt.Errorf("%s has no meaning with --counts, where each line holds one finished key", flags[0])
	}
	if in.Field != "" && o.Record == File {
		return errors.New("--record file has no meaning with --field, where a record is a JSON record or a Parquet row")
	}
	if least, _ := o.Ngrams(); least > 1 && in.Field == "" && o.Record != File && o.oneTokenPerLine() {
		return fmt.Errorf("--ngram %d finds nothing where a line holds one token; --record file lets n-grams cross lines", least)
	}
	return nil
}

func (o Options) validateValues() error {
	least, most := o.Ngrams()
	switch {
	case !slices.Contains([]Kind{"", Space, Words, Letters, Chars, Lines}, o.Kind):
		return fmt.Errorf("--tokens %q: want space, words, letters, chars or lines", o.Kind)
	case !slices.Contains([]Form{"", NFC, NFKC}, o.Normalize):
		return fmt.Errorf("--normalize %q: want nfc or nfkc", o.Normalize)
	case !slices.Contains([]Record{"", Line, File}, o.Record):
		return fmt.Errorf("--record %q: want line or file", o.Record)
	case slices.ContainsFunc([]byte(o.Delimiters), func(b byte) bool { return b >= utf8.RuneSelf }):
		return fmt.Errorf("--delimiters %q: only ASCII bytes can be delimiters; --regexp can split at others", o.Delimiters)
	case o.Column < 0:
		return fmt.Errorf("--column %d: columns are numbered from 1", o.Column)
	case o.MinLength < 0 || o.MaxLength < 0:
		return errors.New("--min-length and --max-length cannot be negative")
	case o.MaxLength > 0 && o.MinLength > o.MaxLength:
		return fmt.Errorf("--min-length %d is more than --max-length %d, which leaves no token", o.MinLength, o.MaxLength)
	case least < 1 || most < 1 || most > MaxNgram:
		return fmt.Errorf("--ngram: an n-gram has from 1 to %d tokens", MaxNgram)
	case least > most:
		return fmt.Errorf("--ngram %d-%d: the smaller number comes first", least, most)
	}
	if _, err := regexp.Compile(o.Regexp); err != nil {
		// The error repeats the pattern unquoted, and a pattern may hold a line end.
		if bad, ok := errors.AsType[*syntax.Error](err); ok {
			return fmt.Errorf("--regexp %q: %s in %q", o.Regexp, bad.Code, bad.Expr)
		}
		return fmt.Errorf("--regexp %q: %w", o.Regexp, err)
	}
	for _, word := range o.Stopwords {
		if o.NeedsUTF8() && !utf8.ValidString(word) {
			return fmt.Errorf("--stopwords: %q is not UTF-8, so it can match no token", word)
		}
	}
	return nil
}

// tokenizerFlags names the options that replace the default tokenizer.
func (o Options) tokenizerFlags() []string {
	var flags []string
	if o.Kind != "" && o.Kind != Space {
		flags = append(flags, "--tokens "+string(o.Kind))
	}
	if o.Delimiters != "" {
		flags = append(flags, "--delimiters")
	}
	if o.Regexp != "" {
		flags = append(flags, "--regexp")
	}
	return flags
}

// recordFlags names the options that look at more than one token at a time.
func (o Options) recordFlags() []string {
	var flags []string
	if o.Column > 0 {
		flags = append(flags, "--column")
	}
	if _, most := o.Ngrams(); most > 1 {
		flags = append(flags, "--ngram")
	}
	if o.Record == File {
		flags = append(flags, "--record file")
	}
	if o.DocFreq {
		flags = append(flags, "--doc-freq")
	}
	return flags
}

func (o Options) oneTokenPerLine() bool {
	// NFKC can put a space inside a column.
	return o.Kind == Lines || o.Column > 0 && len(o.tokenizerFlags()) == 0 && o.Normalize != NFKC
}
