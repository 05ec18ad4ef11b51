package tokenize

import (
	"regexp/syntax"
	"slices"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/match"
	"example.com/wordcount/mr/tokens"
)

func regexpGrammar(k kernel.Kernel, o tokens.Options) (grammar, error) {
	tree, err := syntax.Parse(o.Regexp, syntax.Perl)
	if err != nil {
		return grammar{}, err
	}
	// A class may part a mark from its base, where normalization allows no cut.
	if class := repeatedClass(tree); class != nil && o.Normalize == "" {
		return runGrammar(k, func(r rune) bool {
			i, isBound := slices.BinarySearch(class, r)
			return !isBound && i%2 == 0
		}), nil
	}
	pattern, err := match.Compile(o.Regexp)
	return lineGrammar(func(m *Mapper) tokens.Tokenizer {
		searcher := &match.Searcher{Pattern: pattern}
		return func(line []byte, emit func(start, end int)) error { return searcher.Each(m.ctx, line, emit) }
	}), err
}

// repeatedClass returns the ranges of the class, as pairs of bounds, if the
// pattern matches just the runs of one class, as \w+ and [a-z']+ do.
func repeatedClass(re *syntax.Regexp) []rune {
	if re.Op == syntax.OpCapture {
		re = re.Sub[0]
	}
	repeats := re.Op == syntax.OpPlus || re.Op == syntax.OpStar
	if !repeats || re.Flags&syntax.NonGreedy != 0 || re.Sub[0].Op != syntax.OpCharClass {
		return nil
	}
	return re.Sub[0].Rune
}
