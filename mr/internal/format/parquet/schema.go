package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/record"
)

const errSchema damaged = "its schema is no tree"

// leaf says how a column is stored.
type leaf struct {
	index    int // among all columns
	physical spec.Type
	width    int // the bytes of each value, or 0 if they vary
	text     table.Type
	// The highest levels. Definition counts the steps of the path that may be
	// null or empty, and is that high for a value. Repetition counts the lists.
	definition, repetition uint8
}

// findLeaves returns the column of each field.
func findLeaves(schema []element, fields []record.Path) ([]leaf, error) {
	if len(schema) == 0 {
		return nil, errSchema
	}
	w := schemaWalk{rest: schema[1:]}
	if err := w.children(&schema[0], node{}); err != nil {
		return nil, err
	}
	indexes, err := table.Find(w.columns, fields)
	found := make([]leaf, len(indexes))
	for i, index := range indexes {
		found[i] = w.leaves[index]
	}
	return found, err
}

// schemaWalk lists the leaves of a schema, which is a tree in preorder.
type schemaWalk struct {
	rest    []element
	columns []table.Column
	leaves  []leaf
}

// node is what a group hands down to its children.
type node struct {
	leaf
	path      record.Path
	depth     int
	isWrapper bool // its only child is the item of a list
}

func (w *schemaWalk) children(group *element, parent node) error {
	if parent.depth == table.MaxDepth {
		return table.ErrTooDeep
	}
	for range group.Children {
		if len(w.rest) == 0 {
			return errSchema
		}
		e := &w.rest[0]
		w.rest = w.rest[1:]
		n := parent.child(group, e)
		if e.Children > 0 || !e.Type.Valid {
			if err := w.children(e, n); err != nil {
				return err
			}
			continue
		}
		if e.Type.V == spec.FixedLenByteArray && e.Length <= 0 {
			return damaged("a column of fixed length has none")
		}
		column := e.column()
		column.Path = n.path
		n.index, n.physical, n.width, n.text = len(w.leaves), e.Type.V, e.width(), column.Type
		w.columns, w.leaves = append(w.columns, column), append(w.leaves, n.leaf)
	}
	return nil
}

// child steps from group to e. A list is a group around a repeated group around
// the item. Older writers repeat the item itself, which the format's rules for
// backward compatibility tell by its shape and name.
func (n node) child(group, e *element) node {
	isRepeated := e.Repetition == spec.Repeated
	isEntry := isRepeated && group.Children == 1 && n.depth > 0
	inList := isEntry && (group.is(deprecated.List) || group.Logical.List.Valid)
	inMap := isEntry && (group.is(deprecated.Map) || group.is(deprecated.MapKeyValue) || group.Logical.Map.Valid)
	if !inList && !inMap && (!n.isWrapper || isRepeated) {
		n.path = append(slices.Clip(n.path), e.Name)
	}
	n.isWrapper = inList && e.Children == 1 && e.Name != "array" && e.Name != group.Name+"_tuple"
	n.depth++
	if e.Repetition != spec.Required {
		n.definition++
	}
	if isRepeated {
		n.repetition++
	}
	return n
}
