package measure

import (
	"fmt"
	"slices"
	"strings"
)

// Names lists items in the form that Choose takes.
func Names[T any](items []T, name func(T) string) string {
	var names []string
	for _, item := range items {
		names = append(names, name(item))
	}
	return strings.Join(names, ",")
}

// Choose returns the items named in a comma-separated list.
func Choose[T any](items []T, name func(T) string, list string) ([]T, error) {
	var chosen []T
	for want := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		i := slices.IndexFunc(items, func(item T) bool { return name(item) == want })
		if i < 0 {
			return nil, fmt.Errorf("%q is not one of %s", want, Names(items, name))
		}
		chosen = append(chosen, items[i])
	}
	return chosen, nil
}
