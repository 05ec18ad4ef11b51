package arrow

import (
	"cmp"
	"errors"
	"slices"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
)

// The slots of a Schema, of a Field and of a DictionaryEncoding.
const (
	schemaEndianness, schemaFields = 0, 1

	fieldName, fieldKind, fieldType, fieldDictionary, fieldChildren, fieldMetadata = 0, 2, 3, 4, 5, 6

	encodingID, encodingIndex = 0, 1
)

// A field is a node of the schema.
type field struct {
	layout  layout
	width   int // the bytes of a value, offset or index; the items of a fixed list
	buffers int // besides those that views point into
	text    table.Type
	at      place
	parent  *field

	// A field of indexes names a dictionary, whose batches hold all of this.
	dictionaryID int64
	inDictionary place
}

// A place counts what comes before a field in a batch, which lists fields in preorder.
type place struct{ nodes, buffers, views, unions int }

// after returns the place of the next field.
func (p place) after(f *field) place {
	p.nodes++
	p.buffers += f.buffers
	switch f.layout {
	case viewLayout:
		p.views++
	case unionLayout:
		p.unions++
	}
	return p
}

// A schema says where the wanted columns are.
type schema struct {
	all place
	// For each column, the fields that lead to it in a record batch. If they end
	// with indexes, inDictionary goes on from there. A column of nulls has none.
	inBatch, inDictionary [][]*field
}

func readSchema(o object, in format.Input) (*schema, error) {
	lease, err := in.Budget.Reserve(0, "an Arrow schema")
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	// Fields of a FlatBuffer may share children, so that a few bytes could describe a tree of any size.
	const largestTree = 64 // times the FlatBuffer
	w := schemaWalk{lease: lease, limit: largestTree * int64(len(o.Bytes))}
	s := new(schema)
	err = guard(func() error {
		if o.int16(schemaEndianness, 0) != 0 {
			return errors.New("big-endian Arrow data is not supported")
		}
		return w.children(o, schemaFields, node{next: &s.all})
	})
	if err != nil {
		return nil, err
	}
	found, err := table.Find(w.columns, in.Fields)
	for _, i := range found {
		var path, rest []*field
		for f := w.leaves[i]; f != nil && w.leaves[i].layout != nullLayout; f = f.parent {
			if f.layout == indexLayout {
				path, rest = nil, path
			}
			path = slices.Insert(path, 0, f)
		}
		s.inBatch, s.inDictionary = append(s.inBatch, path), append(s.inDictionary, rest)
	}
	return s, err
}

// schemaWalk lists the leaves of a schema.
type schemaWalk struct {
	lease   *memory.Lease
	limit   int64 // of the lease
	columns []table.Column
	leaves  []*field
}

// node is what a field hands down to its children.
type node struct {
	parent      *field
	next        *place
	path        record.Path
	depth       int
	isEncoded   bool // it lies in a dictionary
	isList      bool // its child has no name in paths
	uncountable string
}

func (w *schemaWalk) children(o object, slot int, parent node) error {
	for child := range o.children(slot) {
		if err := w.field(child, parent); err != nil {
			return err
		}
	}
	return nil
}

func (w *schemaWalk) field(o object, n node) error {
	const perField, perName = 1024, 16 // with what growing lists leave behind
	name := o.string(fieldName)
	if n.depth++; n.depth > table.MaxDepth {
		return table.ErrTooDeep
	}
	if size := w.lease.Size() + int64(perField+len(name)+perName*len(n.path)); size > w.limit {
		return damaged("its schema is no tree")
	} else if err := w.lease.Resize(size); err != nil {
		return err
	}
	if !n.isList {
		n.path = append(slices.Clip(n.path), name)
	}
	if o.has(fieldDictionary) {
		encoding := o.child(fieldDictionary)
		f := &field{width: 4, buffers: 2, text: table.Type{Kind: table.Int}}
		if encoding.has(encodingIndex) {
			f.setInteger(encoding.child(encodingIndex))
		}
		if n.isEncoded {
			n.uncountable = "a dictionary inside a dictionary"
		}
		f.layout, f.dictionaryID = indexLayout, encoding.int64(encodingID)
		n.enter(f)
		n.next, n.isEncoded = &f.inDictionary, true
	}
	f, uncountable := newField(o)
	if f == nil {
		return errors.New("the Arrow schema has a type that is not known, so its columns cannot be told apart")
	}
	n.enter(f)
	n.uncountable, n.isList = cmp.Or(n.uncountable, uncountable), f.layout == listLayout || f.layout == fixedListLayout
	isLeaf := !n.isList && f.layout != structLayout
	if isLeaf {
		w.columns = append(w.columns, table.Column{Path: n.path, Type: f.text, Uncountable: n.uncountable})
		w.leaves = append(w.leaves, f)
	}
	leaves := len(w.leaves)
	err := w.children(o, fieldChildren, n)
	if isLeaf { // the members of a union, say, are only stepped over
		w.columns, w.leaves = w.columns[:leaves], w.leaves[:leaves]
	}
	return err
}

// enter gives f the next place, and makes it the parent of what follows.
func (n *node) enter(f *field) {
	f.parent, f.at = n.parent, *n.next
	n.parent, *n.next = f, n.next.after(f)
}
