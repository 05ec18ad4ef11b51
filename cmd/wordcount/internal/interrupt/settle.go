package interrupt

// Ctrl-C ends every program of a pipeline. The one that feeds us may die, and our input end as if it were
// complete, before our own signal has made its way through the kernel and the Go runtime to the context.
// So whoever is about to take a stream as complete first waits for the signals that are on their way.

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"sync"
	"time"
)

// watched is what Watch shares with Settle.
var watched struct {
	sync.Mutex
	ctx     context.Context
	marked  chan struct{} // a marker signal has been received
	settled time.Time
}

// Settle returns once any signal that has been sent to the process, or to its group, has cancelled
// the context of Watch. It returns the cause of that context or of ctx.
func Settle(ctx context.Context) error {
	watched.Lock()
	defer watched.Unlock()
	if watched.ctx == nil {
		return context.Cause(ctx)
	}
	// A service manager signals the processes of a job one by one, and no call can wait for that. A hundredth
	// of the time so far costs little, and a job that someone stops has seldom only just begun.
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
		time.Sleep(min(time.Since(watched.settled)/100, 50*time.Millisecond).Truncate(time.Millisecond))
	}
	awaitSignals()
	watched.settled = time.Now()
	return cmp.Or(context.Cause(watched.ctx), context.Cause(ctx))
}
