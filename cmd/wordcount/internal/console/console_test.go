package console

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/wordcount/mr"
)

func newConsole(width int) (*Console, *strings.Builder) {
	var b strings.Builder
	return New(&b, func() int { return width }), &b
}

// screen is what a terminal shows after text.
func screen(text string) string {
	var shown []string
	for line := range strings.SplitSeq(text, "\n") {
		row := ""
		for part := range strings.SplitSeq(line, "\r") {
			row = part + row[min(len(part), len(row)):]
		}
		shown = append(shown, strings.TrimRight(row, " "))
	}
	return strings.Join(shown, "\n")
}

func TestMessagesStayText(t *testing.T) {
	c, out := newConsole(0)
	c.Say("%s", "a\nb\x1b[2J\u009b\xff\u202e été 词 \ufffd")
	if want := `wordcount: a\nb\x1b[2J\u009b\xff\u202e été 词 ` + "\ufffd\n"; out.String() != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

func TestSkipsDoNotFlood(t *testing.T) {
	c, out := newConsole(0)
	for i := range 1000 {
		c.Skipped(fmt.Sprintf("%q: byte %d: bad", "a: b", i))
	}
	for i := range 1000 {
		c.Skipped(fmt.Sprintf("file%d: unreadable", i))
	}
	c.SumUpSkips()
	said := out.String()
	if strings.Count(said, "a: b") != noticesPerFile || strings.Count(said, "\n") != noticesInAll+1 ||
		!strings.HasSuffix(said, "skipped 2000 bad files or records in all, of which 1900 are not listed\n") {
		t.Errorf("got:\n%s", said)
	}
}

func quarterDone() mr.Stats {
	return mr.Stats{Phase: mr.PhaseCount, Bytes: 3 << 30, Read: 25, Total: 100, Keys: 1_250_000, Spills: 2}
}

func TestProgressOnATerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, out := newConsole(100)
		shows := func(after time.Duration, want string) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			c.mu.Lock()
			defer c.mu.Unlock()
			if got := screen(out.String()); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		stop := c.Progress(quarterDone, time.Second)
		shows(time.Second-1, "")
		shows(time.Second+1, "count  0:02  25%  0:06 left  3.0 GiB  1.5 GiB/s  1.2M keys  2 spills")
		c.Say("note")
		shows(0, "wordcount: note\n")
		shows(time.Second, "wordcount: note\ncount  0:03  25%  0:09 left  3.0 GiB  1.0 GiB/s  1.2M keys  2 spills")
		stop()
		stop()
		shows(time.Second, "wordcount: note\n")
	})
}

func TestProgressDropsWholeFieldsToFit(t *testing.T) {
	if got, want := fit(describe(quarterDone(), time.Hour), 40), "count  1:00:00  25%  3:00:00 left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgressOfALaterPass(t *testing.T) {
	s := quarterDone()
	s.Passes, s.PassTime = 2, time.Minute
	if got, want := fit(describe(s, time.Hour), 45), "count  1:00:00  pass 2  25%  3:00 left"; !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
