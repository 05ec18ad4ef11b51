package main

import (
	"fmt"
	"os"
	"strings"
)

// peakMemory is the most that the process has held resident, or 0 if unknown.
// getrusage would not do: its peak starts at that of the parent process.
func peakMemory() int64 {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return 0
	}
	return kib << 10
}
