package unit

import (
	"fmt"
	"slices"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/source"
)

// maxGroup is the longest value that can be a group. It goes before every key.
const maxGroup = 32 << 10

// A selection says which fields a format is asked for, and what each is for.
type selection struct {
	fields  []record.Path // those that are counted come first
	counted int
	where   []condition
	by      int // a column, or -1
}

type condition struct {
	input.Condition
	column int
}

func selectsRecords(o input.Options) bool {
	return len(o.Where) > 0 || o.By != "" && o.By != input.ByFile && !o.Counts // which come with their groups
}

// newSelection counts the format's own field, if there is one, where the job names none.
func newSelection(o input.Options, ownField string) *selection {
	s := &selection{by: -1}
	for _, field := range o.AllFields() {
		s.column(field)
	}
	if len(s.fields) == 0 && ownField != "" {
		s.column(ownField)
	}
	if s.counted = len(s.fields); s.counted == 0 {
		return s
	}
	for _, c := range o.Where {
		s.where = append(s.where, condition{c, s.column(c.Field)})
	}
	if o.By != "" && o.By != input.ByFile {
		s.by = s.column(o.By)
	}
	return s
}

func (s *selection) column(field string) int {
	path := record.ParsePath(field)
	i := slices.IndexFunc(s.fields, func(known record.Path) bool { return slices.Equal(known, path) })
	if i < 0 {
		i, s.fields = len(s.fields), append(s.fields, path)
	}
	return i
}

// Columns returns the column of each field that a job counts.
func Columns(o input.Options) map[string]int {
	s, columns := newSelection(o, ""), map[string]int{}
	for _, field := range o.AllFields() {
		columns[field] = s.column(field)
	}
	return columns
}

// values are those of one record.
type values struct {
	*record.Batch
	from, to int
}

// each yields the values of a column, or one empty value if it has none.
func (v values) each(column int, yield func(value []byte) (more bool)) {
	none := true
	for i := v.from; i < v.to; i++ {
		if int(v.Columns[i]) == column {
			if none = false; !yield(v.Value(i)) {
				return
			}
		}
	}
	if none {
		yield(nil)
	}
}

func (s *selection) keeps(v values) bool {
	for _, c := range s.where {
		found := false
		v.each(c.column, func(value []byte) bool {
			found = string(value) == c.Value
			return !found
		})
		if found == c.Not {
			return false
		}
	}
	return true
}

// selectRecords copies the counted values of the records that are kept to
// w.selected. A record whose group is a list counts once for each distinct value.
func (w *worker) selectRecords(b *record.Batch) (err error) {
	s, v := w.from.selection, values{Batch: b}
	var kept int64
	defer func() { w.reader.Set.Meter.Records.Add(kept) }()
	for row, offset := range b.Offsets {
		for v.from = v.to; v.to < len(b.Rows) && int(b.Rows[v.to]) == row; {
			v.to++
		}
		if !s.keeps(v) {
			continue
		}
		kept++
		var first []byte
		var others map[string]bool
		groups := 0
		v.each(s.by, func(group []byte) bool {
			if groups++; groups == 1 {
				first = group
			} else if others == nil {
				others = map[string]bool{string(first): true}
			}
			if groups > 1 {
				if others[string(group)] {
					return true
				}
				others[string(group)] = true
			}
			err = w.addSelected(v, offset, group)
			return err == nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) addSelected(v values, offset int64, group []byte) error {
	s, out := w.from.selection, w.selected
	if len(group) > maxGroup {
		return source.Fatal(w.from.Name, offset, fmt.Errorf("the value of Input.By has %d bytes, and a group may have %d", len(group), maxGroup))
	}
	if err := out.Begin(offset); err != nil {
		return err
	}
	if s.by >= 0 {
		start := len(w.groups)
		w.groups = record.AppendGroup(w.groups, group)
		out.Batch.Groups = append(out.Batch.Groups, w.groups[start:])
	}
	for i := v.from; i < v.to; i++ {
		if column := int(v.Columns[i]); column < s.counted {
			if err := out.Add(column, v.Value(i)); err != nil {
				return source.Fatal(w.from.Name, offset, err)
			}
		}
	}
	if len(w.groups) > readSplit {
		return out.Flush()
	}
	return nil
}
