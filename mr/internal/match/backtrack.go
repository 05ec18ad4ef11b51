package match

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Past any of these limits, package regexp takes over.
const (
	maxSteps     = 500 // in a pattern
	maxChoices   = 512 // left open at once
	stepsPerByte = 32  // of a line
)

// A step is an instruction of the pattern's program, with what it does at each byte.
type step struct {
	syntax.Inst
	// on is, for a character, whether an ASCII byte matches; for an alternative, the flags below.
	on [256]uint8
}

const (
	mayTakeOut = 1 << iota // the preferred branch can go on with this byte
	mayTakeArg             // the other can
	repeats                // the byte is one more round of a loop, with nothing to come back to
)

func takesCharacter(inst *syntax.Inst) bool { return inst.Op >= syntax.InstRune }

func compileSteps(program *syntax.Prog) []step {
	if len(program.Inst) > maxSteps {
		return nil
	}
	steps := make([]step, len(program.Inst))
	for pc := range steps {
		s := &steps[pc]
		switch s.Inst = program.Inst[pc]; {
		case takesCharacter(&s.Inst):
			for b := range utf8.RuneSelf {
				if s.MatchRune(rune(b)) {
					s.on[b] = 1
				}
			}
		case s.Op == syntax.InstAlt:
			s.markBranches(program, uint32(pc))
		}
	}
	return steps
}

func (s *step) markBranches(program *syntax.Prog, pc uint32) {
	loops := func(branch uint32) bool {
		return takesCharacter(&program.Inst[branch]) && program.Inst[branch].Out == pc
	}
	exit := &program.Inst[s.Arg]
	for exit.Op == syntax.InstCapture || exit.Op == syntax.InstNop {
		exit = &program.Inst[exit.Out]
	}
	out, arg := firstBytes(program, s.Out), firstBytes(program, s.Arg)
	for b := range s.on {
		takesOut, takesArg := out.bytes[b] || out.mayEnd, arg.bytes[b] || arg.mayEnd
		if takesOut {
			s.on[b] |= mayTakeOut
		}
		if takesArg {
			s.on[b] |= mayTakeArg
		}
		// A greedy loop that ends the pattern never gives a character back.
		isGreedy := loops(s.Out) && takesOut && (!takesArg || exit.Op == syntax.InstMatch)
		if b < utf8.RuneSelf && (isGreedy || loops(s.Arg) && takesArg && !takesOut) {
			s.on[b] |= repeats
		}
	}
}

// A firstSet says what a program may do first from some instruction.
type firstSet struct {
	bytes  [256]bool // that it may take
	mayEnd bool      // it may match without taking any
}

func firstBytes(program *syntax.Prog, pc uint32) *firstSet {
	const firstLead = 0xc0
	first, visited := new(firstSet), make([]bool, len(program.Inst))
	for todo := []uint32{pc}; len(todo) > 0; {
		if pc, todo = todo[len(todo)-1], todo[:len(todo)-1]; visited[pc] {
			continue
		}
		visited[pc] = true
		switch inst := &program.Inst[pc]; inst.Op {
		case syntax.InstFail:
		case syntax.InstMatch:
			first.mayEnd = true
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			todo = append(todo, inst.Out)
		default:
			wide := slices.ContainsFunc(inst.Rune, func(r rune) bool { return r >= utf8.RuneSelf }) ||
				syntax.Flags(inst.Arg)&syntax.FoldCase != 0
			for b := range first.bytes {
				first.bytes[b] = first.bytes[b] || b < utf8.RuneSelf && inst.MatchRune(rune(b)) || b >= firstLead && wide
			}
		}
	}
	return first
}

// A choice is a branch that is still to be tried.
type choice struct {
	pc                       uint32
	at, tokenStart, tokenEnd int32
}

// backtrack tries for a match that starts at from. If it fails and leaves no credit, it does not know.
func (s *Searcher) backtrack(line []byte, from int) (found, bool) {
	steps, credit, open := s.steps, s.credit, 0
	pc, at, tokenStart, tokenEnd := s.start, from, 0, 0
	for ; credit > 0; credit-- {
		step, ok := &steps[pc], true
		switch pc = step.Out; step.Op {
		case syntax.InstAlt:
			start, branches := at, uint8(mayTakeOut|mayTakeArg)
			for at < len(line) && step.on[line[at]]&repeats != 0 {
				at++
			}
			if credit -= at - start; at < len(line) {
				branches = step.on[line[at]]
			}
			switch {
			case branches&mayTakeOut == 0:
				pc, ok = step.Arg, branches != 0
			case branches&mayTakeArg == 0:
			case open == maxChoices:
				credit = 0
			default:
				s.stack[open] = choice{step.Arg, int32(at), int32(tokenStart), int32(tokenEnd)}
				open++
			}
		case syntax.InstCapture:
			if step.Arg == 2 {
				tokenStart = at
			} else if step.Arg == 3 {
				tokenEnd = at
			}
		case syntax.InstEmptyWidth:
			ok = step.MatchEmptyWidth(byteAt(line, at-1), byteAt(line, at))
		case syntax.InstNop:
		case syntax.InstFail:
			ok = false
		case syntax.InstMatch:
			if s.credit = credit; s.first.NumSubexp() == 0 {
				return found{from, at, from, at}, true
			}
			return found{from, at, tokenStart, tokenEnd}, true
		default:
			if ok = at < len(line); ok && line[at] < utf8.RuneSelf {
				ok = step.on[line[at]] != 0
				at++
			} else if ok {
				r, size := utf8.DecodeRune(line[at:])
				ok, at = step.MatchRune(r), at+size
			}
		}
		if !ok {
			if open--; open < 0 {
				break
			}
			c := &s.stack[open]
			pc, at, tokenStart, tokenEnd = c.pc, int(c.at), int(c.tokenStart), int(c.tokenEnd)
		}
	}
	s.credit = credit
	return found{}, false
}

// byteAt serves for the character at a place, since ^, $ and \b tell only ASCII apart.
func byteAt(line []byte, at int) rune {
	if at < 0 || at >= len(line) {
		return -1
	}
	return rune(line[at])
}
