package column

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/jsonfield"
)

const (
	maxSchemaDepth = 100
	maxListed      = 50 // columns in an error
)

// FieldError says that a sound file has no text column of the name asked for.
type FieldError string

func (e FieldError) Error() string { return string(e) }

// leaf is a column of the schema.
type leaf struct {
	index    int
	path     []string
	optional int    // how many steps of the path may be null: the level of a value that is not
	notText  string // what the column is instead
}

func findLeaf(schema []element, field string) (leaf, error) {
	leaves, err := listLeaves(schema)
	if err != nil {
		return leaf{}, err
	}
	i := slices.IndexFunc(leaves, func(l leaf) bool { return jsonfield.Name(l.path) == field })
	if i < 0 { // a dot in a name need not be escaped where that is clear
		i = slices.IndexFunc(leaves, func(l leaf) bool { return strings.Join(l.path, ".") == field })
	}
	problem := fmt.Sprintf("the Parquet file has no column %q for --field", field)
	switch inside := slices.IndexFunc(leaves, func(l leaf) bool { return strings.HasPrefix(jsonfield.Name(l.path), field+".") }); {
	case field == "":
		problem = "a Parquet file needs --field"
	case i >= 0 && leaves[i].notText == "":
		found := leaves[i]
		found.path = nil // it would keep the footer alive
		return found, nil
	case i >= 0:
		problem = fmt.Sprintf("the Parquet column %q is %s, not text", field, leaves[i].notText)
	case inside >= 0:
		problem = fmt.Sprintf("the Parquet column %q is a list or a group, not text", field)
	}
	return leaf{}, FieldError(problem + "; " + textColumns(leaves))
}

func textColumns(leaves []leaf) string {
	var names []string
	for _, l := range leaves {
		if l.notText == "" {
			names = append(names, fmt.Sprintf("%q", jsonfield.Name(l.path)))
		}
	}
	if len(names) == 0 {
		return "it has no text columns"
	}
	if len(names) > maxListed {
		names = append(names[:maxListed], fmt.Sprintf("and %d more", len(names)-maxListed))
	}
	return "its text columns are " + strings.Join(names, ", ")
}

// listLeaves walks the schema, which is a tree in preorder.
func listLeaves(schema []element) ([]leaf, error) {
	var leaves []leaf
	var walk func(parent leaf, children int32) bool
	walk = func(parent leaf, children int32) bool {
		for range children {
			if len(schema) == 0 || len(parent.path) == maxSchemaDepth {
				return false
			}
			e := schema[0]
			schema = schema[1:]
			node := parent.child(e)
			if e.Children > 0 || !e.Type.Valid {
				if !walk(node, e.Children) {
					return false
				}
				continue
			}
			node.index = len(leaves)
			leaves = append(leaves, node)
		}
		return true
	}
	if len(schema) > 0 {
		root := schema[0]
		if schema = schema[1:]; walk(leaf{}, root.Children) {
			return leaves, nil
		}
	}
	return nil, damaged("its schema is no tree")
}

func (l leaf) child(e element) leaf {
	l.path = append(slices.Clip(l.path), e.Name)
	if e.Repetition == format.Optional {
		l.optional++
	}
	switch meaning, stated := e.Meaning.Get(); {
	case e.Repetition == format.Repeated:
		l.notText = "part of a list"
	case e.Children > 0 || !e.Type.Valid || l.notText != "":
	case e.Type.V != format.ByteArray:
		l.notText = e.Type.V.String()
	case stated && meaning == deprecated.Decimal:
		l.notText = "DECIMAL"
	case stated && meaning == deprecated.Bson:
		l.notText = "BSON"
	}
	return l
}
