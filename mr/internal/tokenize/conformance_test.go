package tokenize

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/tokens"
)

// publicData reads a test file that another project publishes, from a folder beside the checkout.
func publicData(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join("../../../../shared/data", name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%s is not distributed with the project: %v", name, err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestWordsAgreeWithWordBreakTest(t *testing.T) {
	data := string(publicData(t, "WordBreakTest.txt"))
	for _, k := range kernel.Available() {
		r, cases := newRig(t, Config{Tokens: tokens.Options{Kind: tokens.Words}, Kernel: k}), 0
		for line := range strings.Lines(data) {
			line, _, _ = strings.Cut(line, "#")
			text, want := "", tally{}
			for segment := range strings.SplitSeq(line, "÷") {
				word := ""
				for _, code := range strings.Fields(strings.ReplaceAll(segment, "×", "")) {
					r, err := strconv.ParseInt(code, 16, 32)
					if err != nil {
						t.Fatal(err)
					}
					word += string(rune(r))
				}
				if text += word; strings.ContainsFunc(word, isWordRune) {
					want[word]++
				}
			}
			cases += one(text != "")
			// Alone, a case with a hard character goes whole to the library; indented, it meets the masks.
			for _, c := range []struct{ indent, size int }{{0, 1}, {0, pieceLen}, {4*maskLen - 2, pieceLen}} {
				clear(r.counts)
				err := r.mapFile([]byte(strings.Repeat("\n", c.indent)+text), c.size)
				if diff := difference(r.counts, want); err != nil || diff != "" {
					t.Fatalf("%v kernel, %+v: %s: %v%s", k, c, line, err, diff)
				}
			}
		}
		if cases < 1000 {
			t.Fatalf("read only %d cases", cases)
		}
	}
}

func TestWordsAgreeWithExercism(t *testing.T) {
	var suite struct {
		Cases []struct {
			Description string
			Input       struct{ Sentence string }
			Expected    tally
		}
	}
	if err := json.Unmarshal(publicData(t, "exercism-word-count.json"), &suite); err != nil || len(suite.Cases) == 0 {
		t.Fatalf("%d cases: %v", len(suite.Cases), err)
	}
	for _, c := range suite.Cases {
		r := newRig(t, configFor(tokens.Options{Kind: tokens.Words, Lower: true}))
		err := r.mapFile([]byte(c.Input.Sentence), pieceLen)
		if diff := difference(r.counts, c.Expected); err != nil || diff != "" {
			t.Errorf("%s: %v%s", c.Description, err, diff)
		}
	}
}
