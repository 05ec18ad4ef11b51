package tokens

import (
	"maps"
	"strings"
	"testing"

	"example.com/wordcount/mr/input"
)

func TestValidate(t *testing.T) {
	counts, field := input.Options{Counts: true}, input.Options{Field: "text"}
	for _, c := range []struct {
		options Options
		input   input.Options
		want    string // in the error; empty if there is none
	}{
		{},
		{options: Options{Kind: Space, Delimiters: ","}},
		{options: Options{Kind: Lines, NgramMin: 2, Record: File}},
		{options: Options{Kind: Lines, NgramMin: 2}, input: field},
		{options: Options{Column: 2, Kind: Chars, NgramMax: MaxNgram}},
		{options: Options{Lower: true, MaxLength: 3}, input: counts},
		{options: Options{Kind: "verbs"}, want: `Tokens.Kind "verbs"`},
		{options: Options{Normalize: "nfd"}, want: "nfc, nfkc or fold"},
		{options: Options{Record: "page"}, want: "line or file"},
		{options: Options{Delimiters: "，"}, want: "ASCII"},
		{options: Options{Regexp: "(\n"}, want: "missing closing )"},
		{options: Options{Column: -1}, want: "from 1"},
		{options: Options{MinLength: -1}, want: "negative"},
		{options: Options{MinLength: 3, MaxLength: 2}, want: "no token"},
		{options: Options{NgramMin: MaxNgram + 1}, want: "1 to 100"},
		{options: Options{NgramMin: 3, NgramMax: 2}, want: "smaller"},
		{options: Options{Lower: true, Stopwords: []string{"\xff"}}, want: "not UTF-8"},
		{options: Options{Kind: Words, Regexp: "a"}, want: "Tokens.Kind words and Tokens.Regexp"},
		{options: Options{Kind: Lines, NgramMin: 2}, want: "Tokens.Record file"},
		{options: Options{Column: 1, NgramMin: 2}, want: "Tokens.Record file"},
		{options: Options{Delimiters: ","}, input: counts, want: "Tokens.Delimiters has no meaning with Input.Counts"},
		{options: Options{DocFreq: true}, input: counts, want: "Tokens.DocFreq has no meaning with Input.Counts"},
		{options: Options{Delimiters: ",", Column: 1, Kind: Words}},
		{options: Options{Kind: Lines, NgramMin: 2, Markers: true}},
		{options: Options{Column: 1, Columns: []int{0}}, want: "from 1"},
		{options: Options{Columns: []int{1, 2}, Kind: Words}, want: "several columns"},
		{options: Options{Kind: GPT2, Record: Line}, want: "knows no lines"},
		{options: Options{Kind: Whole, NgramMin: 2}, input: field, want: "one token"},
		{options: Options{Dictionary: new(Dictionary)}, want: "NewDictionary"},
		{options: Options{Stopwords: []string{"\xff"}}, input: input.Options{Encoding: "gbk"}, want: "not UTF-8"},
		{options: Options{Record: File}, input: field, want: "Input.Field"},
	} {
		err := c.options.Validate(c.input)
		if (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n")) {
			t.Errorf("%+v: got %v, want %q", c.options, err, c.want)
		}
	}
}

func TestSettingsAreCanonical(t *testing.T) {
	// The options of a row mean the same, and differ from those of any other row.
	rows := [][]Options{
		{{}, {Kind: Space, Record: Line, NgramMin: 1}},
		{{Kind: Words}}, {{Regexp: "a"}}, {{Column: 2}}, {{Lower: true}}, {{Normalize: NFC}}, {{Normalize: NFKC}},
		{{MinLength: 2}}, {{MaxLength: 2}}, {{Record: File}}, {{DocFreq: true}},
		{{Delimiters: ",\t"}, {Delimiters: "\t,,\n"}},
		{{Delimiters: "\n"}, {Delimiters: "\r"}},
		{{NgramMin: 2}, {NgramMax: 2}, {NgramMin: 2, NgramMax: 2}},
		{{NgramMin: 1, NgramMax: 2}},
		{{Stopwords: []string{"a", "b"}}, {Stopwords: []string{"b", "a", "b"}}},
		{{Stopwords: []string{"ab"}}},
		{{Column: 1, Columns: []int{2}}, {Columns: []int{1, 2}}}, {{Columns: []int{2, 1}}},
		{{Kind: GPT2}, {Kind: GPT2, Record: File}}, {{Markers: true}}, {{NgramMin: 2, Phrases: true}},
		{{Lower: true, Stopwords: []string{"É"}}, {Lower: true, Stopwords: []string{"é"}}},
	}
	for i, row := range rows {
		for j, other := range rows {
			for _, o := range row {
				if same := maps.Equal(o.Settings(), other[0].Settings()); same != (i == j) {
					t.Errorf("%q and %q: same is %v", o.Settings(), other[0].Settings(), same)
				}
			}
		}
	}
}

// Older stores split a column of white space at the delimiters, and hold just these settings.
func TestColumnsBetweenDelimitersDifferFromOlderStores(t *testing.T) {
	if got := (Options{Column: 2}).Settings(); !maps.Equal(got, map[string]string{"column": "2"}) {
		t.Errorf("got %q", got)
	}
	if got := (Options{Column: 2, Delimiters: ","}).Settings(); maps.Equal(got, map[string]string{"column": "2", "delimiters": ","}) {
		t.Errorf("got %q", got)
	}
}
