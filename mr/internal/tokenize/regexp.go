package tokenize

import (
	"context"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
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
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return grammar{}, err
	}
	p := &pattern{anchored: program.StartCond()&syntax.EmptyBeginText != 0}
	p.markOpeners(program, uint32(program.Start), make([]bool, len(program.Inst)))
	if p.first, err = regexp.Compile(o.Regexp); err != nil {
		return grammar{}, err
	}
	if looksBehind(tree) {
		if p.later, err = regexp.Compile(`(?s:.)(` + tree.String() + `)`); err != nil {
			return grammar{}, err
		}
	}
	return grammar{wholeLines: true, holdsUncut: true, newTokenizer: func(m *Mapper) tokenizer {
		return newLineSearcher(m, (&regexpSearch{pattern: p, mapper: m}).search)
	}}, nil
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

func looksBehind(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpBeginLine, syntax.OpBeginText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return true
	}
	return slices.ContainsFunc(re.Sub, looksBehind)
}

// A pattern finds the matches of a line one at a time. FindAll would hold them
// all, at many times the size of a long line.
type pattern struct {
	first *regexp.Regexp
	// later is any character and then the pattern as a group. Searching with
	// it from one character back lets ^ and \b see what came before. It is nil
	// if the pattern has no use for that.
	later *regexp.Regexp
	// anchored says that a match can only start its line.
	anchored bool
	// openers holds every byte that a non-empty match can start with. Package
	// regexp skips ahead only to a literal prefix, and is slow over the rest.
	openers [256]bool
}

// markOpeners adds the bytes that the program can take first from instruction pc.
func (p *pattern) markOpeners(program *syntax.Prog, pc uint32, visited []bool) {
	if visited[pc] {
		return
	}
	visited[pc] = true
	switch inst := &program.Inst[pc]; inst.Op {
	case syntax.InstMatch, syntax.InstFail:
	case syntax.InstAlt, syntax.InstAltMatch:
		p.markOpeners(program, inst.Out, visited)
		p.markOpeners(program, inst.Arg, visited)
	case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
		p.markOpeners(program, inst.Out, visited)
	default:
		wide := slices.ContainsFunc(inst.Rune, func(r rune) bool { return r >= utf8.RuneSelf }) ||
			syntax.Flags(inst.Arg)&syntax.FoldCase != 0
		for b := range p.openers {
			if b < utf8.RuneSelf && inst.MatchRune(rune(b)) || b >= firstLead && wide {
				p.openers[b] = true
			}
		}
	}
}

// find returns the first match that starts at from or later, and its token,
// which is empty if the group took no part. It may pass over empty matches.
func (p *regexpSearch) find(line []byte, from int) (match, token kernel.Span, ok bool) {
	for from < len(line) && !p.openers[line[from]] {
		from++
	}
	if from == len(line) || from > 0 && p.anchored {
		return match, token, false
	}
	re, skipped := p.first, 0
	if from > 0 && p.later != nil {
		_, size := utf8.DecodeLastRune(line[:from])
		re, skipped, from = p.later, 1, from-size
	}
	found := p.submatch(re, line[from:])
	if found == nil {
		return match, token, false
	}
	group := func(i int) kernel.Span {
		return kernel.Span{Start: uint32(from + found[2*i]), End: uint32(from + found[2*i+1])}
	}
	return group(skipped), group(min(skipped+1, re.NumSubexp())), true
}

// A regexpSearch is one worker's use of a pattern.
type regexpSearch struct {
	*pattern
	mapper *Mapper
	reader cancelReader
}

func (s *regexpSearch) search(line []byte, base uint32, found *spanList) error {
	for from := 0; from < len(line) && found.err == nil; {
		match, token, ok := s.find(line, from)
		if len(line) > longLine && s.mapper.ctx.Err() != nil { // the match may have been cut short
			return context.Cause(s.mapper.ctx)
		}
		if !ok {
			break
		}
		if from = int(match.End); match.Start == match.End {
			_, size := utf8.DecodeRune(line[from:])
			from += size
		}
		if token.Start != token.End {
			found.add(kernel.Span{Start: base + token.Start, End: base + token.End})
		}
	}
	return nil
}

// longLine is the length from which one search may be too slow to wait for.
const longLine = 4 << 10

func (s *regexpSearch) submatch(re *regexp.Regexp, text []byte) []int {
	if len(text) <= longLine {
		return re.FindSubmatchIndex(text)
	}
	s.reader = cancelReader{ctx: s.mapper.ctx, text: text}
	defer func() { s.reader.text = nil }()
	return re.FindReaderSubmatchIndex(&s.reader)
}

// A cancelReader ends its text early if the job ends. It is the only way to stop package regexp.
type cancelReader struct {
	ctx   context.Context
	text  []byte
	reads int
}

func (c *cancelReader) ReadRune() (r rune, size int, err error) {
	if c.reads++; len(c.text) == 0 || c.reads%longLine == 0 && c.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRune(c.text)
	c.text = c.text[size:]
	return r, size, nil
}
