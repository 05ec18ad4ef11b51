// Package match finds the matches of a regular expression in lines, with the
// results of package regexp at several times its speed.
//
// A line that lacks a literal which every match holds is passed over. Any other
// goes to a backtracker that looks one byte ahead, so that the patterns people
// write for logs seldom backtrack at all. Backtracking can take exponential time,
// so it gets a number of steps in proportion to the line, and package regexp
// finishes a line on which it runs out.
package match

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	first *regexp.Regexp
	// later is any character and then the pattern as a group. Searching with
	// it from one character back lets ^ and \b see what came before. It is nil
	// if the pattern has no use for that.
	later *regexp.Regexp
	// anchored says that a match can only start its line.
	anchored bool
	// Every match starts with prefix and holds literal.
	prefix, literal []byte
	// openers holds every byte that a non-empty match can start with.
	openers [256]bool

	steps []step // nil if the pattern is too large for the backtracker
	start uint32
}

// Compile takes the syntax of package regexp.
func Compile(expression string) (*Pattern, error) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	prefix, _ := program.Prefix()
	p := &Pattern{
		anchored: program.StartCond()&syntax.EmptyBeginText != 0, prefix: []byte(prefix), literal: []byte(longestLiteral(tree)),
		openers: firstBytes(program, uint32(program.Start)).bytes, steps: compileSteps(program), start: uint32(program.Start),
	}
	if len(p.literal) <= len(p.prefix) {
		p.literal = nil
	}
	if p.first, err = regexp.Compile(expression); err == nil && looksBehind(tree) {
		p.later, err = regexp.Compile(`(?s:.)(` + tree.String() + `)`)
	}
	return p, err
}

// longestLiteral returns a text that every match holds.
func longestLiteral(re *syntax.Regexp) (longest string) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return string(re.Rune)
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			if literal := longestLiteral(sub); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

func looksBehind(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpBeginLine, syntax.OpBeginText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return true
	}
	return slices.ContainsFunc(re.Sub, looksBehind)
}

// A Searcher is one goroutine's use of a pattern.
type Searcher struct {
	*Pattern
	credit int // steps that the backtracker may still take on this line
	stack  [maxChoices]choice
	reader cancelReader
}

// A found is a match, and its first group or else itself again.
type found struct{ start, end, tokenStart, tokenEnd int }

// longLine is the length from which one search may be too slow to wait for.
const longLine = 4 << 10

// Each gives emit the bounds of each match in a line of UTF-8, or of its first
// group if the pattern has one, unless that is empty. It fails only if ctx ends.
// It finds one at a time, since all together can be many times the size of the line.
func (s *Searcher) Each(ctx context.Context, line []byte, emit func(start, end int)) error {
	if !bytes.Contains(line, s.literal) {
		return nil
	}
	s.credit = stepsPerByte * (len(line) + 8) * min(len(s.steps), 1)
	for from := s.skip(line, 0); from < len(line); from = s.skip(line, from) {
		m, ok := s.backtrack(line, from)
		if !ok && s.credit <= 0 {
			if m, ok = s.findByLibrary(ctx, line, from); !ok || ctx.Err() != nil { // the match may have been cut short
				return context.Cause(ctx)
			}
		}
		if ok && m.tokenStart < m.tokenEnd {
			emit(m.tokenStart, m.tokenEnd)
		}
		if from = max(from, m.end); !ok || m.start == m.end {
			_, size := utf8.DecodeRune(line[from:])
			from += size
		}
	}
	return nil
}

// skip returns the first place, from from on, where a non-empty match may start, or the end of the line.
func (p *Pattern) skip(line []byte, from int) int {
	switch {
	case p.anchored && (from > 0 || len(line) == 0 || !p.openers[line[0]]):
		return len(line)
	case len(p.prefix) > 0:
		if i := bytes.Index(line[from:], p.prefix); i >= 0 {
			return from + i
		}
		return len(line)
	}
	for from < len(line) && !p.openers[line[from]] {
		from++
	}
	return from
}

// findByLibrary returns the first match that starts at from or later.
func (s *Searcher) findByLibrary(ctx context.Context, line []byte, from int) (found, bool) {
	re, whole := s.first, 0
	if from > 0 && s.later != nil {
		_, size := utf8.DecodeLastRune(line[:from])
		re, whole, from = s.later, 1, from-size
	}
	var at []int
	if len(line)-from <= longLine {
		at = re.FindSubmatchIndex(line[from:])
	} else {
		s.reader = cancelReader{ctx: ctx, text: line[from:]}
		at = re.FindReaderSubmatchIndex(&s.reader)
		s.reader.text = nil
	}
	if at == nil {
		return found{}, false
	}
	token := min(whole+1, re.NumSubexp())
	return found{from + at[2*whole], from + at[2*whole+1], from + at[2*token], from + at[2*token+1]}, true
}

// A cancelReader ends its text early if ctx ends. It is the only way to stop package regexp.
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
