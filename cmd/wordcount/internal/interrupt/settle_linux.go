package interrupt

import (
	"math"
	"syscall"
)

// awaitSenders waits until a signal that is being sent to a process group has reached all of it. The kernel holds
// its list of tasks locked meanwhile, and setpgid takes that lock before it finds that no process has this number.
func awaitSenders() { _ = syscall.Setpgid(math.MaxInt32, 1) }

// awaitHandlers waits for threads that were descheduled inside a signal handler. The runtime makes this call by
// signalling each thread, and a handler runs with signals blocked. In a build with cgo it does nothing.
func awaitHandlers() { _, _, _ = syscall.AllThreadsSyscall(syscall.SYS_GETPID, 0, 0, 0) }
