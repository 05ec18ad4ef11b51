package glob

import (
	"slices"
	"strings"
	"testing"
)

func TestSelects(t *testing.T) {
	names := []string{"a.txt", "b.md", "./src/c.txt", "src/old/d.txt", "old", "doc/src/e.md"}
	for patterns, want := range map[string]string{
		"":              "a.txt b.md ./src/c.txt src/old/d.txt old doc/src/e.md",
		"*.txt":         "a.txt ./src/c.txt src/old/d.txt",
		"/*.txt b.*":    "a.txt b.md",
		"./src/*":       "./src/c.txt",
		"src/**":        "./src/c.txt src/old/d.txt",
		"src/":          "./src/c.txt src/old/d.txt doc/src/e.md",
		"!old *.txt":    "a.txt ./src/c.txt",
		"!old/ !*.md":   "a.txt ./src/c.txt old",
		"*.{md,go} !b*": "doc/src/e.md",
		"*.TXT":         "",
	} {
		set, err := Compile(strings.Fields(patterns))
		if err != nil {
			t.Fatal(err)
		}
		selected := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !set.Selects(name) })
		if got := strings.Join(selected, " "); got != want {
			t.Errorf("%q selects %q, want %q", patterns, got, want)
		}
	}
}
