package lexicon

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Source is the text of a lexicon: a word and, optionally, a count and more on each line.
type Source struct {
	Words string
	// Variants are other spellings of those words, so their counts add nothing to
	// the sum. Where both have a word, Words decides.
	Variants string
	// Normalize brings a word into the form that the text will have.
	Normalize func(string) string
}

// Parse builds a lexicon that takes at most limit bytes.
func Parse(s Source, limit int64) (*Lexicon, error) {
	// The first pass checks the lines and sizes the table, which cannot grow
	// because a node's index is its name.
	var total, nodes int64
	var previous []rune
	err := s.eachWord(func(word []rune, count int64, isVariant bool) error {
		if !isVariant {
			if total += count; total < 0 {
				return errors.New("the sum of the counts overflows 64 bits")
			}
		}
		if len(word) > 0 {
			shared := 1
			for shared < min(len(word), len(previous)) && word[0] == previous[0] && word[shared] == previous[shared] {
				shared++
			}
			if nodes += int64(len(word) - shared); word[0] >= directRunes {
				nodes++
			}
			previous = append(previous[:0], word...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if previous == nil || total == 0 {
		return nil, errors.New("it has no word of Han, kana, Thai, Lao, Khmer or Myanmar with a count above 0")
	}
	// Most searches fail, and end soonest in a sparse table.
	least := directRunes + nodes + nodes/4 + 1
	if least > maxNodes {
		return nil, fmt.Errorf("its words have more than the limit of about %d million distinct prefixes", maxNodes*4/5/1_000_000)
	}
	least += -least & (pageNodes - 1)
	if least*nodeSize > limit {
		return nil, fmt.Errorf("its words need %d MiB, and %d MiB are free; raise Job.Memory", least*nodeSize>>20, max(limit, 0)>>20)
	}
	l, err := newLexicon(max(least, min(directRunes+3*nodes, maxNodes, limit/4/nodeSize)&-pageNodes))
	if err != nil {
		return nil, err
	}
	b := builder{l, map[int64]node{0: noWord}, log(float64(total))}
	b.costs = []float64{noWord: math.Inf(1), unknownWord: b.logTotal}
	return l, s.eachWord(b.add)
}

type builder struct {
	*Lexicon
	costOf   map[int64]node // by count
	logTotal float64
}

// add replaces the count of a word that was there before, as jieba does.
func (b *builder) add(word []rune, count int64, _ bool) error {
	if len(word) == 0 {
		return nil
	}
	cost, ok := b.costOf[count]
	if !ok {
		if cost = node(len(b.costs)); cost > costMask {
			return fmt.Errorf("there are more than the limit of %d distinct counts", costMask)
		}
		b.costOf[count], b.costs = cost, append(b.costs, max(b.logTotal-log(float64(count)), 0))
	}
	if len(word) > 1 {
		bit := pairBit(word[0], word[1])
		b.pairs[bit/64] |= 1 << (bit % 64)
	}
	var at uint32
	for _, r := range word {
		b.nodes[at] |= filterBit(r)
		parent := at
		at = child(b.nodes, parent, r)
		b.nodes[at] |= edgeOf(parent, r) << edgeShift
	}
	b.nodes[0] = 0 // it stands for the end of a run, as well as for the root
	b.nodes[at] = b.nodes[at]&^costMask | cost
	return nil
}

// eachWord visits each line. The word is empty if no run can hold it.
func (s Source) eachWord(visit func(word []rune, count int64, isVariant bool) error) error {
	var word []rune
	for i, text := range []string{s.Variants, s.Words} {
		for number := 1; text != ""; number++ {
			var spelling, digits string
			spelling, digits, text = cutLine(text)
			if spelling == "" {
				continue
			}
			count, err := parseCount(digits)
			if err == nil {
				word, err = s.decode(word[:0], spelling)
			}
			if err == nil {
				err = visit(word, count, i == 0)
			}
			if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	return nil
}

// cutLine returns the first two fields of the first line of text, and the other lines.
func cutLine(text string) (word, count, rest string) {
	var fields [2]string
	i := 0
	for f := range fields {
		for i < len(text) && (text[i] == ' ' || text[i] == '\t') {
			i++
		}
		start := i
		for i < len(text) && (text[i] > ' ' || text[i] != ' ' && text[i] != '\t' && text[i] != '\n' && text[i] != '\r') {
			i++
		}
		fields[f] = text[start:i]
	}
	for i < len(text) && text[i] != '\n' && text[i] != '\r' {
		i++
	}
	return fields[0], fields[1], strings.TrimPrefix(strings.TrimPrefix(text[i:], "\r"), "\n")
}

func parseCount(digits string) (int64, error) {
	if digits == "" {
		return 1, nil
	}
	count, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || count < 0 {
		return 0, fmt.Errorf("want a word and then a count from 0 to %d, not %.24q", int64(math.MaxInt64), digits)
	}
	return count, nil
}

// decode appends the characters of a word to dst, unless one of them is in no run.
func (s Source) decode(dst []rune, word string) ([]rune, error) {
	for _, r := range word {
		if !isCommonHan(r) || len(dst) == MaxWord {
			return s.decodeUncommon(dst[:0], word)
		}
		dst = append(dst, r)
	}
	return dst, nil
}

func (s Source) decodeUncommon(dst []rune, word string) ([]rune, error) {
	if !utf8.ValidString(word) {
		return nil, fmt.Errorf("the word %.24q is not UTF-8", word)
	}
	word = s.Normalize(word)
	if strings.ContainsFunc(word, func(r rune) bool { return !InRun(r) }) {
		return dst, nil
	}
	if utf8.RuneCountInString(word) > MaxWord {
		return nil, fmt.Errorf("the word %.8q... is longer than the limit of %d characters", word, MaxWord)
	}
	return append(dst, []rune(word)...), nil
}
