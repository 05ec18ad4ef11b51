package input_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/wordcount/mr/input"
)

// A history changes a folder of logs between runs into one store. The model knows
// which file is which, as the store cannot, and so what the total must be. The
// store must give that total. After an edit of counted bytes, it must refuse.
type history struct {
	*testing.T
	rng   *rand.Rand
	root  string
	store string

	logs    []*log // that exist
	counted []*log // at some time
	names   int
	clock   time.Time
	edited  bool
	events  []string
}

type log struct {
	name     string // below the root
	text     string
	isPacked bool
	counted  string
	// isTouched says that its time has changed since the last run, and isRenamed its name.
	// A copy that has lost both is another file.
	isTouched, isRenamed, isCopied, isMoved bool
}

func (h *history) path(l *log) string {
	if l.isPacked {
		return filepath.Join(h.root, l.name+".gz")
	}
	return filepath.Join(h.root, l.name)
}

// lines are often the same, so that files are equal or start alike.
func (h *history) lines() string {
	return pick(h.rng, "OK\n", "OK\n", "OK\nOK\n", "start\n"+prose(h.rng, 30)+"\n", prose(h.rng, 6000)+"\n", prose(h.rng, 70_000)+"\n")
}

func (h *history) newName() string {
	h.names++
	return fmt.Sprint("log", h.names)
}

func (h *history) touch(l *log) {
	h.clock, l.isTouched = h.clock.Add(time.Minute), true
	must(h, os.Chtimes(h.path(l), h.clock, h.clock))
}

func (h *history) create(name string) {
	l := &log{name: name, text: h.lines()}
	write(h, h.root, name, l.text)
	h.touch(l)
	h.logs = append(h.logs, l)
}

func (h *history) rename(l *log) {
	old := h.path(l)
	l.name, l.isRenamed = h.newName(), true
	must(h, os.Rename(old, h.path(l)))
}

// repack compresses or unpacks a file and keeps its time, as gzip does.
func (h *history) repack(l *log) {
	old, data := h.path(l), []byte(l.text)
	info, err := os.Stat(old)
	must(h, err)
	if l.isPacked, l.isCopied = !l.isPacked, true; l.isPacked {
		data = gzipped(data)
	}
	write(h, "", h.path(l), data)
	must(h, errors.Join(os.Chtimes(h.path(l), info.ModTime(), info.ModTime()), os.Remove(old)))
}

// change makes one change, unless the file would then show nothing of what it was.
func (h *history) change() {
	if len(h.logs) == 0 {
		h.create(h.newName())
	}
	i := h.rng.IntN(len(h.logs))
	l, event := h.logs[i], pick(h.rng, "create", "create", "append", "append", "touch", "rename", "repack", "rotate", "delete", "copy", "move")
	switch h.events = append(h.events, event+" "+l.name); {
	case event == "create":
		h.create(h.newName())
	case event == "append" && !l.isPacked && !(l.isCopied && l.isRenamed):
		more := h.lines()
		appendTo(h, h.path(l), more)
		l.text += more
		h.touch(l)
	case event == "touch" && !(l.isCopied && l.isRenamed):
		h.touch(l)
	case event == "rename" && !(l.isCopied && l.isTouched):
		h.rename(l)
	case event == "repack" && !(l.isRenamed && l.isTouched):
		h.repack(l)
	case event == "rotate" && !l.isPacked && !l.isRenamed && !l.isCopied && !l.isMoved:
		name := l.name
		if h.rename(l); h.rng.IntN(2) == 0 {
			h.repack(l)
		}
		h.create(name)
		h.run() // the new file may be renamed in turn only once the store has seen the rotation
	case event == "delete":
		must(h, os.Remove(h.path(l)))
		h.logs = slices.Delete(h.logs, i, i+1)
	case event == "copy" && !slices.ContainsFunc(h.logs, func(l *log) bool { return l.isRenamed }):
		old := h.root
		h.root = h.TempDir()
		must(h, os.CopyFS(h.root, os.DirFS(old)))
		for _, l := range h.logs {
			l.isCopied = true
			h.touch(l)
		}
	case event == "move":
		old := h.root
		h.root = filepath.Join(h.TempDir(), "logs")
		must(h, os.Rename(old, h.root))
		for _, l := range h.logs {
			l.isMoved = true
		}
	default:
		h.events = h.events[:len(h.events)-1]
	}
}

func (h *history) run() {
	j := reads(h.root).words().into(h.store)
	j.Threads, j.SplitSize = 1+h.rng.IntN(3), pick(h.rng, 0, 1000)
	if h.events = append(h.events, "run"); !h.edited && h.rng.IntN(3) == 0 {
		h.events = append(h.events, fmt.Sprint("interrupted: ", j.interrupt(h.T, 1+h.rng.Int64N(2000))))
	}
	got, err := j.runIn(h.Context())
	if h.edited {
		if !errors.Is(err, input.ErrChanged) {
			h.Fatalf("an edit gave %v after %q", err, h.events)
		}
		return
	}
	var texts []string
	for _, l := range h.logs {
		if l.counted == "" {
			h.counted = append(h.counted, l)
		}
		*l = log{name: l.name, text: l.text, isPacked: l.isPacked, counted: l.text}
	}
	for _, l := range h.counted {
		texts = append(texts, l.counted)
	}
	if want := j.expect(texts...); err != nil || !got.finished || !maps.Equal(got.counts, want) {
		h.Logf("%q", h.events)
		must(h, err)
		same(h, got.counts, want)
		h.Fatal("the store is not finished")
	}
}

func TestHistories(t *testing.T) {
	seeds := 60
	if testing.Short() {
		seeds = 10
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h := &history{T: t, rng: seeded(seed), root: t.TempDir(), store: t.TempDir(), clock: time.Unix(1e9, 1)}
			for range 8 {
				for range 1 + h.rng.IntN(4) {
					h.change()
				}
				h.run()
			}
			if i := slices.IndexFunc(h.logs, func(l *log) bool { return !l.isPacked }); i >= 0 {
				l := h.logs[i]
				at := h.rng.IntN(len(l.text))
				write(t, h.root, l.name, strings.Join([]string{l.text[:at], l.text[at+1:]}, "#"))
				h.edited = true
				h.run()
			}
		})
	}
}
