package parquet

import (
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"example.com/wordcount/mr/internal/record"
)

// chain makes a schema in which each element is the only child of the one before. After
// a name, "?" makes it optional, "*" repeated, and "[" or "{" marks a list or a map.
func chain(names string) []element {
	schema := []element{{Children: 1}}
	for name := range strings.FieldsSeq(names) {
		e := element{Name: strings.TrimRight(name, "?*[{"), Children: 1}
		for _, mark := range name[len(e.Name):] {
			switch mark {
			case '?':
				e.Repetition = spec.Optional
			case '*':
				e.Repetition = spec.Repeated
			case '[':
				e.Meaning = thrift.New(deprecated.List)
			case '{':
				e.Meaning = thrift.New(deprecated.MapKeyValue)
			}
		}
		schema = append(schema, e)
	}
	last := &schema[len(schema)-1]
	last.Children, last.Type = 0, thrift.New(spec.ByteArray)
	return schema
}

func TestWrappersAreLeftOutOfPaths(t *testing.T) {
	for _, c := range []struct {
		schema, field          string
		definition, repetition uint8
	}{
		{"a?[ list* element?", "a", 3, 1},
		{"a?[ bag* array_element? b", "a.b", 3, 1},
		{"a[ list* element[ list* element?", "a", 3, 2},
		{"a?[ array*", "a", 2, 1},
		{"a?[ array* b", "a.b", 2, 1},
		{"a?[ a_tuple* b", "a.b", 2, 1},
		{"a?[ array*[ array*", "a", 3, 2},
		{"a?[ list* b*", "a.b", 3, 2},
		{"a* b*", "a.b", 2, 2},
		{"a? list* element", "a.list.element", 2, 1},
		{"a?{ map* key", "a.key", 2, 1},
	} {
		leaves, err := findLeaves(chain(c.schema), []record.Path{record.ParsePath(c.field)})
		if err != nil || leaves[0].definition != c.definition || leaves[0].repetition != c.repetition {
			t.Errorf("%s: got %+v and %v", c.schema, leaves, err)
		}
	}
}

func TestDeepSchemaIsRefused(t *testing.T) {
	if _, err := findLeaves(chain(strings.Repeat("a? ", 300)), nil); err == nil || !strings.Contains(err.Error(), "levels deep") {
		t.Errorf("got %v", err)
	}
}
