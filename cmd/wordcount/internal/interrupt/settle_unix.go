//go:build unix

package interrupt

import (
	"os"
	"syscall"
)

// marker is a signal that nobody else sends. Pending signals are delivered lowest first, and its number is
// above those that Watch cancels for.
var marker os.Signal = syscall.SIGVTALRM

func awaitSignals() {
	awaitSenders()
	awaitMarker() // now some thread has taken each signal that was pending
	awaitHandlers()
	awaitMarker() // and now Watch has received it
}

func awaitMarker() {
	select {
	case <-watched.marked:
	default:
	}
	if syscall.Kill(os.Getpid(), syscall.SIGVTALRM) == nil {
		select {
		case <-watched.marked:
		case <-watched.ctx.Done():
		}
	}
}
