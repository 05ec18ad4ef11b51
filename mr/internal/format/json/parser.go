package json

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/record"
)

// maxDepth bounds the nesting of a record, and so the stack.
const maxDepth = 10000

// offPath stands for the depth in path of a value that cannot hold the field.
const offPath = -1

type state uint8

const (
	missing state = iota
	isNull
	isText
	wrongType
)

// finding is what the record has said about the field so far.
type finding struct {
	state state
	size  int  // isText: the text is free[:size]
	step  int  // wrongType: how many names of the path lead to the value
	first byte // wrongType: the value's first byte
}

// parser checks one record at a time. Its methods take the index in src where
// something starts, and return the index after it, or failed.
type parser struct {
	kernel kernel.Kernel
	path   record.Path
	src    []byte
	free   []byte // as long as the rest of src from the record on
	found  finding

	faultAt int
	fault   string
}

const failed = -1

func (p *parser) fail(at int, want string) int {
	p.faultAt, p.fault = at, want
	return failed
}

// peek returns the byte at an index. The end of src is a line end.
func (p *parser) peek(at int) byte {
	if uint(at) < uint(len(p.src)) {
		return p.src[at]
	}
	return '\n'
}

// space skips white space within a line, and returns the byte after it too.
func (p *parser) space(at int) (int, byte) {
	for {
		if b := p.peek(at); b != ' ' && b != '\t' {
			return at, b
		}
		at++
	}
}

// record parses a line that is not blank, and leaves the field in found.
func (p *parser) record(start int) (end int, err error) {
	p.found = finding{}
	if end = p.wanted(start, 0); end != failed {
		var next byte
		if end, next = p.space(end); next != '\n' && next != '\r' {
			end = p.fail(end, "the end of the line")
		}
	}
	switch {
	case end == failed:
		return 0, p.syntaxError(start)
	case p.found.state == wrongType:
		return 0, p.typeError()
	case p.found.state == isText && !p.kernel.ValidUTF8(p.free[:p.found.size]):
		return 0, fmt.Errorf("field %q is not valid UTF-8 (name its encoding with Input.Encoding)", p.path)
	}
	return end, nil
}

// wanted parses the value that the first step names of the path lead to.
func (p *parser) wanted(at, step int) int {
	p.found = finding{} // what an earlier member of the same name held is void
	switch first, last := p.peek(at), step == len(p.path); {
	case first == '{' && !last:
		return p.object(at, step, step)
	case first == '"' && last:
		at, size := p.text(at)
		p.found = finding{state: isText, size: size}
		return at
	case first != 'n' || step == 0:
		p.found = finding{state: wrongType, step: step, first: first}
	case last:
		p.found.state = isNull
	}
	return p.value(at, step)
}

// value parses a value that is of no interest.
func (p *parser) value(at, depth int) int {
	switch p.peek(at) {
	case '"':
		at, _ = p.text(at)
		return at
	case '{':
		return p.object(at, depth, offPath)
	case '[':
		return p.array(at, depth)
	case 't':
		return p.word(at, "true")
	case 'f':
		return p.word(at, "false")
	case 'n':
		return p.word(at, "null")
	}
	return p.number(at)
}

// object parses an object in which path[step] is wanted.
func (p *parser) object(at, depth, step int) int {
	if depth >= maxDepth {
		return p.fail(at, "less nesting")
	}
	at, next := p.space(at + 1)
	if next == '}' {
		return at + 1
	}
	for {
		if next != '"' {
			return p.fail(at, "a name in quotes")
		}
		var size int
		if at, size = p.text(at); at == failed {
			return failed
		}
		if at, next = p.space(at); next != ':' {
			return p.fail(at, `":"`)
		}
		at, _ = p.space(at + 1)
		if step != offPath && string(p.free[p.found.size:][:size]) == p.path[step] {
			at = p.wanted(at, step+1)
		} else {
			at = p.value(at, depth+1)
		}
		if at == failed {
			return failed
		}
		if at, next = p.space(at); next == '}' {
			return at + 1
		} else if next != ',' {
			return p.fail(at, `"," or "}"`)
		}
		at, next = p.space(at + 1)
	}
}

func (p *parser) array(at, depth int) int {
	if depth >= maxDepth {
		return p.fail(at, "less nesting")
	}
	at, next := p.space(at + 1)
	if next == ']' {
		return at + 1
	}
	for {
		if at = p.value(at, depth+1); at == failed {
			return failed
		}
		if at, next = p.space(at); next == ']' {
			return at + 1
		} else if next != ',' {
			return p.fail(at, `"," or "]"`)
		}
		at, _ = p.space(at + 1)
	}
}

func (p *parser) word(at int, word string) int {
	if !bytes.HasPrefix(p.src[at:], []byte(word)) {
		return p.fail(at, "a value")
	}
	return at + len(word)
}

func (p *parser) number(at int) int {
	if first := p.peek(at); first == '-' {
		at++
	} else if first-'0' > 9 {
		return p.fail(at, "a value")
	}
	if p.peek(at) == '0' {
		at++
	} else {
		at = p.digits(at)
	}
	if p.peek(at) == '.' {
		at = p.digits(at + 1)
	}
	if p.peek(at)|0x20 == 'e' {
		if at++; p.peek(at) == '+' || p.peek(at) == '-' {
			at++
		}
		at = p.digits(at)
	}
	return at
}

func (p *parser) digits(start int) int {
	at := start
	for p.peek(at)-'0' <= 9 {
		at++
	}
	if at == start {
		return p.fail(at, "a digit")
	}
	return at
}

func (p *parser) syntaxError(start int) error {
	found := "the end of the line"
	if b := p.peek(p.faultAt); b != '\n' && b != '\r' {
		_, size := utf8.DecodeRune(p.src[p.faultAt:])
		found = fmt.Sprintf("%q", p.src[p.faultAt:][:size])
	} else if line := string(bytes.TrimSpace(p.src[start:min(p.faultAt, len(p.src))])); line == "[" || line == "{" {
		return errors.New("the JSON spans several lines, but Input.Field reads JSON Lines, one object a line")
	}
	return fmt.Errorf("invalid JSON %d bytes into the record: expected %s, found %s", p.faultAt-start, p.fault, found)
}

func (p *parser) typeError() error {
	kind := "a number"
	switch p.found.first {
	case '{':
		kind = "an object"
	case '[':
		kind = "an array"
	case '"':
		kind = "a string"
	case 't', 'f':
		kind = "a boolean"
	case 'n':
		kind = "null"
	}
	switch p.found.step {
	case 0:
		return errors.New("the record is " + kind + ", not a JSON object")
	case len(p.path):
		return fmt.Errorf("field %q is %s, not a string", p.path, kind)
	}
	return fmt.Errorf("field %q is %s, not an object", p.path[:p.found.step], kind)
}
