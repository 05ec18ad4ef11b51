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
	if err := o.validateValues(in.Encoding != ""); err != nil {
		return err
	}
	tokenizers := o.tokenizers()
	if len(tokenizers) > 1 {
		return fmt.Errorf("%s and %s each say what a token is; give one of them", tokenizers[0], tokenizers[1])
	}
	if o.HoldsLineEnds() {
		tokenizers = nil // with Counts, it says how keys are written
	}
	if names := append(tokenizers, o.recordOptions()...); in.Counts && len(names) > 0 {
		return fmt.Errorf("%s has no meaning with Input.Counts, where each line holds one finished key", names[0])
	}
	if len(in.AllFields()) > 0 && o.Record == File {
		return errors.New("Tokens.Record file has no meaning with Input.Field, where a record is a JSON record or a row")
	}
	return o.validateUnits(len(in.AllFields()) > 0)
}

// validateUnits checks the options that speak of lines and records against the tokenizer.
func (o Options) validateUnits(hasFields bool) error {
	tokenizers, columns := o.tokenizers(), o.AllColumns()
	least, most := o.Ngrams()
	switch {
	case len(columns) > 1 && len(tokenizers) > 0:
		return fmt.Errorf("%s has no meaning where Tokens.Column joins several columns into one token", tokenizers[0])
	case o.HoldsLineEnds() && len(columns) > 0:
		return fmt.Errorf("Tokens.Column has no meaning with %s, which knows no lines", tokenizers[0])
	case o.HoldsLineEnds() && o.Record == Line:
		return fmt.Errorf("Tokens.Record line has no meaning with %s, which knows no lines", tokenizers[0])
	case o.Phrases && most == 1:
		return errors.New("Tokens.Phrases says where n-grams end, so it needs Tokens.NgramMax of 2 or more")
	case least == 1 || o.Markers:
	case o.Kind == Whole:
		return fmt.Errorf("Tokens.NgramMax %d finds nothing with Tokens.Kind whole, where a text is one token", least)
	case !hasFields && o.Record != File && o.oneTokenPerLine():
		return fmt.Errorf("Tokens.NgramMax %d finds nothing where a line holds one token; Tokens.Record file lets n-grams cross lines", least)
	}
	return nil
}

func (o Options) validateValues(isDecoded bool) error {
	least, most := o.Ngrams()
	switch {
	case !slices.Contains([]Kind{"", Space, Words, Letters, Chars, Lines, Whole, GPT2, CL100K, O200K}, o.Kind):
		return fmt.Errorf("Tokens.Kind %q: want space, words, letters, chars, lines, whole, gpt2, cl100k or o200k", o.Kind)
	case !slices.Contains([]Form{"", NFC, NFKC, Fold}, o.Normalize):
		return fmt.Errorf("Tokens.Normalize %q: want nfc, nfkc or fold", o.Normalize)
	case !slices.Contains([]Record{"", Line, File}, o.Record):
		return fmt.Errorf("Tokens.Record %q: want line or file", o.Record)
	case slices.ContainsFunc([]byte(o.Delimiters), func(b byte) bool { return b >= utf8.RuneSelf }):
		return fmt.Errorf("Tokens.Delimiters %q: only ASCII bytes can be delimiters; Tokens.Regexp can split at others", o.Delimiters)
	case len(o.AllColumns()) > 0 && slices.Min(o.AllColumns()) < 1:
		return fmt.Errorf("Tokens.Column %d: columns are numbered from 1", slices.Min(o.AllColumns()))
	case o.Dictionary != nil && (o.Dictionary.words == nil || o.Dictionary.form != o.Normalize):
		return errors.New("Tokens.Dictionary must come from NewDictionary, given the form of Tokens.Normalize")
	case o.MinLength < 0 || o.MaxLength < 0:
		return errors.New("Tokens.MinLength and Tokens.MaxLength cannot be negative")
	case o.MaxLength > 0 && o.MinLength > o.MaxLength:
		return fmt.Errorf("Tokens.MinLength %d is more than Tokens.MaxLength %d, which leaves no token", o.MinLength, o.MaxLength)
	case least < 1 || most < 1 || most > MaxNgram:
		return fmt.Errorf("Tokens.NgramMax: an n-gram has from 1 to %d tokens", MaxNgram)
	case least > most:
		return fmt.Errorf("Tokens.NgramMax %d-%d: the smaller number comes first", least, most)
	}
	if _, err := regexp.Compile(o.Regexp); err != nil {
		// The error repeats the pattern unquoted, and a pattern may hold a line end.
		if bad, ok := errors.AsType[*syntax.Error](err); ok {
			return fmt.Errorf("Tokens.Regexp %q: %s in %q", o.Regexp, bad.Code, bad.Expr)
		}
		return fmt.Errorf("Tokens.Regexp %q: %w", o.Regexp, err)
	}
	for _, word := range o.Stopwords {
		if (o.NeedsUTF8() || isDecoded) && !utf8.ValidString(word) {
			return fmt.Errorf("Tokens.Stopwords: %q is not UTF-8, so it can match no token", word)
		}
	}
	return nil
}

// tokenizers names the options that replace the default tokenizer.
func (o Options) tokenizers() []string {
	var names []string
	if o.Kind != "" && o.Kind != Space && (o.Kind != Words || o.Dictionary == nil) {
		names = append(names, "Tokens.Kind "+string(o.Kind))
	}
	if o.Dictionary != nil {
		names = append(names, "Tokens.Dictionary")
	}
	if o.NewTokenizer != nil {
		names = append(names, "Tokens.NewTokenizer")
	}
	if o.Delimiters != "" && !o.delimitsColumns() {
		names = append(names, "Tokens.Delimiters")
	}
	if o.Regexp != "" {
		names = append(names, "Tokens.Regexp")
	}
	return names
}

// recordOptions names the options that look at more than one token at a time.
func (o Options) recordOptions() []string {
	var names []string
	if o.Markers {
		names = append(names, "Tokens.Markers")
	}
	if len(o.AllColumns()) > 0 {
		names = append(names, "Tokens.Column")
	}
	if _, most := o.Ngrams(); most > 1 {
		names = append(names, "Tokens.NgramMax")
	}
	if o.Record == File {
		names = append(names, "Tokens.Record file")
	}
	if o.DocFreq {
		names = append(names, "Tokens.DocFreq")
	}
	return names
}

func (o Options) oneTokenPerLine() bool {
	// NFKC and Fold can put a space inside a column.
	return o.Kind == Lines || o.ColumnsAreTokens() ||
		len(o.AllColumns()) > 0 && len(o.tokenizers()) == 0 && o.Normalize != NFKC && o.Normalize != Fold
}
