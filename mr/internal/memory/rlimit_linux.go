package memory

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// AddressSpace is how much more the process may map, if ulimit -v or -d limits
// that, as batch schedulers often do.
func AddressSpace() (left int64, limited bool) {
	var all, data unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &all) != nil || unix.Getrlimit(unix.RLIMIT_DATA, &data) != nil || min(all.Cur, data.Cur) > math.MaxInt64 {
		return 0, false
	}
	var allPages, dataPages, other int64
	if usage, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(usage), &allPages, &other, &other, &other, &other, &dataPages)
	}
	page := int64(os.Getpagesize())
	return min(int64(min(all.Cur, math.MaxInt64))-allPages*page, int64(min(data.Cur, math.MaxInt64))-dataPages*page), true
}
