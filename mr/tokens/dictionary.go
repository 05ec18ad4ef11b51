package tokens

import (
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"example.com/wordcount/mr/internal/lexicon"
)

// A Dictionary holds the words of a language that puts no spaces between them.
// Any number of jobs can share one. Package zh has one for Chinese.
type Dictionary struct {
	words  *lexicon.Lexicon
	form   Form
	digest string
}

// DictionarySource is the text of a [Dictionary].
type DictionarySource struct {
	// Words has a word on each line and then, optionally, its count and anything
	// more, after spaces or TABs. A missing count is 1.
	Words string
	// Variants, in the same form, are other spellings of those words. Their counts
	// are left out of the sum that turns counts into probabilities.
	Variants string
}

// NewDictionary parses a source, for jobs whose Options.Normalize is form. It
// refuses one that would take more than limit bytes. An error names its line.
func NewDictionary(s DictionarySource, form Form, limit int64) (*Dictionary, error) {
	s.Words = strings.TrimPrefix(s.Words, "\uFEFF")
	words, err := lexicon.Parse(lexicon.Source{Words: s.Words, Variants: s.Variants, Normalize: form.Apply}, limit)
	if err != nil {
		return nil, err
	}
	hash, block := sha256.New(), make([]byte, 32<<10)
	text := io.MultiReader(strings.NewReader(s.Words), strings.NewReader("\x00"), strings.NewReader(s.Variants))
	_, err = io.CopyBuffer(hash, struct{ io.Reader }{text}, block) // without WriteTo, which would copy the text whole
	return &Dictionary{words: words, form: form, digest: fmt.Sprintf("sha256:%x", hash.Sum(nil)[:16])}, err
}

// Size is the memory that the dictionary holds, in bytes. Job.Memory does not include it.
func (d *Dictionary) Size() int64 { return d.words.Size() }

// Lexicon serves the tokenizer.
func (d *Dictionary) Lexicon() *lexicon.Lexicon { return d.words }
