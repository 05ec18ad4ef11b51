package answer

import (
	"bytes"
	"iter"
	"slices"
	"unicode"
	"unicode/utf8"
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

// ListedLines gives those lines of a text that are also lines of list.
func ListedLines(list []byte) Tokenizer {
	listed := map[string]bool{}
	for line := range Lines(list) {
		listed[string(line)] = true
	}
	return func(text []byte) iter.Seq[[]byte] {
		return func(yield func([]byte) bool) {
			for line := range Lines(text) {
				if listed[string(line)] && !yield(line) {
					return
				}
			}
		}
	}
}

// GPT2 gives the matches of GPT-2's pattern:
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
func GPT2(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := text; len(rest) > 0; {
			n := gpt2Piece(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func gpt2Piece(text []byte) (length int) {
	for _, suffix := range []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
		if bytes.HasPrefix(text, []byte(suffix)) {
			return len(suffix)
		}
	}
	isOther := func(r rune) bool { return !unicode.IsSpace(r) && !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	word := bytes.TrimPrefix(text, []byte(" "))
	for _, class := range []func(rune) bool{unicode.IsLetter, unicode.IsNumber, isOther} {
		if rest := bytes.TrimLeftFunc(word, class); len(rest) < len(word) {
			return len(text) - len(rest)
		}
	}
	length = len(text) - len(bytes.TrimLeftFunc(text, unicode.IsSpace))
	if _, last := utf8.DecodeLastRune(text[:length]); length < len(text) && length > last {
		return length - last
	}
	return length
}
