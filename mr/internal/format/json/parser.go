package json

import (
	"fmt"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/kernel"
)

const (
	// maxDepth bounds the nesting of a record, and so the stack.
	maxDepth = 10000
	// scratchSize is how much of an unwanted string is decoded at a time.
	scratchSize = 4 << 10
	failed      = -1
)

// A parser checks the JSON of one frame. Its methods take the index in src where
// something starts, and return the index after it, or failed.
type parser struct {
	kernel     kernel.Kernel
	fields     *fieldTree // nil if it only checks syntax
	src        []byte
	spansLines bool // line ends are white space
	out        *format.Builder
	scratch    []byte
	latest     []int // for each node, where its latest value starts

	faultAt  int    // where the syntax failed,
	expected string // and what should have come there
	wrong    error  // why the record is bad though its syntax is sound
	err      error  // from out; it ends the frame
}

func newParser(k kernel.Kernel, fields *fieldTree, src []byte) *parser {
	p, size := &parser{kernel: k, fields: fields, src: src}, scratchSize
	if fields != nil {
		p.latest = make([]int, len(fields.nodes))
		size += fields.longestName * unicodeEscapeLen // a wanted name fits, however it is written
	}
	p.scratch = make([]byte, size)
	return p
}

func (p *parser) fail(at int, expected string) int {
	p.faultAt, p.expected = at, expected
	return failed
}

func (p *parser) ok(err error) bool {
	p.err = err
	return err == nil
}

// ranOut reports whether the fault may only be that src ends too soon.
func (p *parser) ranOut() bool { return p.faultAt+len("Infinity") > len(p.src) }

// peek returns the byte at an index. The end of src is a line end.
func (p *parser) peek(at int) byte {
	if uint(at) < uint(len(p.src)) {
		return p.src[at]
	}
	return '\n'
}

func (p *parser) has(at int, word string) bool {
	return len(p.src)-at >= len(word) && string(p.src[at:at+len(word)]) == word
}

// space skips white space, and returns the byte after it too.
func (p *parser) space(at int) (int, byte) {
	for ; uint(at) < uint(len(p.src)); at++ {
		if b := p.src[at]; b > ' ' || b != ' ' && b != '\t' && (!p.spansLines || b != '\n' && b != '\r') {
			return at, b
		}
	}
	return at, '\n'
}

// value parses a value of which nothing is kept.
func (p *parser) value(at, depth int) int {
	switch p.peek(at) {
	case '"':
		at, _ = p.skipText(at)
		return at
	case '{':
		return p.object(at, depth, nil)
	case '[':
		return p.array(at, depth, nil)
	case 't':
		return p.word(at, "true")
	case 'f':
		return p.word(at, "false")
	case 'n':
		return p.word(at, "null")
	case 'N':
		return p.word(at, "NaN") // Python writes it, and the infinities
	}
	return p.number(at)
}

var shallower = fmt.Sprintf("less nesting than the limit of %d levels", maxDepth)

// object parses an object, of which the children of n are wanted. n may be nil.
func (p *parser) object(start, depth int, n *node) int {
	if depth >= maxDepth {
		return p.fail(start, shallower)
	}
	at, next := p.space(start + 1)
	if next == '}' {
		return at + 1
	}
	values, wrong, repeats := 0, p.wrong, false
	if n != nil {
		values = len(p.out.Batch.Ends)
	}
	for {
		var name []byte
		if at, name = p.name(at); at == failed {
			return failed
		}
		var child *node
		if n != nil && name != nil {
			child = n.child(name)
		}
		if child == nil {
			at = p.value(at, depth+1)
		} else {
			repeats = repeats || p.latest[child.index] > start
			p.latest[child.index] = at
			at = p.wanted(at, depth+1, child)
		}
		if at == failed {
			return failed
		}
		if at, next = p.space(at); next == '}' {
			break
		} else if next != ',' {
			return p.fail(at, `"," or "}"`)
		}
		at, _ = p.space(at + 1)
	}
	if repeats {
		p.out.Truncate(values)
		if p.wrong = wrong; !p.keepLastMembers(start, depth, n) {
			return failed
		}
	}
	return at + 1
}

// name parses what comes before a member's value, and returns the name as skipText does.
func (p *parser) name(at int) (end int, name []byte) {
	if p.peek(at) != '"' {
		return p.fail(at, "a name in quotes"), nil
	}
	if at, name = p.skipText(at); at == failed {
		return failed, nil
	}
	at, next := p.space(at)
	if next != ':' {
		return p.fail(at, `":"`), nil
	}
	at, _ = p.space(at + 1)
	return at, name
}

// array parses an array, whose elements are each a value of n. n may be nil.
func (p *parser) array(at, depth int, n *node) int {
	if depth >= maxDepth {
		return p.fail(at, shallower)
	}
	at, next := p.space(at + 1)
	if next == ']' {
		return at + 1
	}
	for {
		if n == nil {
			at = p.value(at, depth+1)
		} else {
			at = p.wanted(at, depth+1, n)
		}
		if at == failed {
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
	if !p.has(at, word) {
		return p.fail(at, "a value")
	}
	return at + len(word)
}

func (p *parser) number(at int) int {
	if first := p.peek(at); first == '-' {
		at++
	} else if first-'0' > 9 && first != 'I' {
		return p.fail(at, "a value")
	}
	switch p.peek(at) {
	case 'I':
		return p.word(at, "Infinity")
	case '0':
		at++
	default:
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

// syntaxError describes the fault in the record at start.
func (p *parser) syntaxError(start int) error {
	found := "the end of the line"
	if p.faultAt >= len(p.src) && p.spansLines {
		found = "the end of the input"
	} else if b := p.peek(p.faultAt); b != '\n' && b != '\r' {
		_, size := utf8.DecodeRune(p.src[p.faultAt:])
		found = fmt.Sprintf("%q", p.src[p.faultAt:][:size])
	}
	return fmt.Errorf("invalid JSON %d bytes into the record: expected %s, found %s", p.faultAt-start, p.expected, found)
}
