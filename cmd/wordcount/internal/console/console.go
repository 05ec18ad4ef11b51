// Package console owns standard error. Messages, notices of skipped input and
// the progress line all pass through one lock, so they never tear each other.
package console

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A Console writes to standard error. It is safe for concurrent use.
type Console struct {
	w     io.Writer
	width func() int

	mu    sync.Mutex
	drawn int // columns that the progress line occupies
	skips skips
}

// New returns a console on w. width gives the terminal's present width, or 0
// if w is no terminal.
func New(w io.Writer, width func() int) *Console { return &Console{w: w, width: width} }

// Say prints a message as one line, whatever bytes a file name or key has put in it.
func (c *Console) Say(format string, args ...any) {
	c.Print("wordcount: " + escape(fmt.Sprintf(format, args...)) + "\n")
}

// Print prints whole lines that hold no text of the user's.
func (c *Console) Print(lines string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.write(c.eraser() + lines)
}

// draw puts line in the place of the previous one. An empty line erases it.
func (c *Console) draw(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if line == "" {
		c.write(c.eraser())
		return
	}
	c.write(fmt.Sprintf("\r%-*s", c.drawn, line))
	c.drawn = len(line)
}

// eraser blanks the progress line with spaces, which every terminal understands.
func (c *Console) eraser() string {
	if c.drawn == 0 {
		return ""
	}
	blank := "\r" + strings.Repeat(" ", c.drawn+len("^C")) + "\r"
	c.drawn = 0
	return blank
}

func (c *Console) write(s string) {
	if s != "" {
		_, _ = io.WriteString(c.w, s) // there is nowhere left to report a failure
	}
}

// escape spells out what a terminal would act on or could not show: control
// characters, changes of writing direction and bytes that are not UTF-8.
func escape(s string) string {
	var b strings.Builder
	for s != "" {
		r, n := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && n == 1 || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			quoted := strconv.Quote(s[:n])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:n])
		}
		s = s[n:]
	}
	return b.String()
}
