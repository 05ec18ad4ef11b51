package parquet

import (
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/record"
)

const maxSchemaDepth = 100

// leaf is a column of the schema.
type leaf struct {
	index    int
	path     record.Path
	optional int    // how many steps of the path may be null: the level of a value that is not
	notText  string // what the column is instead
}

func findLeaf(schema []element, fields []record.Path) (leaf, error) {
	leaves, err := listLeaves(schema)
	if err != nil {
		return leaf{}, err
	}
	var names []string
	for _, l := range leaves {
		names = append(names, l.path.String())
	}
	if len(fields) == 0 {
		return leaf{}, format.NoField(nil, names)
	} else if len(fields) > 1 {
		return leaf{}, format.Mismatch("only one Input.Field of a Parquet file can be read")
	}
	i := slices.Index(names, fields[0].String())
	if i < 0 { // a dot in a name need not be escaped where that is clear
		i = slices.IndexFunc(leaves, func(l leaf) bool { return l.path.Flat() == fields[0].Flat() })
	}
	if i < 0 {
		return leaf{}, format.NoField(fields[0], names)
	}
	found := leaves[i]
	if found.path = nil; found.notText != "" { // the path would keep the footer alive
		return leaf{}, format.Mismatch(fmt.Sprintf("the Parquet column %q is %s, not text", fields[0], found.notText))
	}
	return found, nil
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
	if e.Repetition == spec.Optional {
		l.optional++
	}
	switch meaning, stated := e.Meaning.Get(); {
	case e.Repetition == spec.Repeated:
		l.notText = "part of a list"
	case e.Children > 0 || !e.Type.Valid || l.notText != "":
	case e.Type.V != spec.ByteArray:
		l.notText = e.Type.V.String()
	case stated && meaning == deprecated.Decimal:
		l.notText = "DECIMAL"
	case stated && meaning == deprecated.Bson:
		l.notText = "BSON"
	}
	return l
}
