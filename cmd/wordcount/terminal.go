package main

import (
	"os"
	"time"

	"golang.org/x/term"
)

const (
	progressDelay = 500 * time.Millisecond
	defaultWidth  = 80
)

// terminalWidth is the number of columns of f, or 0 if it is no terminal.
func terminalWidth(f interface{ Fd() uintptr }) int {
	fd := int(f.Fd())
	if !term.IsTerminal(fd) {
		return 0
	}
	if width, _, err := term.GetSize(fd); err == nil && width > 0 {
		return width
	}
	return defaultWidth
}

// startProgress sets inv.stopProgress, whether or not there is anything to stop.
func (inv *invocation) startProgress() {
	inv.stopProgress = func() {}
	switch {
	case inv.Progress == "always":
		inv.stopProgress = inv.stderr.Progress(inv.Job.Monitor.Stats, 0)
	case inv.Progress == "never" || terminalWidth(os.Stderr) == 0 || os.Getenv("TERM") == "dumb":
	case inv.readsStdin() && terminalWidth(os.Stdin) > 0:
		// The line would overwrite what is being typed.
		inv.stderr.Say("counting what you type, up to the end of input; --help shows other ways")
	default:
		inv.stopProgress = inv.stderr.Progress(inv.Job.Monitor.Stats, progressDelay)
	}
}
