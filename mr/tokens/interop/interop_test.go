//go:build interop

// Package interop holds the command's tokenizers against jieba, tiktoken and Unicode's own table:
//
//	go test -tags interop ./mr/tokens/interop
//
// It needs python3 with jieba and tiktoken in PATH, and Debian's fortunes-zh, fortunes-ru,
// debian-reference-zh-cn, debian-reference-ja and unicode-data.
package interop

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"example.com/wordcount/mr/tokens"
)

// TestAgainstPython runs each check of testdata/compare.py, which fails if the counts differ.
func TestAgainstPython(t *testing.T) {
	command := filepath.Join(t.TempDir(), "wordcount")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", command, "example.com/wordcount/cmd/wordcount").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, check := range []string{"jieba", "gpt2", "cl100k", "o200k", "recipe"} {
		t.Run(check, func(t *testing.T) {
			out, err := exec.CommandContext(t.Context(), "python3", "testdata/compare.py", command, t.TempDir(), check).CombinedOutput()
			if t.Logf("%s", out); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestFoldIsNFKCCasefold(t *testing.T) {
	table, err := os.ReadFile("/usr/share/unicode/DerivedNormalizationProps.txt")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(table[:100]), unicode.Version) {
		t.Skipf("the table is not of Unicode %s, which this Go has", unicode.Version)
	}
	code := func(hex string) rune {
		n, err := strconv.ParseInt(hex, 16, 32)
		if err != nil {
			t.Fatal(err)
		}
		return rune(n)
	}
	mapped := map[rune]string{'’': "'"}
	for _, row := range regexp.MustCompile(`(?m)^(\w+)(?:\.\.(\w+))? *; NFKC_CF;([\w ]*)#`).FindAllStringSubmatch(string(table), -1) {
		var to []rune
		for hex := range strings.FieldsSeq(row[3]) {
			to = append(to, code(hex))
		}
		for r := code(row[1]); r <= code(cmp.Or(row[2], row[1])); r++ {
			mapped[r] = string(to)
		}
	}
	for r := range unicode.MaxRune + 1 {
		want, ok := mapped[r]
		if !ok {
			want = string(r)
		}
		if got := tokens.Fold.Apply(string(r)); got != norm.NFC.String(want) {
			t.Errorf("%U: got %+q, want %+q", r, got, want)
		}
	}
}
