package memory

import (
	"io/fs"
	"math"
	"path"
	"strconv"
	"strings"
)

// CgroupHigh is the lowest memory.high of the process's control group and of those
// above it, as the root file system shows them. Past it, Linux throttles the process.
func CgroupHigh(root fs.FS) uint64 {
	lowest := uint64(math.MaxUint64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // without the file there is no limit
	_, group, found := strings.Cut("\n"+string(groups), "\n0::/")
	group, _, _ = strings.Cut(group, "\n")
	for group = path.Clean("/" + group); found; group = path.Dir(group) {
		text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", group, "memory.high"))
		if high, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil && high > 0 {
			lowest = min(lowest, high)
		}
		found = group != "/"
	}
	return lowest
}
