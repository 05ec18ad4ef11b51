package json

import (
	"errors"
	"fmt"
	"slices"

	"example.com/wordcount/mr/internal/record"
)

// A fieldTree holds the wanted paths, with their common beginnings merged.
type fieldTree struct {
	nodes       []*node // the first is the record itself
	longestName int
}

// A node is a wanted field, a step on the way to some, or both.
type node struct {
	index    int // in the tree's nodes
	path     record.Path
	name     string
	column   int // or noColumn
	children []*node
}

const noColumn = -1

func newFieldTree(fields []record.Path) *fieldTree {
	t := &fieldTree{nodes: []*node{{column: noColumn}}}
	for column, path := range fields {
		n := t.nodes[0]
		for i, name := range path {
			child := n.child([]byte(name))
			if child == nil {
				child = &node{index: len(t.nodes), path: path[:i+1], name: name, column: noColumn}
				n.children, t.nodes = append(n.children, child), append(t.nodes, child)
			}
			n, t.longestName = child, max(t.longestName, len(name))
		}
		n.column = column
	}
	return t
}

func (n *node) child(name []byte) *node {
	for _, child := range n.children {
		if child.name == string(name) {
			return child
		}
	}
	return nil
}

// record adds the record at start, or rejects it. end is failed if it is not
// JSON. offset is that of src in its source.
func (p *parser) record(start int, offset int64) (end int, err error) {
	if err := p.out.Begin(offset + int64(start)); err != nil {
		return 0, err
	}
	p.wrong = nil
	if first := p.peek(start); first == '{' {
		end = p.object(start, 0, p.fields.nodes[0])
	} else {
		end, p.wrong = p.value(start, 0), errors.New("the record is "+kindOf(first)+", not a JSON object")
	}
	if end != failed && !p.spansLines {
		// Joining files that lack their last line end leaves two objects on a line.
		if at, next := p.space(end); next != '\n' && next != '\r' && next != '{' {
			end = p.fail(at, "the end of the line")
		}
	}
	switch {
	case p.err != nil:
		return 0, p.err
	case end == failed:
		return failed, p.out.Reject(p.syntaxError(start))
	case p.wrong != nil:
		return end, p.out.Reject(p.wrong)
	case !p.out.Search.Done():
		p.reportFields(start)
	}
	return end, nil
}

// wanted parses a value that n names, and keeps what it holds of the fields.
func (p *parser) wanted(at, depth int, n *node) int {
	switch first := p.peek(at); {
	case first == '"' && n.column != noColumn:
		return p.keepText(at, n)
	case first == '{' && n.children != nil:
		return p.object(at, depth, n)
	case first == '[':
		return p.array(at, depth, n)
	case first == 'n':
	case first != '{' && n.column != noColumn:
		end := p.value(at, depth)
		if end != failed && !p.ok(p.out.Add(n.column, p.src[at:end])) {
			return failed
		}
		return end
	case p.wrong != nil:
	case first == '{':
		p.wrong = fmt.Errorf("field %q is an object, not text; name one of its members", n.path)
	default:
		p.wrong = fmt.Errorf("field %q is %s, not an object", n.path, kindOf(first))
	}
	return p.value(at, depth)
}

// keepLastMembers parses again the wanted members of the object at start, in which
// a name is repeated: only the last member of each name counts.
func (p *parser) keepLastMembers(start, depth int, n *node) bool {
	for _, child := range n.children {
		if at := p.latest[child.index]; at > start && p.wanted(at, depth+1, child) == failed {
			return false
		}
	}
	return true
}

func kindOf(first byte) string {
	switch first {
	case '[':
		return "an array"
	case '"':
		return "a string"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return "null"
	}
	return "a number"
}

// reportFields tells the search which fields the sound record at start has.
func (p *parser) reportFields(start int) {
	for _, n := range p.fields.nodes {
		if n.column != noColumn && p.latest[n.index] > start {
			p.out.Search.Found(n.column)
		}
	}
	if !p.out.Search.Done() {
		p.out.Search.Lacking(func() []string { return p.listFields(start) })
	}
}

// listFields lists the fields of the value at start, as far as it is valid, for a message.
func (p *parser) listFields(start int) (fields []string) {
	const most, deepest = 200, 8
	var list func(at, depth int, path record.Path) int
	list = func(at, depth int, path record.Path) int {
		first := p.peek(at)
		if first != '{' && first != '[' || depth == deepest {
			if name := path.String(); len(path) > 0 && len(fields) < most && !slices.Contains(fields, name) {
				fields = append(fields, name)
			}
			return p.value(at, depth)
		}
		for next := byte(','); next == ','; at, next = p.space(at) {
			inner := path
			if at, next = p.space(at + 1); next == '}' || next == ']' {
				break
			} else if first == '{' {
				var name []byte
				if at, name = p.name(at); at == failed {
					return failed
				}
				inner = append(path[:len(path):len(path)], string(name))
			}
			if at = list(at, depth+1, inner); at == failed {
				return failed
			}
		}
		return at + 1
	}
	list(start, 0, nil)
	return fields
}
