//go:build unix

package input_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/internal/source"
)

func TestFewDescriptors(t *testing.T) {
	dir := t.TempDir()
	for i := range 1500 { // more than one step of a listing
		write(t, dir, fmt.Sprint(i), "a b")
	}
	for i, deep := 0, "deep"; i < 60; i, deep = i+1, deep+"/d" {
		write(t, dir, deep+"/f", "a b")
	}
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	few := limit
	few.Cur = 24
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &few))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	j := reads(dir)
	j.Threads, j.SplitSize = 64, 1
	j.check(t, slices.Repeat([]string{"a b"}, 1560)...)
	j = preprocesses("cat", filepath.Join(dir, "deep"))
	j.Threads = 64
	j.check(t, slices.Repeat([]string{"a b"}, 60)...)
}

func fifo(t *testing.T, dir string) string {
	path := filepath.Join(dir, "fifo")
	must(t, syscall.Mkfifo(path, 0o600))
	return path
}

func TestNamedPipe(t *testing.T) {
	dir, text := t.TempDir(), prose(seeded(1), 400_000)
	path := fifo(t, dir)
	reads(dir).check(t) // a walk passes it
	var writer sync.WaitGroup
	writer.Go(func() { sure(os.WriteFile(path, []byte(text), 0)) })
	reads(path, path).check(t, text)
	writer.Wait()
}

func TestListedPipesWithOneWriter(t *testing.T) {
	text := strings.Repeat("a b c d\n", 256<<10) // more than a pipe and its pump hold
	for named := range 2 {
		paths := []string{fifo(t, t.TempDir()), fifo(t, t.TempDir()), fifo(t, t.TempDir())}
		var writer sync.WaitGroup
		writer.Go(func() {
			tee := exec.CommandContext(t.Context(), "tee", paths...)
			tee.Stdin = strings.NewReader(text)
			sure(tee.Run())
		})
		j := reads(paths[:named]...)
		j.Threads, j.Input.FilesFrom = 1, write(t, t.TempDir(), "list", strings.Join(paths[named:], "\n"))
		j.check(t, text, text, text)
		writer.Wait()
	}
}

func TestCancelDoesNotWaitForAWriter(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	j := reads(fifo(t, dir), write(t, dir, "f", "a")).calling(cancel)
	if _, err := j.runIn(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func TestMappedFileThatShrinks(t *testing.T) {
	text := large()[:source.LargeFile+100]
	path := write(t, t.TempDir(), "f", text)
	for _, size := range []int64{int64(len(text) - 5), 1 << 20} {
		write(t, "", path, text)
		j := reads(path).calling(sync.OnceFunc(func() { sure(os.Truncate(path, size)) }))
		j.Memory, j.Threads = 1<<30, 1
		j.refuses(t, "shrank")
	}
}

func TestFileWithAWrongSize(t *testing.T) {
	const path = "/proc/version"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Skip(err)
	}
	reads(path).check(t, string(text))
}

func preprocesses(command string, paths ...string) job {
	j := reads(paths...)
	j.Input.Pre = command
	return j
}

func TestPre(t *testing.T) {
	dir := t.TempDir()
	odd := write(t, dir, "$(exit 1); x", "a b")
	preprocesses("tr a A | gzip", dir).check(t, "A b")
	preprocesses(`cat "$WORDCOUNT_FILE" -`, odd).check(t, "a ba b")
	preprocesses("cat; echo no way >&2; exit 3", odd).refuses(t, "; x", "status 3", "no way", "Input.SkipBad")
	piped := pipes([]byte("a b"))
	piped.Input.Pre = "tr b B"
	piped.check(t, "a B")
}

func TestPreRunsOnceAmongShardsAndRuns(t *testing.T) {
	dir := t.TempDir()
	paths := []string{"demo://host/1", "demo://host/2", write(t, dir, "1", "x"), write(t, dir, "2", "y"), write(t, dir, "3", "z")}
	command := `echo "${WORDCOUNT_FILE##*/}"; echo >>` + filepath.Join(dir, "calls")
	total := counts{}
	for shard := range 3 {
		j := preprocesses(command, paths...)
		j.Input.Shard, j.Input.Shards, j.Store = shard, 3, t.TempDir()
		got, err := j.runIn(t.Context())
		must(t, err)
		total.add(got.counts)
		again, err := j.runIn(t.Context())
		must(t, err)
		same(t, again.counts, got.counts)
	}
	same(t, total, counts{"1": 2, "2": 2, "3": 1})
	// An address has no stamp, so it is fetched again to be compared.
	if calls, err := os.ReadFile(filepath.Join(dir, "calls")); err != nil || len(calls) != 5+2 {
		t.Errorf("the command ran %d times (%v), want 7", len(calls), err)
	}
}

func TestPrePassesOnOrDecodes(t *testing.T) {
	dir, long := t.TempDir(), prose(seeded(1), 400_000)
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, err := w.Write([]byte(long))
	must(t, errors.Join(err, w.Close()))
	for _, c := range []struct{ name, output, want string }{
		{"f.deflate", deflated.String(), long},
		{"f.br", "\x21\x0c\x00\x04a b\n\x03", "a b"}, // valid UTF-8, as the next is
		{"f.snappy", "\x00\x00\x00\x03\x00\x00\x00\x05\x03\x08a b", "a b"},
		{"f.br", long, long},
		{"f.br", "a b", "a b"},
		{"f.deflate", "a\x01b c", "a\x01b c"},
		{"f.snappy", "\xff\xfea\x00", "a"},
	} {
		preprocesses("cat "+write(t, dir, "output", c.output), "demo://host/"+c.name).check(t, c.want)
	}
	preprocesses("cat", write(t, dir, "cut.deflate", deflated.Bytes()[:999])).refuses(t, "cut.deflate", "zlib")
}

func TestSilentCommandHoldsUpNoCheckpoint(t *testing.T) {
	dir, text := t.TempDir(), prose(seeded(1), 3<<20)
	// The command falls silent once it has printed more than its pipe and pump hold. Then the other's line cancels.
	script := write(t, dir, "script", `case $WORDCOUNT_FILE in
		*/silent) head -c 2500000; : >"$WORDCOUNT_FILE.stalled"; sleep 600;;
		*) until [ -e "${WORDCOUNT_FILE%/*}/silent.stalled" ]; do sleep 0.05; done; cat;;
		esac`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	j := preprocesses(". "+script, write(t, dir, "silent", text), write(t, dir, "other", "stop\n")).calling(func() {})
	words := j.NewMapper()
	j.Store, j.NewMapper = t.TempDir(), func() mr.Mapper {
		return func(record mr.Record, out *mr.Emitter) error {
			if string(record.Text) == "stop" {
				cancel()
			}
			return words(record, out)
		}
	}
	if _, err := j.runIn(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
	write(t, dir, "script", "cat")
	if got := j.check(t, text, "stop"); !strings.Contains(fmt.Sprint(got.notes), "of 2 inputs") {
		t.Errorf("the interrupted run did not save a part of both: %q", got.notes)
	}
}

func TestPreChildrenEndWithTheJob(t *testing.T) {
	dir := t.TempDir()
	pidFile := filepath.Join(dir, "pid")
	preprocesses("sleep 600 >/dev/null 2>&1 & echo $! >"+pidFile, write(t, dir, "f", "")).check(t)
	awaitEnd(t, pidFile)
}

func TestPreChildrenInTheirOwnGroupEndToo(t *testing.T) {
	if _, err := exec.LookPath("timeout"); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	pidFile := filepath.Join(dir, "pid")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	command := "exec timeout 100 sh -c 'echo $$ >" + pidFile + "; seq 80000; exec sleep 100'"
	if _, err := preprocesses(command, write(t, dir, "f", "")).calling(cancel).runIn(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
	awaitEnd(t, pidFile)
}

func awaitEnd(t *testing.T, pidFile string) {
	t.Helper()
	text, err := os.ReadFile(pidFile)
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	for start := time.Now(); syscall.Kill(pid, 0) == nil; time.Sleep(time.Millisecond) {
		if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); strings.Contains(string(stat), ") Z") {
			return // nobody has reaped it yet
		} else if time.Since(start) > time.Minute {
			t.Fatal("the child is still running")
		}
	}
}
