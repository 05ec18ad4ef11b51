package format

import (
	"fmt"
	"strings"

	"example.com/wordcount/mr/internal/record"
)

// NoField is the error for a source that lacks a field, and has these.
func NoField(field record.Path, has []string) error {
	const most = 50
	names := make([]string, 0, most+1)
	for _, name := range has[:min(len(has), most)] {
		names = append(names, fmt.Sprintf("%.100q", name))
	}
	if len(has) > most {
		names = append(names, fmt.Sprintf("and %d more", len(has)-most))
	} else if len(has) == 0 {
		names = append(names, "no fields")
	}
	if field == nil {
		return Mismatch("it holds records, so it needs Input.Field; it has " + strings.Join(names, ", "))
	}
	return Mismatch(fmt.Sprintf("no record has the Input.Field %q; it has %s", field, strings.Join(names, ", ")))
}

// NotUTF8 is why a record is bad whose field is in some other encoding.
func NotUTF8(field record.Path) error {
	return fmt.Errorf("field %q is not valid UTF-8 (name its encoding with Input.Encoding)", field)
}
