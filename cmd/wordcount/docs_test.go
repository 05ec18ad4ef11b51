//go:build unix

package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	outsideTool  = regexp.MustCompile(`\b(duckdb|irstlm|jq|spm_train)\b`)
)

// TestDocs runs the console blocks of a page in order, in one directory. A line
// that starts with "$ " is a command, which a backslash continues. The lines
// after it are all that it prints.
func TestDocs(t *testing.T) {
	for _, name := range []string{"records.md", "recipes.md", "stores.md"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page, err := os.ReadFile("../../docs/" + name)
			s := newSandbox(t)
			s.check(err)
			s.check(os.CopyFS(s.dir, os.DirFS("testdata/docs")))
			blocks := consoleBlock.FindAllSubmatch(page, -1)
			if len(blocks) == 0 {
				t.Fatal("the page has no commands")
			}
			for _, block := range blocks {
				session := "\n" + strings.ReplaceAll(string(block[1]), "\\\n", "")
				for _, step := range strings.Split(strings.TrimSuffix(session, "\n"), "\n$ ")[1:] {
					line, want, _ := strings.Cut(step+"\n", "\n")
					s.runStep(line, want)
				}
			}
		})
	}
}

func (s *sandbox) runStep(line, want string) {
	tool := outsideTool.FindString(line)
	if tool == "" {
		s.command("sh", "-c", line).prints(want)
		return
	}
	s.Run(tool, func(t *testing.T) {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
		(&sandbox{T: t, dir: s.dir, tmp: s.tmp}).command("sh", "-c", line).prints(want)
	})
}
