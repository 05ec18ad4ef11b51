package record

import "strings"

// A Path names a field: the names that lead to it from the top of a record.
// Lists on the way have no name, and are entered.
type Path []string

// ParsePath reads names that dots separate. A "[]" after a name is left out. A
// dot, bracket or backslash after a backslash is part of the name.
func ParsePath(field string) Path {
	var path Path
	var name []byte
	for i := 0; i < len(field); i++ {
		switch rest := field[i:]; {
		case rest[0] == '.':
			path, name = append(path, string(name)), nil
		case strings.HasPrefix(rest, "[]") && endsName(rest):
			i++
		case len(rest) > 1 && rest[0] == '\\' && strings.IndexByte(`.[\`, rest[1]) >= 0:
			i++
			fallthrough
		default:
			name = append(name, field[i])
		}
	}
	return append(path, string(name))
}

// endsName reports whether only pairs of brackets come before the next dot.
func endsName(rest string) bool {
	brackets, _, _ := strings.Cut(rest, ".")
	return strings.ReplaceAll(brackets, "[]", "") == ""
}

var nameEscaper = strings.NewReplacer(`\`, `\\`, ".", `\.`, "[]", `\[]`)

// String spells the path as ParsePath reads it.
func (p Path) String() string {
	names := make([]string, len(p))
	for i, name := range p {
		names[i] = nameEscaper.Replace(name)
	}
	return strings.Join(names, ".")
}

// Flat is the path as one name, for formats in which a dot need not lead anywhere.
func (p Path) Flat() string { return strings.Join(p, ".") }
