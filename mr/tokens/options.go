// Package tokens says how text becomes keys.
//
// The steps run in a fixed order, each only if asked for: pick a column,
// normalize, tokenize, lower, filter, add markers, join into n-grams, and keep each key once
// in a record. The zero Options split at Unicode white space and do no more.
package tokens

import (
	"golang.org/x/text/unicode/norm"

	"example.com/wordcount/mr/internal/fold"
)

// Kind names a tokenizer. The empty Kind is Space.
type Kind string

// The kinds of token.
const (
	Space   Kind = "space"   // runs of anything but Unicode white space
	Words   Kind = "words"   // UAX #29 word segments that hold a letter or a digit
	Letters Kind = "letters" // runs of letters and marks
	Chars   Kind = "chars"   // each code point but white space
	Lines   Kind = "lines"   // each line, empty ones too
	Whole   Kind = "whole"   // each value of a field, or each plain file, with its line ends

	// The pieces into which a pattern of tiktoken splits a text before BPE, white space included.
	GPT2   Kind = "gpt2"   // r50k_base
	CL100K Kind = "cl100k" // cl100k_base
	O200K  Kind = "o200k"  // o200k_base
)

// Form names a Unicode normal form. The empty Form leaves text as it is.
type Form string

// The normal forms.
const (
	NFC  Form = "nfc"
	NFKC Form = "nfkc"
	Fold Form = "fold" // NFKC_Casefold, which also drops invisible characters, and ’ as '
)

// Apply returns text in the normal form.
func (f Form) Apply(text string) string {
	switch f {
	case NFC:
		return norm.NFC.String(text)
	case NFKC:
		return norm.NFKC.String(text)
	case Fold:
		return fold.String(text)
	}
	return text
}

// Record names the stretch of plain text that n-grams never cross and that
// DocFreq counts. The empty Record is Line. Where the input has fields,
// n-grams stay within a value, and DocFreq counts the input's own records.
type Record string

// The kinds of record.
const (
	Line Record = "line"
	File Record = "file"
)

// MaxNgram is the most tokens in one n-gram.
const MaxNgram = 100

// A Tokenizer calls emit for each token line[start:end], in order. Tokens do not
// overlap. The line has no line end, is read-only, and is valid during the call.
// An error or a panic ends the job.
type Tokenizer func(line []byte, emit func(start, end int)) error

// Options choose the keys that are counted.
type Options struct {
	// Kind, Delimiters, Regexp, Dictionary and NewTokenizer each choose a tokenizer;
	// set at most one.
	Kind Kind
	// Delimiters are the ASCII bytes that, with line ends, separate tokens.
	// They are taken literally; see ParseDelimiters for escapes.
	Delimiters string
	// Regexp makes a token of each non-empty match within a line, or of its
	// first group if it has one. The syntax is that of package regexp.
	Regexp string
	// Dictionary is Words, except that a run of Han, kana, Thai, Lao, Khmer or
	// Myanmar is cut into its most probable sequence of dictionary words.
	Dictionary *Dictionary
	// NewTokenizer plugs in the caller's tokenizer. It is called one call at a time,
	// and each Tokenizer serves one goroutine at a time, so it needs no locks for
	// its own state. A job with a store must then have a Name.
	NewTokenizer func() Tokenizer

	// Column, from 1, keeps one column of each line. White space separates columns.
	// If there are Delimiters, each of those does instead, and the column is the
	// token unless another tokenizer is chosen.
	Column int
	// Columns are further columns. All are joined by TABs into one token.
	Columns []int
	// Normalize is applied to the text before it is tokenized.
	Normalize Form
	// Lower applies Unicode's full, language-neutral lower case to each token.
	Lower bool

	// Stopwords are dropped. They are normalized and lowered like the text.
	Stopwords []string
	// MinLength and MaxLength drop tokens by their length in code points.
	// Zero is no bound.
	MinLength, MaxLength int

	// NgramMin and NgramMax make keys of every run of that many kept tokens,
	// joined by one space. If only one is set, the other is the same.
	NgramMin, NgramMax int
	// Phrases keeps an n-gram to tokens that nothing but white space separates.
	Phrases bool
	// Markers puts the tokens <s> and </s> around each record that has a token.
	Markers bool
	// Record is what n-grams stay within and DocFreq counts.
	Record Record
	// DocFreq counts a key at most once in a record.
	DocFreq bool
}

// Ngrams returns the least and the most tokens in a key, defaults applied.
func (o Options) Ngrams() (least, most int) {
	switch {
	case o.NgramMin == 0 && o.NgramMax == 0:
		return 1, 1
	case o.NgramMin == 0:
		return o.NgramMax, o.NgramMax
	case o.NgramMax == 0:
		return o.NgramMin, o.NgramMin
	}
	return o.NgramMin, o.NgramMax
}

// AllColumns returns Column, if it is set, and Columns.
func (o Options) AllColumns() []int {
	if o.Column == 0 {
		return o.Columns
	}
	return append([]int{o.Column}, o.Columns...)
}

// ColumnsAreTokens reports whether what is picked from a line is one token, spaces and all.
func (o Options) ColumnsAreTokens() bool {
	return len(o.AllColumns()) > 1 || o.delimitsColumns() && len(o.tokenizers()) == 0
}

func (o Options) delimitsColumns() bool { return o.Delimiters != "" && len(o.AllColumns()) > 0 }

// HoldsLineEnds reports whether a token may hold a line end. The record of plain
// text is then always the file.
func (o Options) HoldsLineEnds() bool { return o.Kind == Whole || o.Kind.isGPT() }

func (k Kind) isGPT() bool { return k == GPT2 || k == CL100K || k == O200K }

// NeedsUTF8 reports whether the options must understand the text, which makes
// bytes that are not UTF-8 an error.
func (o Options) NeedsUTF8() bool {
	return o.Lower || o.Normalize != "" || o.Regexp != "" || o.Dictionary != nil ||
		o.Kind == Words || o.Kind == Letters || o.Kind == Chars || o.Kind.isGPT()
}
