package flags

import "example.com/wordcount/mr/tokens"

func (o *Options) keyFlags() []Flag {
	keys := &o.Job.Tokens
	return []Flag{{
		Name: "tokens", Option: "Tokens.Kind", Short: "t", Arg: "KIND", set: text(&keys.Kind),
		Choices: []string{"space", "words", "letters", "chars", "lines", "whole", "gpt2", "cl100k", "o200k"},
		Help: "Choose what a token is. `space` (default): what lies between white space. `words`: Unicode word " +
			"segments with a letter or digit. `letters`: runs of letters and marks. `chars`: each code point but " +
			"white space. `lines`: each line, even an empty one. `whole`: each value of a field, or each plain file. " +
			"`gpt2`, `cl100k`, `o200k`: the pieces into which tiktoken splits a text before BPE.",
	}, {
		Name: "dictionary", Option: "Tokens.Dictionary", Arg: "FILE", set: text(&o.Dictionary),
		Help: "Find words in Chinese, Japanese, Thai, Lao, Khmer and Myanmar by a dictionary. FILE has a word and, optionally, " +
			"its count on each line; `zh` is a built-in one for Chinese. Other text is split as by `--tokens words`.",
	}, {
		Name: "delimiters", Option: "Tokens.Delimiters", Short: "d", Arg: "BYTES", set: delimiters(&keys.Delimiters),
		Help: "Split at these ASCII bytes and at line ends. Escapes such as `\\t`, `\\0` and `\\x1f` are understood.",
	}, {
		Name: "regexp", Option: "Tokens.Regexp", Short: "e", Arg: "RE", set: text(&keys.Regexp),
		Help: "Take each match within a line as a token. If RE has groups, take the first. The syntax is RE2's.",
	}, {
		Name: "column", Option: "Tokens.Column", Short: "f", Arg: "N",
		set: func(s string) (err error) {
			keys.Column, keys.Columns, err = tokens.ParseColumns(s)
			return err
		},
		Help: "Use only column N of each line. The first is 1, and `N,M` joins several by TABs into one token. " +
			"White space separates columns, or else each of the `--delimiters`, as in `cut`.",
	}, {
		Name: "lower", Option: "Tokens.Lower", Short: "i", set: on(&keys.Lower),
		Help: "Turn tokens into Unicode lower case.",
	}, {
		Name: "normalize", Option: "Tokens.Normalize", Arg: "FORM", Choices: []string{"nfc", "nfkc", "fold"}, set: text(&keys.Normalize),
		Help: "Bring the text into a Unicode normal form. FORM is `nfc`, `nfkc` or `fold`, which is `nfkc` with case folded, " +
			"invisible characters dropped and the typographic apostrophe made plain.",
	}, {
		Name: "stopwords", Option: "Tokens.Stopwords", Arg: "FILE", set: text(&o.Stopwords),
		Help: "Drop the tokens listed in FILE, one a line. They are normalized and lowered as the input is.",
	}, {
		Name: "min-length", Option: "Tokens.MinLength", Arg: "N", set: atLeast(0, &keys.MinLength),
		Help: "Drop tokens of fewer than N characters.",
	}, {
		Name: "max-length", Option: "Tokens.MaxLength", Arg: "N", set: atLeast(1, &keys.MaxLength),
		Help: "Drop tokens of more than N characters.",
	}, {
		Name: "ngram", Option: "Tokens.NgramMax", Short: "n", Arg: "N", set: ngram(&keys.NgramMin, &keys.NgramMax),
		Help: "Count runs of N tokens, joined by a space. `A-B` counts every length from A to B, up to 100. " +
			"A run stays within a record.",
	}, {
		Name: "phrases", Option: "Tokens.Phrases", set: on(&keys.Phrases),
		Help: "End n-grams at punctuation and at dropped tokens.",
	}, {
		Name: "markers", Option: "Tokens.Markers", set: on(&keys.Markers),
		Help: "Put the tokens `<s>` and `</s>` around each record that has a token.",
	}, {
		Name: "record", Option: "Tokens.Record", Arg: "KIND", Choices: []string{"line", "file"}, set: text(&keys.Record),
		Help: "Choose what a record of plain text is. KIND is `line` (default) or `file`.",
	}, {
		Name: "doc-freq", Option: "Tokens.DocFreq", set: on(&keys.DocFreq),
		Help: "Count a key at most once in a record.",
	}, {
		Name: "only", Option: "Job.Only", Arg: "FILE", set: text(&o.Job.Only.Path),
		Help: "Count just the phrases in FILE, one a line. They are tokenized like the input and may differ in length. " +
			"Each is printed, with 0 if it is absent; with `--by`, a group has those that occur in it.",
	}}
}
