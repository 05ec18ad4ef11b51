package console

import (
	"strconv"
	"strings"
)

// A million bad records must not bury the terminal, nor hide the one file that
// could not be read. So each file gets a few notices, up to a limit for all.
const (
	noticesPerFile = 5
	noticesInAll   = 100
)

type skips struct {
	total, shown int64
	byFile       map[string]int
}

// Skipped reports input that --skip-bad passed over.
func (c *Console) Skipped(message string) {
	c.mu.Lock()
	show := c.skips.admit(message)
	c.mu.Unlock()
	if show {
		c.Say("skipped: %s", message)
	}
}

// SumUpSkips says how many notices were held back, if any were.
func (c *Console) SumUpSkips() {
	c.mu.Lock()
	s := c.skips
	c.mu.Unlock()
	if s.total > s.shown {
		c.Say("skipped %d bad files or records in all, of which %d are not listed", s.total, s.total-s.shown)
	}
}

func (s *skips) admit(message string) bool {
	if s.total++; s.shown == noticesInAll {
		return false
	}
	file := fileOf(message)
	if s.byFile[file] == noticesPerFile {
		return false
	}
	if s.byFile == nil {
		s.byFile = map[string]int{}
	}
	s.byFile[file]++
	s.shown++
	return true
}

// fileOf returns the name that a message starts with.
func fileOf(message string) string {
	if quoted, err := strconv.QuotedPrefix(message); err == nil {
		return quoted
	}
	file, _, _ := strings.Cut(message, ": ")
	return file
}
