package flags

func (o *Options) keyFlags() []Flag {
	keys := &o.Job.Tokens
	return []Flag{{
		Name: "tokens", Option: "Tokens.Kind", Short: "t", Arg: "KIND", set: text(&keys.Kind),
		Choices: []string{"space", "words", "letters", "chars", "lines"},
		Help: "Choose what a token is. `space` (default): what lies between white space. `words`: Unicode word " +
			"segments with a letter or digit. `letters`: runs of letters and marks. `chars`: each code point but " +
			"white space. `lines`: each line, even an empty one.",
	}, {
		Name: "delimiters", Option: "Tokens.Delimiters", Short: "d", Arg: "BYTES", set: delimiters(&keys.Delimiters),
		Help: "Split at these ASCII bytes and at line ends. Escapes such as `\\t`, `\\0` and `\\x1f` are understood.",
	}, {
		Name: "regexp", Option: "Tokens.Regexp", Short: "e", Arg: "RE", set: text(&keys.Regexp),
		Help: "Take each match within a line as a token. If RE has groups, take the first. The syntax is RE2's.",
	}, {
		Name: "column", Option: "Tokens.Column", Short: "f", Arg: "N", set: atLeast(1, &keys.Column),
		Help: "Use only column N of each line. White space separates columns, and the first is 1.",
	}, {
		Name: "lower", Option: "Tokens.Lower", Short: "i", set: on(&keys.Lower),
		Help: "Turn tokens into Unicode lower case.",
	}, {
		Name: "normalize", Option: "Tokens.Normalize", Arg: "FORM", Choices: []string{"nfc", "nfkc"}, set: text(&keys.Normalize),
		Help: "Bring the text into a Unicode normal form. FORM is `nfc` or `nfkc`.",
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
		Name: "record", Option: "Tokens.Record", Arg: "KIND", Choices: []string{"line", "file"}, set: text(&keys.Record),
		Help: "Choose what a record of plain text is. KIND is `line` (default) or `file`.",
	}, {
		Name: "doc-freq", Option: "Tokens.DocFreq", set: on(&keys.DocFreq),
		Help: "Count a key at most once in a record.",
	}}
}
