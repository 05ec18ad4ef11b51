package unit

import (
	"maps"
	"slices"
	"sync"

	"example.com/wordcount/mr/internal/format"
)

// A misspelt field must be an error, and not an empty count. Each source must
// have one of the counted fields. Any other field need only be in some source.

// A fieldCheck follows, for each field, whether some source had it.
type fieldCheck struct {
	mu      sync.Mutex
	missing map[string]error // nil once it has been found
}

// lacksText reports whether the source has records, and none with a counted field.
func (o *opened) lacksText() bool {
	for column := range o.selection.counted {
		if !o.search.Missing(column) {
			return false
		}
	}
	return o.selection.counted > 0
}

// note takes the outcome of a source that has been read to its end.
func (c *fieldCheck) note(from *opened) {
	fields := from.selection.fields
	if len(fields) == 1 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.missing == nil {
		c.missing = map[string]error{}
	}
	for column, field := range fields {
		name := field.String()
		if _, known := c.missing[name]; from.search.Has(column) {
			c.missing[name] = nil
		} else if !known && from.search.Missing(column) {
			c.missing[name] = refuse(from.Source, format.NoField(field, from.search.Others()))
		}
	}
}

// CheckFields reports, once all is read, a field that no record had.
func (r *Reader) CheckFields() error {
	if r.Set.Options.Shards > 1 || r.Set.Notes.Unread.IsSet() {
		return nil // the rest of the input may have it
	}
	for _, name := range slices.Sorted(maps.Keys(r.fields.missing)) {
		if err := r.fields.missing[name]; err != nil {
			return err
		}
	}
	return nil
}
