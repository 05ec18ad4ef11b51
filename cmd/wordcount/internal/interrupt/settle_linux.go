package interrupt

import (
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// awaitSenders waits until a signal that is being sent to a process group has reached all of it. The kernel holds
// its list of tasks locked meanwhile, and setpgid takes that lock before it finds that no process has this number.
func awaitSenders() { _ = syscall.Setpgid(math.MaxInt32, 1) }

// awaitHandlers waits for threads that were descheduled inside a signal handler. A handler runs with signals
// blocked, so a thread that takes another signal has left it. The runtime signals every thread for
// AllThreadsSyscall, but refuses to in a build with cgo.
func awaitHandlers() {
	if _, _, errno := syscall.AllThreadsSyscall(syscall.SYS_GETPID, 0, 0, 0); errno == 0 {
		return
	}
	const probe = syscall.SIGURG // the runtime preempts with it, and so puts up with one at any time
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		if err != nil || syscall.Tgkill(os.Getpid(), id, probe) != nil {
			continue
		}
		for isAwakeWithPending(thread.Name(), probe) {
			time.Sleep(20 * time.Microsecond)
		}
	}
}

// isAwakeWithPending reports whether a thread has yet to take a signal that was sent to it. A thread that
// sleeps is in no handler, and may have the signal blocked for ever.
func isAwakeWithPending(thread string, signal syscall.Signal) bool {
	status, _ := os.ReadFile("/proc/self/task/" + thread + "/status")
	field := func(name string) string {
		_, rest, _ := strings.Cut(string(status), "\n"+name+":\t")
		value, _, _ := strings.Cut(rest, "\n")
		return value
	}
	pending, _ := strconv.ParseUint(field("SigPnd"), 16, 64)
	return pending&(1<<(signal-1)) != 0 && !strings.HasPrefix(field("State"), "S")
}
