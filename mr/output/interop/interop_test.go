//go:build interop

// Package interop tests the command against real Hadoop, Spark and DuckDB, which it finds in PATH:
//
//	go test -tags interop ./mr/output/interop
//
// It needs java, spark-submit (whose jars hold Hadoop's client) and duckdb.
package interop

import (
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// wordcount is the path of the command under test.
var wordcount string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "wordcount-interop")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	wordcount = filepath.Join(dir, "wordcount")
	if out, err := exec.Command("go", "build", "-o", wordcount, "example.com/wordcount/cmd/wordcount").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, out)
	}
	m.Run()
}

// try runs a program in dir, and puts the end of its standard error in any error.
func try(t *testing.T, dir, program string, args ...string) (string, error) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost")
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s\n%s", program, err, out, stderr.Bytes()[max(stderr.Len()-4000, 0):])
	}
	return string(out), err
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	out, err := try(t, dir, program, args...)
	check(t, err)
	return out
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func abs(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	check(t, err)
	return path
}

// awkwardText is UTF-8 with every kind of white space, and keys that tempt a reader to go wrong.
// U+FF5E and an emoji sort one way as UTF-8 and the other as Java's strings.
func awkwardText(seed uint64, words int) string {
	pieces := []string{"a", "The", "café", "ключ", "日本語", "～", "😀", `"`, ",", `\`, "'", "=", "-1", "\x01", "null", "\u00a0", "\v", "\u2003"}
	gaps := []string{" ", " ", " ", "  ", "\t", "\f", "\n", "\r\n", "\r"}
	rng := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for range words {
		for range 1 + rng.IntN(5) {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}
		text.WriteString(gaps[rng.IntN(len(gaps))])
	}
	return text.String()
}

// same fails at the first line that differs.
func same(t *testing.T, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Errorf("%s, line %d: got %q, want %q", what, i+1, gotLines[i], wantLines[i])
			return
		}
	}
}
