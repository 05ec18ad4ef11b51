package tokens

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ParseDelimiters turns the text of the --delimiters flag into
// Options.Delimiters. It understands \a \b \f \n \r \t \v \\ \0, \xHH and \OOO.
// A backslash at the very end stands for itself.
func ParseDelimiters(text string) (string, error) {
	if text == "" {
		return "", errors.New("no delimiters given; Tokens.Kind lines splits at line ends alone")
	}
	var set []byte
	for rest := text; rest != ""; {
		if rest[0] != '\\' || len(rest) == 1 {
			set, rest = append(set, rest[0]), rest[1:]
			continue
		}
		r, _, tail, err := strconv.UnquoteChar(rest, 0)
		switch {
		case err == nil:
			set, rest = append(set, string(r)...), tail
		case rest[1] == '0':
			set, rest = append(set, 0), rest[2:]
		case rest[1] == '\'' || rest[1] == '"':
			set, rest = append(set, rest[1]), rest[2:]
		default:
			return "", fmt.Errorf(`unknown escape %q; write \\ for a backslash`, rest[:2])
		}
	}
	return string(set), nil
}

// ParseNgram turns "N" or "A-B" into Options.NgramMin and Options.NgramMax.
func ParseNgram(text string) (least, most int, err error) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	least, errFirst := strconv.Atoi(first)
	most, errLast := strconv.Atoi(last)
	if errFirst != nil || errLast != nil || least < 1 || least > most || most > MaxNgram {
		return 0, 0, fmt.Errorf("want N or A-B, rising, from 1 to %d", MaxNgram)
	}
	return least, most, nil
}

// ParseColumns turns "N" or "N,M,..." into Options.Column and Options.Columns.
func ParseColumns(text string) (first int, more []int, err error) {
	for number := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(number)
		if err != nil || n < 1 {
			return 0, nil, errors.New("must be a whole number from 1 up, or several with commas between")
		}
		if first == 0 {
			first = n
		} else {
			more = append(more, n)
		}
	}
	return first, more, nil
}

// ParseStopwords turns a file with one word a line into Options.Stopwords.
// A byte order mark and empty lines are left out; nothing else is trimmed,
// since some tokenizers keep spaces.
func ParseStopwords(file []byte) []string {
	text := strings.TrimPrefix(string(file), "\uFEFF")
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}
