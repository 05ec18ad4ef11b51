// Package glob selects slash-separated relative paths by patterns.
//
// A pattern without a slash is matched against the last element of a path, and
// one with a slash against the whole path. A leading "!" makes it exclude, and
// excluding a directory excludes all below it. A path is selected if nothing
// excludes it and, when there are including patterns, one of them matches; so
// the order of patterns does not matter.
package glob

import (
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Set is a list of compiled patterns. The zero value selects everything.
type Set struct{ include, exclude []pattern }

type pattern struct {
	text      string
	wholePath bool
	dirOnly   bool
}

// Compile checks patterns and returns their set.
func Compile(patterns []string) (Set, error) {
	var s Set
	for _, given := range patterns {
		text, excludes := strings.CutPrefix(given, "!")
		text, dirOnly := strings.CutSuffix(text, "/")
		p := pattern{text: relative(text), wholePath: strings.Contains(text, "/"), dirOnly: dirOnly}
		if p.text == "" || !doublestar.ValidatePattern(p.text) {
			return Set{}, fmt.Errorf("%q is not a valid pattern", given)
		}
		if excludes {
			s.exclude = append(s.exclude, p)
		} else {
			s.include = append(s.include, p)
		}
	}
	return s, nil
}

// Empty reports whether the set has no patterns.
func (s Set) Empty() bool { return len(s.include)+len(s.exclude) == 0 }

// Selects reports whether the file at name is selected.
func (s Set) Selects(name string) bool {
	if s.Empty() {
		return true
	}
	name = relative(name)
	included := len(s.include) == 0
	for _, p := range s.exclude {
		if !p.dirOnly && p.matches(name) {
			return false
		}
	}
	for _, p := range s.include {
		included = included || !p.dirOnly && p.matches(name)
	}
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if s.Prunes(dir) {
			return false
		}
		for _, p := range s.include {
			included = included || p.dirOnly && p.matches(dir)
		}
	}
	return included
}

// Prunes reports whether the directory at name is excluded, with all below it.
func (s Set) Prunes(name string) bool {
	for _, p := range s.exclude {
		if p.matches(name) {
			return true
		}
	}
	return false
}

func (p pattern) matches(name string) bool {
	if !p.wholePath {
		name = path.Base(name)
	}
	return doublestar.MatchUnvalidated(p.text, name)
}

// relative drops the "./" or "/" that archives and users often put first.
func relative(name string) string {
	return strings.TrimLeft(strings.TrimPrefix(name, "./"), "/")
}
