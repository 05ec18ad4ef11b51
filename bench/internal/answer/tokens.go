package answer

import (
	"bytes"
	"iter"
	"slices"
)

// A Tokenizer is a plain, slow statement of what the keys of a text are.
// A key is valid until the next one is asked for.
type Tokenizer func(text []byte) iter.Seq[[]byte]

// Fields gives the default tokens.
func Fields(text []byte) iter.Seq[[]byte] { return bytes.FieldsSeq(text) }

// Lines gives each line without its LF.
func Lines(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.Lines(text) {
			if !yield(bytes.TrimSuffix(line, []byte("\n"))) {
				return
			}
		}
	}
}

// PerLine gives the keys that pick makes of the default tokens of each line.
func PerLine(pick func(tokens [][]byte) [][]byte) Tokenizer {
	return func(text []byte) iter.Seq[[]byte] {
		return func(yield func([]byte) bool) {
			for line := range bytes.Lines(text) {
				for _, key := range pick(bytes.Fields(line)) {
					if !yield(key) {
						return
					}
				}
			}
		}
	}
}

// Distinct picks each token once, as --doc-freq does.
func Distinct(tokens [][]byte) [][]byte {
	slices.SortFunc(tokens, bytes.Compare)
	return slices.CompactFunc(tokens, bytes.Equal)
}

// Ngrams gives the runs of n tokens within a line. A line that one text leaves
// unfinished goes on in the next, so a corpus may be passed in pieces, followed
// by an empty text to mark its end.
func Ngrams(n int) Tokenizer {
	var gram []byte
	var length int // of gram, in tokens
	return func(text []byte) iter.Seq[[]byte] {
		if len(text) == 0 {
			gram, length = gram[:0], 0
		}
		return func(yield func([]byte) bool) {
			for line := range bytes.Lines(text) {
				for token := range bytes.FieldsSeq(line) {
					gram = append(append(gram, token...), ' ')
					if length++; length < n {
						continue
					}
					if !yield(gram[:len(gram)-1]) {
						return
					}
					gram = append(gram[:0], gram[bytes.IndexByte(gram, ' ')+1:]...)
					length--
				}
				if line[len(line)-1] == '\n' {
					gram, length = gram[:0], 0
				}
			}
		}
	}
}
