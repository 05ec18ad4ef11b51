//go:build unix

package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got := must(os.ReadFile(path))(t); string(got) != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func started(t *testing.T, path, text string) *File {
	t.Helper()
	f := must(Create(path))(t)
	must(io.WriteString(f, text))(t)
	return f
}

func TestFileIsWholeOrAbsent(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, strings.Repeat("n", 255))
	check(t, started(t, path, "never").Close())
	if left := must(os.ReadDir(dir))(t); len(left) > 0 {
		t.Fatalf("a discarded file left %v", left)
	}

	check(t, os.WriteFile(path, []byte("old"), 0o600))
	check(t, started(t, path, "never").Close())
	f := started(t, path, "new")
	wantContent(t, path, "old")
	check(t, f.Commit())
	check(t, f.Close())
	wantContent(t, path, "new")
	if mode := must(os.Stat(path))(t).Mode(); mode != 0o600 {
		t.Errorf("the mode became %v", mode)
	}
	if left := must(os.ReadDir(dir))(t); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestFailedCommitLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	f := started(t, path, "text")
	check(t, os.Mkdir(path, 0o700))
	if err := f.Commit(); err == nil || strings.Contains(err.Error(), ".tmp") {
		t.Errorf("got %v, want an error that names only the output", err)
	}
	check(t, f.Close())
	if left := must(os.ReadDir(dir))(t); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestFileFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("a/b", 0o700))
	check(t, os.Symlink("a/b", "short"))
	check(t, os.Symlink("../target", "a/b/link"))
	for _, text := range []string{"through a dangling link", "again"} {
		check(t, started(t, "short/link", text).Commit())
		wantContent(t, "a/target", text)
	}
}

func TestPipeIsWrittenInPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	check(t, syscall.Mkfifo(path, 0o600))
	reader := must(os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0))(t)
	defer reader.Close()
	check(t, started(t, path, "text").Commit())
	if got := must(io.ReadAll(reader))(t); string(got) != "text" {
		t.Errorf("the pipe gave %q", got)
	}
}

func TestDescriptorIsWrittenInPlace(t *testing.T) {
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	defer log.Close()
	must(log.WriteString("before "))(t)
	check(t, started(t, fmt.Sprint("/dev/fd/", log.Fd()), "text").Commit())
	wantContent(t, log.Name(), "before text")
}

func TestCreateFailsEarly(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Symlink("loop", dir+"/loop"))
	for path, want := range map[string]error{
		dir:                  syscall.EISDIR,
		dir + "/loop":        syscall.ELOOP,
		dir + "/missing/out": fs.ErrNotExist,
		dir + "/missing/":    fs.ErrNotExist,
	} {
		if _, err := Create(path); !errors.Is(err, want) || !strings.Contains(err.Error(), path) {
			t.Errorf("Create(%q): got %v, want %v", path, err, want)
		}
	}
}
