package json

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/wordcount/mr/internal/record"
)

const (
	maxFields     = 50 // that listFields lists
	maxFieldDepth = 4
)

// listFields lists the fields of the first record in lines, as far as it is valid,
// for an error message. An object stands for its members.
func listFields(lines []byte) []string {
	at := skipBlank(lines, 0)
	line := bytes.NewBuffer(lines[at:lineEnd(lines, at)])
	d := jsontext.NewDecoder(line, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var fields []string
	var list func(path []string) bool
	list = func(path []string) bool {
		if d.PeekKind() != '{' || len(path) == maxFieldDepth {
			if name := record.Path(path).String(); len(path) > 0 && !slices.Contains(fields, name) {
				fields = append(fields, name)
			}
			return d.SkipValue() == nil && len(fields) < maxFields
		}
		_, err := d.ReadToken()
		for err == nil {
			var name jsontext.Token
			if name, err = d.ReadToken(); name.Kind() == '}' {
				return true
			}
			if err == nil && !list(append(path, name.String())) {
				break
			}
		}
		return false
	}
	list(nil)
	return fields
}
