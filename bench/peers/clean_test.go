package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCopyClean(t *testing.T) {
	from, to := filepath.Join(t.TempDir(), "from"), filepath.Join(t.TempDir(), "to")
	if err := os.WriteFile(from, []byte("\ufeffa\tb\r\n\x00c\xff\x7fd\u00a0e\u3000é\ufffd\f\vf"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := copyClean(from, to); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(to)
	if want := "a\tb\ncd e é\ufffd\ff"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
