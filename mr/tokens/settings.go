package tokens

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// Settings maps flag names to canonical values, leaving out defaults, so that
// two spellings of one choice compare equal. Stop words appear as a digest.
func (o Options) Settings() map[string]string {
	settings := map[string]string{}
	set := func(flag, value string, given bool) {
		if given {
			settings[flag] = value
		}
	}
	set("tokens", string(o.Kind), o.Kind != "" && o.Kind != Space)
	set("delimiters", canonicalDelimiters(o.Delimiters), o.Delimiters != "")
	set("regexp", o.Regexp, o.Regexp != "")
	set("tokens", "custom", o.NewTokenizer != nil)
	if o.Dictionary != nil {
		settings["tokens"], settings["dictionary"] = string(Words), o.Dictionary.digest
	}
	columns := strings.ReplaceAll(strings.Trim(fmt.Sprint(o.AllColumns()), "[]"), " ", ",")
	set("column", columns, columns != "")
	// Older stores have a plain number here, and split a column of white space at the delimiters.
	set("column", columns+" between delimiters", o.delimitsColumns())
	set("lower", "true", o.Lower)
	set("normalize", string(o.Normalize), o.Normalize != "")
	set("stopwords", digest(o.StopTokens()), len(o.Stopwords) > 0)
	set("min-length", strconv.Itoa(o.MinLength), o.MinLength > 0)
	set("max-length", strconv.Itoa(o.MaxLength), o.MaxLength > 0)
	least, most := o.Ngrams()
	set("ngram", strconv.Itoa(most), least == most && most > 1)
	set("ngram", fmt.Sprintf("%d-%d", least, most), least < most)
	set("phrases", "true", o.Phrases && most > 1)
	set("markers", "true", o.Markers)
	set("record", string(o.Record), o.Record == File && !o.HoldsLineEnds())
	set("doc-freq", "true", o.DocFreq)
	return settings
}

// StopTokens returns the stop words as tokens are compared with them:
// normalized and lowered like the text, sorted, and each once.
func (o Options) StopTokens() []string {
	words := slices.Clone(o.Stopwords)
	lower := cases.Lower(language.Und)
	for i, word := range words {
		word = o.Normalize.Apply(word)
		if o.Lower {
			// Caser.String works in blocks, and misses a final sigma at the start of one.
			lowered := make([]byte, 2*len(word))
			lower.Reset()
			n, _, _ := lower.Transform(lowered, []byte(word), true) // there is room for any text
			word = string(lowered[:n])
		}
		words[i] = word
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// canonicalDelimiters spells the set in byte order, with escapes, and without
// the line ends that every set holds.
func canonicalDelimiters(delimiters string) string {
	set := slices.DeleteFunc([]byte(delimiters), func(b byte) bool { return b == '\n' || b == '\r' })
	if len(set) == 0 {
		return `\n`
	}
	slices.Sort(set)
	quoted := strconv.Quote(string(slices.Compact(set)))
	return quoted[1 : len(quoted)-1]
}

func digest(words []string) string {
	var list []byte
	for _, word := range words {
		list = fmt.Appendf(list, "%d:%s", len(word), word)
	}
	sum := sha256.Sum256(list)
	return fmt.Sprintf("sha256:%x", sum[:16])
}
